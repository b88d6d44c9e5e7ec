"""The ways to claim a value. To add one, subclass ``DimensionSource`` in a new file and list it here."""

from .base import DimensionSource
from .labels import ArgsSource, GateSource, KeywordSource, MarkSource, TagSource
from .name import NameSource

# The first is the default. They read a test in this order, so each sees the values that those above it found.
SOURCES: list[type[DimensionSource]] = [
    KeywordSource,
    MarkSource,
    ArgsSource,
    GateSource,
    TagSource,
    NameSource,
]
