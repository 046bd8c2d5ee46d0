"""Answers: ratings, their explanations, and lists."""
