"""Finds labelled spans, such as place names and addresses, in text."""

from wiescrapy.tagger.spans import Reading, Span
from wiescrapy.tagger.tagger import Tagger

__all__ = ["Reading", "Span", "Tagger"]
