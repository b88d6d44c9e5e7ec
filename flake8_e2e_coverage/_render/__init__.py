"""Turning results into text, Markdown, CSV, annotations and HTML. Users' text stays text in each."""
