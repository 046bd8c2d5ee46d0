"""Writes shows.csv and plays.csv. All of it is synthetic: the podcasts and their listeners."""

import random
from datetime import datetime, timedelta

from make_ratings import write

SERIES = {
    "news": ["First Light", "The Brief", "Market Square", "World at Large"],
    "crime": ["Cold Canal", "The Ledger", "No Alibi", "Dead Letters"],
    "science": ["Small Worlds", "Deep Time", "Odd Numbers", "Field Notes"],
    "comedy": ["Two Left Feet", "Bad Advice", "Panel Beaters", "Off Script"],
    "sleep": ["Slow Trains", "Rain Room", "Long Grass", "Night Ferry"],
}
PARTS = 3
HOURS = {"morning": 7, "afternoon": 14, "night": 23}
BY_DAYPART = {("morning", "news"): 4, ("night", "sleep"): 5}


def main():
    rng = random.Random(7)
    shows = [
        (f"{genre[:2]}{number}{part}", f"{name}, part {part}", genre)
        for genre, names in SERIES.items()
        for number, name in enumerate(names, 1)
        for part in range(1, PARTS + 1)
    ]
    fame = [rng.lognormvariate(0, 0.6) / (1 + place % PARTS) for place in range(len(shows))]
    plays = []
    for listener in range(1, 151):
        favourite, heard = rng.choice(list(SERIES)), []
        day = datetime(2025, 3, 1) + timedelta(days=rng.randrange(60))
        for _ in range(rng.randint(4, 14)):
            day += timedelta(days=rng.randint(1, 3))
            daypart = rng.choice(list(HOURS))
            weights = [
                fame[place]
                * (place not in heard)
                * BY_DAYPART.get((daypart, genre), 1)
                * (3 if genre == favourite else 1)
                * (25 if place % PARTS and heard[-1:] == [place - 1] else 1)
                for place, (_, _, genre) in enumerate(shows)
            ]
            heard += rng.choices(range(len(shows)), weights)
            when = day + timedelta(hours=HOURS[daypart], minutes=rng.randrange(60))
            plays.append((f"u{listener}", shows[heard[-1]][0], f"{when:%Y-%m-%d %H:%M}"))
    write("shows.csv", [("item", "title", "genre"), *shows])
    write("plays.csv", [("user", "item", "time"), *plays])


if __name__ == "__main__":
    main()
