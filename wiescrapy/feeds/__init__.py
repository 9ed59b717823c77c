"""Feeds: their formats, their files outside a crawl, and how a crawl writes them."""

from wiescrapy.feeds.files import EXPORTERS, append_feed, format_of, read_feed, write_feed

__all__ = ["EXPORTERS", "append_feed", "format_of", "read_feed", "write_feed"]
