"""The project's settings: ours, flake8's and pytest's."""
