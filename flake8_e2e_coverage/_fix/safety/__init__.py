"""Proving that a literal serves only marks, so that respelling it cannot change what a test does."""
