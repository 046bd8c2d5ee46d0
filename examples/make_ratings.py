"""Writes films.csv and ratings.csv. All of it is synthetic: the club, the films and the ratings."""

import csv
import random
from pathlib import Path

MEMBERS = ["ana", "ben", "cleo", "dev", "eli", "fay", "gus", "hana", "ivo", "jo", "kit", "lena"]
TITLES = {
    "comedy": ["Soup for Nine", "The Wrong Ladder", "Aunt Overboard", "Tax Day", "Second Banana"],
    "drama": ["Salt Harbour", "The Long Orchard", "Winter Wages", "A Borrowed Room", "Low Tide"],
    "horror": ["Cellar Nine", "The Damp", "Moth Season", "Knock Twice", "Night Inventory"],
    "animation": ["Pip and the Moon", "Otter Post", "Tin Giraffe", "Cloud School", "Small Robots"],
    "romance": ["Two Umbrellas", "Last Tram Home", "Dear Lighthouse", "June Again", "Slow Waltz"],
    "war": ["The Ninth Bridge", "Cold Signal", "Mud and Brass", "Supply Line", "Grey Convoy"],
}
BY_COMPANY = {("kids", "animation"): 1.4, ("kids", "horror"): -1.6, ("partner", "romance"): 0.9}
BY_MOOD = {("sad", "comedy"): 0.9, ("sad", "war"): -0.9}
MOOD = {"happy": 0.4, "sad": -0.2, "tired": -0.3}
OWN_TASTE = {("ana", "horror"): 1.3, ("ben", "war"): 1.2, ("cleo", "romance"): -1.3}


def write(name, rows):
    with Path(__file__).with_name(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def main():
    rng = random.Random(7)
    films = [(title, genre, rng.randint(1975, 2024)) for genre in TITLES for title in TITLES[genre]]
    quality = {title: rng.gauss(0, 0.3) for title, _, _ in films}
    ratings = []
    for member in MEMBERS:
        generosity = rng.gauss(0, 0.3)
        for title, genre, year in rng.choices(films, k=40):
            company = rng.choice(["alone", "partner", "kids"])
            mood = rng.choice(list(MOOD))
            liking = 3.2 + generosity + quality[title] + MOOD[mood] + rng.gauss(0, 0.5)
            liking += BY_COMPANY.get((company, genre), 0) + BY_MOOD.get((mood, genre), 0)
            liking += OWN_TASTE.get((member, genre), 0)
            ratings.append(
                (member, title, min(5, max(1, round(liking))), company, mood, genre, year)
            )
    write("films.csv", [("item", "genre", "year"), *films])
    write("ratings.csv", [("user", "item", "rating", "company", "mood", "genre", "year"), *ratings])


if __name__ == "__main__":
    main()
