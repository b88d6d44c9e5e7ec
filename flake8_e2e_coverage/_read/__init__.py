"""Readers. They turn Python files, BUILD files and test listings into declarations and cases, and run nothing."""
