"""The commands that `wiescrapy` adds to Scrapy's. A module's name is its command's name."""

from wiescrapy.launch.tool import Tool

__all__ = ["Tool"]
