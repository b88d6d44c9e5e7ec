"""What may be written at the cursor, for completion, and what is written there, for hover."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from .._infer.values import MarkValue, Value, is_named
from .._readers.python.reader import PythonReader
from .._source.file import is_build_file
from .._taxonomy.formulas import Facts
from .._taxonomy.schema import Dimension, Taxonomy
from .._taxonomy.sources.base import is_python_name
from .cursor import Cursor, bound_to, cursor_at, name_before, word_at


class Choice(NamedTuple):
    kind: Literal["keyword", "value", "mark"]
    text: str
    # The dimension that a keyword names, or that a value or a plain mark is in.
    dimension: Dimension | None = None


class Slot(NamedTuple):
    """A word that is being typed, by its offsets, and all that it may be."""

    word: range
    choices: Sequence[Choice] = ()


def slot_at(reader: PythonReader, path: str, text: str, offset: int) -> Slot:
    cursor, taxonomy = cursor_at(text, offset), reader.taxonomy
    word = word_at(text, offset)

    def value_of(name: str) -> Value | None:
        return bound_to(name, reader, path, text, cursor.statement)

    if cursor.is_in_comment:
        return Slot(word)
    holder = name_before(text, word.start)
    if cursor.string is None and holder.endswith("."):
        return Slot(word, _marks(taxonomy) if is_named(value_of(holder[:-1]), "pytest.mark") else ())
    calls = [(each, keyword) for each, keyword in cursor.brackets if each.character == "(" and each.callee]
    if not calls:
        return Slot(word)
    call, keyword = calls[-1]
    if is_build_file(path):
        tagged = [each for each in taxonomy.dimensions.values() if each.source.reads_tags and keyword == "tags"]
        return _in_string(tagged, cursor, text, offset)
    mark = value_of(call.callee)
    if not isinstance(mark, MarkValue):
        return Slot(word)
    if not keyword and mark.name != taxonomy.marker:
        return _in_string(
            [each for each in taxonomy.dimensions.values() if each.mark == mark.name], cursor, text, offset
        )
    if mark.name != taxonomy.marker:
        return Slot(word)
    if keyword or cursor.string is not None:
        return _in_string([taxonomy.keywords[keyword]] if keyword in taxonomy.keywords else [], cursor, text, offset)
    given = {*call.keywords, *(mark.keywords.entries if mark.keywords else ())}
    absent = [each for name, each in taxonomy.keywords.items() if name not in given and is_python_name(name)]
    return Slot(word, [Choice("keyword", each.name, each) for each in absent])


def _marks(taxonomy: Taxonomy) -> list[Choice]:
    choices = [Choice("mark", taxonomy.marker)] if taxonomy.keywords else []
    for name in taxonomy.marks:
        owners = taxonomy.dimensions_of_mark(name)
        choices.append(Choice("mark", name, taxonomy.dimensions[owners[0]] if owners else None))
    return choices


def _in_string(dimensions: Sequence[Dimension], cursor: Cursor, text: str, offset: int) -> Slot:
    """Offer the values for the item that the cursor is in, but for those that the string lists already."""
    if cursor.string is None:
        return Slot(range(offset, offset))
    before, after = text[cursor.string.start : offset].split(","), text[offset : cursor.string.stop].split(",")
    # A string that is not closed runs on over the rest of its line.
    is_closed = text.startswith(("'", '"'), cursor.string.stop)
    end = offset + len(after[0].rstrip()) if is_closed else word_at(text, offset).stop
    listed = {item.strip() for item in before[:-1] + after[1:]}
    values = [(value, each) for each in dimensions for value in each.values or () if value not in listed]
    return Slot(range(offset - len(before[-1].lstrip()), end), [Choice("value", *each) for each in values])


def summary(choice: Choice) -> str:
    """Return one line for a list of completions."""
    dimension = choice.dimension
    if dimension is None:
        return "Says what a test covers"
    if choice.kind != "keyword":
        return dimension.description(choice.text) or dimension.label
    notes = ["required"] * dimension.required + ["takes several values"] * dimension.multi
    return ", ".join([dimension.label, *notes])


def explanation(choice: Choice, taxonomy: Taxonomy) -> Iterator[str]:
    """Yield the lines for a hover."""
    dimension = choice.dimension
    if dimension is None or choice.kind == "keyword" or not dimension.lists(choice.text):
        yield summary(choice)
        if dimension and dimension.values:
            yield f"Values: {', '.join(dimension.values)}"
        return
    pair = dimension.name, choice.text
    yield "=".join(pair)
    if description := dimension.description(choice.text):
        yield description
    claim = taxonomy.claim([pair])
    if implied := [f"{name}={value}" for name in claim for value in claim[name] if (name, value) != pair]:
        yield f"Implies: {', '.join(implied)}"
    for when, needs in taxonomy.requires:
        # With no file, an entry that names a path may apply. One that needs none of these values is not about them.
        if when.truth(Facts(claim)) is not False and when.truth(Facts({})) is False:
            yield f"Requires: {' and '.join(map(str, needs))} (for {when})"
    if clues := taxonomy.clues.get(pair):
        yield f"Clues: {'; '.join(clues)}"
