"""The orders in which a crawl can fetch its waiting links."""

from wiescrapy.relevance.strategies.adaptive import Adaptive
from wiescrapy.relevance.strategies.base import Strategy
from wiescrapy.relevance.strategies.paper import Hybrid, Paper, Sgd, Svm
from wiescrapy.relevance.strategies.simple import BreadthFirst, Keywords

BY_NAME: dict[str, type[Strategy]] = {
    "adaptive": Adaptive,
    "breadth-first": BreadthFirst,
    "keywords": Keywords,
    "paper": Paper,
    "sgd": Sgd,
    "svm": Svm,
    "hybrid": Hybrid,
}
STRATEGIES = tuple(BY_NAME)
