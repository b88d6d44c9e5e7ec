"""What the readers of CI files find."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

# Stands for the project root in an absolute path, whatever CI calls it.
PROJECT = "/<project>"
# A made-up variable, for the version of Python that a job has set up.
PYTHON_VERSION = "SET_UP_PYTHON_VERSION"
Kind = Literal[
    "pytest",  # the words are its arguments, after those of PYTEST_ADDOPTS
    "file",  # `python FILE`, for a test file, which is the one word
    "runner",  # nox or the like, which may run any test, or if it has words, any in those files
]


class Command(NamedTuple):
    """One that runs tests, in one combination of its job's matrix and one pass of its loops.

    What cannot be folded is ``UNKNOWN`` in the folder or a word: ``"$DIR/test_a.py"`` is ``UNKNOWN + "/test_a.py"``.
    """

    # The CI file or script that it is written in, from the root, and the line on which it starts.
    path: str
    line: int
    text: str
    kind: Kind
    # The working directory. It is absolute, and if it does not start with PROJECT it is another project's.
    folder: str = PROJECT
    words: Sequence[str] = ()
    # For a runner, why it cannot be followed. For any other kind, why it may not do what its words say.
    cause: str = ""
    # The words that are assembled from matrix values, each with a key that is the same in every combination.
    assembled: Mapping[str, str] = {}
    # If only a person or another repository can bring it about, how.
    manual: str = ""
    # If its failure certainly fails nothing, the words that mute it and what to write instead.
    muted: str = ""
    # The events that start its job, for the CI systems that name them in their files.
    triggers: Sequence[str] = ()
    # The paths, from the root, that its job may have removed or rewritten before it.
    changed: Sequence[str] = ()


def mute(commands: list[Command], first: int, words: str) -> None:
    """Mute the commands from an index on. Each keeps what already mutes it."""
    commands[first:] = [each._replace(muted=each.muted or words) for each in commands[first:]]


class Found(NamedTuple):
    # The commands of each job that has any, in the order of the files.
    jobs: Mapping[str, Sequence[Command]]
    # A message for each file that cannot be parsed, or is past a limit. It names the file and the cause.
    failures: Sequence[str] = ()
