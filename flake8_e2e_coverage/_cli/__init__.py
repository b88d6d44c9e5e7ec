"""The ``e2e-coverage`` command. ``commands/`` has a file for each subcommand, and the rest is what they share."""
