"""The work that may be skipped, each kind with the reason why skipping it cannot change a result."""

from __future__ import annotations

from typing import NamedTuple


class Shortcuts(NamedTuple):
    """The tests compare the findings and claims with these on and off."""

    # A keyword or a name that is not in a file's text is not in its syntax tree either.
    missing_words: bool = True
    # Only pytest makes marks, so a file has no label unless it, or something that it imports, asks pytest for one.
    # To search all that it imports pays only if several files are checked.
    unlabelled_files: bool = True
    # A value gets into a statement only through a name that the statement spells.
    unlabelled_statements: bool = True
    # A module means the same to every file whose search path finds the same modules.
    shared_modules: bool = True
    # pytest acts on an imported name only for its spelling, or for being a fixture, a TestCase or marked `__test__`.
    plain_imports: bool = True
    # A label can be false only if it spells a value that has clues, so a lint need not trace any other test.
    unwritten_values: bool = True
    # A clue can hold only if the code that a test can reach spells its words, or pieces that can make one.
    unspelt_clues: bool = True
    # If a case shows nothing and has no doubt while its numbers are unknown, it shows nothing whatever they are.
    numeric_rows: bool = True
    # A function's trace depends only on its arguments and on the variables around it.
    shared_traces: bool = True
    # What a shell statement does depends only on its script and on the variables and functions that it names.
    # A whole step also depends on the files that earlier steps wrote and on the folders that they mapped.
    repeated_statements: bool = True
    # `-k` cannot select a test if a word that it needs is in none of the test's names.
    absent_keywords: bool = True


ALL_SHORTCUTS = Shortcuts()
NO_SHORTCUTS = Shortcuts(*[False] * len(Shortcuts._fields))
