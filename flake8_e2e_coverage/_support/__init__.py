"""Plumbing that knows nothing of labels: errors, paths, wording, writing files and git."""
