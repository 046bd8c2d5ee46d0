scale 1..5
mean 3
(genre=war ∧ year∈<2000..>) ≻ others by 0.5
genre=war ≻ genre=news by ±0.4
company=kids | never genre=war
only year∈<..$until>
traffic=jam | first genre=jazz

[ranking]
recency 0.6
daypart=morning | genre=news ≻ others by 0.8
after=n | item=j ≻ others by 2

[everyone]
mood=happy | rating +0.3
