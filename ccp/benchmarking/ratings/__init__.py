"""The task of predicting ratings."""
