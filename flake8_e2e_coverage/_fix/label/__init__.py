"""Writing the marker that a test's code shows.

``keywords.py`` decides what the marker says, and ``definitions.py`` finds the ``def`` that it goes on. ``layout.py``
spells it, ``imports.py`` makes sure that pytest is imported, and ``plan.py`` turns all that into the edits of a file.
"""
