"""Taking pytest's command line apart. argparse cannot: a conftest or a plugin may declare any other option."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

# The options of pytest and of common plugins that take a value, and those that take none.
_WITH_VALUE = """
    -c -k -m -n -o -p -r -W --assert --basetemp --capture --code-highlight --color --confcutdir --config-file --deselect
    --doctest-glob --doctest-report --durations --durations-min --ignore --ignore-glob --import-mode --junit-prefix
    --junit-xml --junitprefix --junitxml --last-failed-no-failures --lfnf --log-cli-format --log-cli-level --log-file
    --log-file-level --log-format --log-level --maxfail --override-ini --pastebin --pdbcls --pythonwarnings --rootdir
    --show-capture --tb --verbosity
    --e2e-coverage-ignore --e2e-coverage-json --e2e-coverage-select
    --cov --cov-config --cov-context --cov-fail-under --cov-report --dist --group --html --max-worker-restart
    --maxprocesses --num-shards --numprocesses --reruns --reruns-delay --shard-id --splits --timeout --tx
"""
_WITHOUT_VALUE = """
    -h -l -q -s -v -x -V --cache-clear --co --collect-only --collectonly --continue-on-collection-errors
    --disable-pytest-warnings --disable-warnings --doctest-modules --exitfirst --failed-first --ff --fixtures
    --full-trace --help --keep-duplicates --last-failed --lf --markers --new-first --nf --no-header --no-summary
    --noconftest --pdb --pyargs --quiet --runxfail --setup-only --setup-plan --setup-show --showlocals --stepwise
    --strict --strict-config --strict-markers --sw --verbose --version
    --e2e-coverage --e2e-coverage-properties --e2e-coverage-skip-unsupported
    --cov-append --cov-branch --forked --no-cov --self-contained-html
"""
_TAKES_VALUE = dict.fromkeys(_WITH_VALUE.split(), True) | dict.fromkeys(_WITHOUT_VALUE.split(), False)
_RUNNING_NOTHING = (
    "--co --collect-only --collectonly --fixtures --help --markers --setup-only --setup-plan --version -V -h"
)
_LONG_NAMES = {"-o": "--override-ini", "-c": "--config-file"}


class Arguments(NamedTuple):
    paths: Sequence[str]
    # The words that follow an unknown option, and so may be its values.
    possible_paths: Sequence[str]
    # The values of each option, in order. One that takes none has an empty string.
    options: Mapping[str, Sequence[str]]

    def every(self, option: str) -> Sequence[str]:
        return self.options.get(option, ())

    @property
    def idle_option(self) -> str:
        """The option with which pytest runs no test, if there is one."""
        return next((option for option in _RUNNING_NOTHING.split() if option in self.options), "")

    def last(self, option: str) -> str:
        return self.options[option][-1] if option in self.options else ""


def parse_arguments(words: Iterable[str]) -> Arguments:
    paths: list[str] = []
    possible_paths: list[str] = []
    options: dict[str, list[str]] = {}
    pending = list(words)[::-1]
    # Where the next word goes, unless it is an option.
    target = paths
    while pending:
        word = pending.pop()
        if word == "--":
            paths += reversed(pending)
            break
        if not word.startswith("-") or word == "-":
            target.append(word)  # an unknown option may take several values
            continue
        name, equals, value = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
        takes_value = _TAKES_VALUE.get(name)
        if takes_value is False and value and not equals:  # `-sv` is `-s -v`
            pending.append(f"-{value}")
            value = ""
        elif takes_value and not value and not equals and pending and not _is_option(pending[-1]):
            value = pending.pop()
        options.setdefault(_LONG_NAMES.get(name, name), []).append(value if equals else value.removeprefix("="))
        target = possible_paths if takes_value is None and not value and not equals else paths
    return Arguments(paths, possible_paths, options)


def _is_option(word: str) -> bool:
    return word.startswith("-") and " " not in word and not word[1:].isdigit()
