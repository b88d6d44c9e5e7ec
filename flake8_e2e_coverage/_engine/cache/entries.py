"""The entries of one project, and which of them are still good."""

from __future__ import annotations

import collections
import functools
import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ..._coverage.snapshot import taxonomy_json
from ..._source.files import Answer, Files, digest
from ..._source.references import ProjectSearch
from ..._support.paths import read_bytes
from ..checked import Checked
from ..workspace import Workspace
from . import store
from .codec import Codec

# Each run that reads something leaves a log, and each log must be checked. Those that serve fewest files go first.
MAX_LOGS = 32


class Cache:
    """``requests`` says for each of the run's files how it is to be read."""

    def __init__(self, workspace: Workspace, requests: Mapping[str, object], *, cases: bool) -> None:
        self._root = workspace.root
        self._codec = Codec(workspace.root)
        self._requests = requests
        # These are apart from the linter's, whose log must hold only what the linter needs.
        self.files = Files(workspace.root)
        project = workspace.settings.copy_of or workspace.root
        context = project, bool(workspace.settings.copy_of), cases, sys.version, _package_digest()
        self._key = digest(json.dumps([context, taxonomy_json(workspace.taxonomy)]))
        saved = store.load(self._key) or {"entries": {}, "logs": {}}
        self._entries: dict[str, dict[str, Any]] = saved["entries"]
        self._logs: dict[str, list[Answer]] = saved["logs"]
        self._good_length = functools.cache(self._count_unchanged_answers)
        self._added: list[dict[str, Any]] = []

    def get(self, path: str) -> Checked | None:
        entry = self._entries.get(self._codec.relative(path))
        if entry is None or not self._is_good(entry, path):
            return None
        return Checked(
            list(map(self._codec.decode_finding, entry["findings"])),
            list(map(self._codec.decode_case, entry["cases"])),
            entry["inexact"],
            list(map(self._codec.decode_finding, entry["unparsable"])),
        )

    def _is_good(self, entry: Mapping[str, Any], path: str) -> bool:
        if entry["request"] != repr(self._requests[path]) or entry["text"] != digest(self.files.text(path)):
            return False
        if entry["project"] and entry["project"] != self._project_digest:
            return False
        if entry["run"] and entry["run"] != self._run_digest:
            return False
        return bool(entry["length"] <= self._good_length(entry["log"]))

    def _count_unchanged_answers(self, log: str) -> int:
        for number, (question, path, answer) in enumerate(self._logs[log]):
            if self.files.answer(question, self._codec.absolute(path)) != answer:
                return number
        return len(self._logs[log])

    @functools.cached_property
    def _project_digest(self) -> str:
        return ProjectSearch(self.files).digest()

    @functools.cached_property
    def _run_digest(self) -> str:
        requests = [(self._codec.relative(path), request) for path, request in self._requests.items()]
        return digest(repr(requests) + self._project_digest)

    def add(self, log: Sequence[Answer], results: Mapping[str, Checked]) -> None:
        """Take in the results of one process, with its log."""
        answers = [Answer(question, self._codec.relative(path), answer) for question, path, answer in log]
        name = digest(repr(answers))
        self._logs[name] = answers
        for path, result in results.items():
            if result.basis is None:
                continue
            entry = {
                "request": repr(self._requests[path]),
                "text": result.basis.text,
                "log": name,
                "length": result.basis.log_length,
                "project": result.basis.project,
                "run": "",
                "findings": list(map(self._codec.encode_finding, result.findings)),
                "cases": list(map(self._codec.encode_case, result.cases)),
                "inexact": result.inexact,
                "unparsable": list(map(self._codec.encode_finding, result.unparsable_imports)),
            }
            # We do not know which file needed a module that cannot be parsed, so its warning holds for this run alone.
            if result.unparsable_imports:
                entry["run"] = self._run_digest
            self._entries[self._codec.relative(path)] = entry
            self._added.append(entry)

    def save(self) -> None:
        if not self._added:
            return
        entries = {name: entry for name, entry in self._entries.items() if os.path.exists(self._codec.absolute(name))}
        served = collections.Counter(entry["log"] for entry in entries.values())
        # Of logs that serve as many files, the newest comes last, and so stays.
        in_use = sorted((name for name in self._logs if name in served), key=lambda name: served[name])
        logs = {name: self._logs[name] for name in in_use[-MAX_LOGS:]}
        entries = {name: entry for name, entry in entries.items() if entry["log"] in logs}
        store.save(self._key, {"entries": entries, "logs": logs})


def _package_digest() -> str:
    """A version number would miss the edits in a clone."""
    package = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    paths = [
        os.path.join(folder, name) for folder, _, names in os.walk(package) for name in names if name.endswith(".py")
    ]
    return digest(b"".join(map(read_bytes, sorted(paths))).decode("latin-1"))
