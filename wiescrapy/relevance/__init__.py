"""Focused crawling: which pages are on the topic, and which links to follow first."""

from wiescrapy.relevance.contract import Judgement, Target
from wiescrapy.relevance.guide import Guide
from wiescrapy.relevance.strategies import STRATEGIES

__all__ = ["STRATEGIES", "Guide", "Judgement", "Target"]
