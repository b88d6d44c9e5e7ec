"""A first taxonomy for a suite that has none. ``suite.py`` reads its marks, and ``proposal.py`` arranges them."""
