method weighted
scale 1..10
step 0.5
mean 5
context mood, heat, seen_day
traits age
attributes genre, year
header who, what, stars
roles user=who, item=what, rating=stars
unknown NA, "-", -1
signed heat
merge genre=<first,second>
timestamp seen=dmy
bands year=<1980,2000>
similarity 50%
fallback item, global
use both
noise 1
doubt 0.5
spread 1
taste genre=1

genre=comedy ≻ genre=drama ≻ genre∈<horror,
        "film noir"> by 0.4  # 9 ratings [mined 00000]
mood in {sad, ?} and heat∈<..<5>
    | year∈<1980..1999> over others by 2
    ∧ item=m1 > item=m2 by 1
(seen_day=weekend) | rating +0.25

[user "Ana B"]
age=30 | rating -1
