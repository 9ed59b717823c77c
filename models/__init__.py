"""The shipped models. This folder installs as `wiescrapy.models`."""
