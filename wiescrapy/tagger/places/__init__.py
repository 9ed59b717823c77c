"""Builds the shipped model, `places-zh`. Nothing here is needed to run it."""
