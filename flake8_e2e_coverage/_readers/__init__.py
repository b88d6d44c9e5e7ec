"""Readers turn an input into declarations and cases."""
