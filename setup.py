"""pyproject.toml holds the configuration. scrapyd-deploy builds its egg through this file."""

from setuptools import find_packages, setup

# Here, because pyproject.toml cannot both find packages and map other folders into one.
setup(packages=[*find_packages(include=["wiescrapy*"]), "wiescrapy.models", "wiescrapy.examples"])
