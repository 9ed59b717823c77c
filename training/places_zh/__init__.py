"""Builds the shipped model `places-zh`: `python -m training.places_zh DATA`."""
