"""The ways to claim a value. To add one, subclass ``DimensionSource`` in a new file and list it here."""

from .args import ArgsSource
from .base import DimensionSource
from .gate import GateSource
from .job import JobSource
from .keyword import KeywordSource
from .mark import MarkSource
from .name import NameSource
from .tag import TagSource

# The first is the default. They read a test in this order, so each sees the values that those above it found.
SOURCES: list[type[DimensionSource]] = [
    KeywordSource,
    MarkSource,
    ArgsSource,
    GateSource,
    TagSource,
    NameSource,
    JobSource,
]
