"""Fits the models in `models/unlabelled/`."""
