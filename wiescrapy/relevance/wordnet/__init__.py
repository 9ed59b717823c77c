"""WordNet, read once into cached tables: glosses, related words and Lin's similarity."""

from wiescrapy.relevance.wordnet.lexicon import WordNet
from wiescrapy.relevance.wordnet.source import WordNetUnavailable, load_wordnet, open_wordnet

__all__ = ["WordNet", "WordNetUnavailable", "load_wordnet", "open_wordnet"]
