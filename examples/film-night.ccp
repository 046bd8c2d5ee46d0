# House rules of an imaginary film club.
scale 1..5
mean 3.2
context company, mood
attributes genre, year

company=kids | genre=animation ≻ others ≻ genre=horror by 1.2
company=partner | genre=romance ≻ others by 0.8
mood∈<sad,tired> | genre=comedy ≻ genre=war by 1
mood=happy | rating +0.4
year∈<..<1990> ≻ year∈<2010..> by 0.2  # we like the old ones

[user ana]
company=alone | genre=horror ≻ genre=romance by 1.5
