"""Which events can start a GitHub workflow, and which of its jobs those leave waiting for ever."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Mapping
from typing import Any

from ..disk import Disk
from .systems import as_text, items, table

# Only a person or another repository can cause these.
MANUAL_EVENTS = ("workflow_dispatch", "repository_dispatch", "issue_comment", "workflow_call")
# With one of these in its `if`, a job can start although a job that it needs was skipped.
_STATUS_FUNCTION = re.compile(r"(?i)\b(always|cancelled|failure)\s*\(")


def triggers(disk: Disk, workflow: Mapping[Any, Any]) -> dict[str, Any]:
    """Map each event that can fire to its settings."""
    written = workflow.get("on")
    events = written if isinstance(written, dict) else dict.fromkeys(map(as_text, items(written)))
    return {str(event): settings for event, settings in events.items() if _can_fire(disk, table(settings))}


def _can_fire(disk: Disk, filters: Mapping[Any, Any]) -> bool:
    def ignores_all(kind: str) -> bool:
        return "**" in items(filters.get(f"{kind}-ignore"))

    named = [kind for kind in ("branches", "tags") if kind in filters or f"{kind}-ignore" in filters]
    wanted = [kind for kind in named if not ignores_all(kind)]
    if named and not wanted:
        return False
    if "tags" in wanted:  # GitHub does not apply path filters to a tag
        return True
    patterns = [as_text(each) for each in items(filters.get("paths"))]
    return not ignores_all("paths") and (not patterns or any(_may_match(disk, each) for each in patterns))


def _may_match(disk: Disk, pattern: str) -> bool:
    if pattern.startswith("!"):
        return False
    start = re.split(r"[*?+[\\]", pattern)[0]
    return bool(disk.kind(start if start == pattern else posixpath.dirname(start)))


def startable(jobs: Mapping[Any, Any], is_on: Callable[[dict[Any, Any]], bool]) -> set[str]:
    """Return the lower-case ids of the jobs that can start. ``is_on`` tells whether a job's own `if` may hold."""
    waiting = {str(key).lower(): table(job) for key, job in jobs.items()}
    started: set[str] = set()
    # The jobs that have either started or been skipped. One that needs a missing job, or itself, never joins them.
    settled: set[str] = set()
    while ready := [key for key, job in waiting.items() if _needs(job) <= settled]:
        for key in ready:
            job = waiting.pop(key)
            if is_on(job) and (_needs(job) <= started or _STATUS_FUNCTION.search(as_text(job.get("if")))):
                started.add(key)
        settled.update(ready)
    return started


def _needs(job: Mapping[Any, Any]) -> set[str]:
    return {as_text(each).lower() for each in items(job.get("needs"))}
