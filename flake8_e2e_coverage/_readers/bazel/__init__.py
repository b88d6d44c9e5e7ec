"""Bazel targets and their tags."""
