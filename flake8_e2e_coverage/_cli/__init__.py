"""The ``e2e-coverage`` command: its frame, and a file for each subcommand."""
