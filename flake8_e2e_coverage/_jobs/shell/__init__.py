"""From shell text to the commands in it that run tests. Nothing is ever executed."""
