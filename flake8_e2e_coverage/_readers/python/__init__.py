"""The marks that a Python file writes, and the tests that pytest would collect from it."""
