"""scrapyd-deploy builds its egg through this file. pyproject.toml holds the configuration."""

from setuptools import setup

setup()
