"""Counting claims: snapshots, matrices, gaps and diffs."""
