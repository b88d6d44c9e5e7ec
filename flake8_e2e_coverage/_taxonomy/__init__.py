"""Locating, running and validating the user's taxonomy."""
