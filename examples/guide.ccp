# An imaginary restaurant guide, with no ratings yet.
scale 1..5
mean 3.5
context weather, occasion, diet, budget, hour
attributes cuisine, serves, price, opens, closes, terrace

weather=sunny | terrace=yes ≻ others by 0.6
weather=cold | cuisine∈<indian,chinese> ≻ others by 0.4
occasion=date | (cuisine=italian ∧ price∈<50..>) ≻ others by 1

only serves=$diet
only price∈<..$budget>
only opens∈<..$hour> ∧ closes∈<$hour..>
