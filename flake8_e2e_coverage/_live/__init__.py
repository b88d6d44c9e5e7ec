"""The pytest plugin at work: pytest's items as cases, to enforce, select, skip and record."""
