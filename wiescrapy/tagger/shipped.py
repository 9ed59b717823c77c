"""The names of the shipped taggers."""

CHINESE, ENGLISH = "places-zh", "places-en"
BY_LANGUAGE = "places"
"""Both as one, chosen by each page's language."""
