"""Builds the shipped model `places-en`: `python -m training.places_en SHARED`."""
