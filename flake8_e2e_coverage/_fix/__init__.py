"""Editing users' files, and proving first that an edit is safe."""
