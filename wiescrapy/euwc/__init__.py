"""EUWC: the pages of one template vote on the tagger's labels, and give place records."""

from wiescrapy.euwc.finder import VOTES, PlaceFinder
from wiescrapy.teaching import Settled

__all__ = ["VOTES", "PlaceFinder", "Settled"]
