"""Signing in to a site, for its cookies: by hand in a window, or with a name and a password."""
