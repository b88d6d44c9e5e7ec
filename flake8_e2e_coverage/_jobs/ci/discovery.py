"""Finding a project's CI files where its taxonomy names none."""

from __future__ import annotations

import re

from ..._source.files import Files
from ..._support.paths import upward
from ..disk import Disk
from .files import DEFAULT_PATTERNS

# The files of the CI systems that are not read: Azure Pipelines, CircleCI, GitLab and Jenkins.
_OTHER_SYSTEMS: tuple[str, ...] = ("azure-pipelines.yml", ".azure*/*.yml", ".circleci/config.yml", ".gitlab-ci.yml")
_OTHER_SYSTEMS += ("Jenkinsfile*", "*/Jenkinsfile*", "jenkins/**/*.groovy", "*/jenkins/**/*.groovy")
# Most others keep hidden YAML files. One of those counts if it starts pytest.
_HIDDEN_YAML = (".*.y*ml", ".*/*.y*ml", ".*/*/*.y*ml")
_NO_OTHER_SYSTEM = (".github/", ".buildkite/", ".pre-commit")
_STARTS_PYTEST = re.compile(r"(?m)^(?!.*(install|#)).*\bpytest +[-\w./$]")


def default_patterns(root: str) -> list[str]:
    """Return the usual places that hold CI files, from the root. They may be above it, in a larger repository."""
    for level, folder in enumerate(upward(root)):
        disk = Disk(Files(folder))
        if patterns := [pattern for pattern in DEFAULT_PATTERNS if disk.glob(pattern, deep=True)]:
            return ["../" * level + pattern for pattern in patterns]
    return []


def other_systems(root: str) -> list[str]:
    """Return a message if a CI system that is not read may run tests."""
    disk = Disk(Files(root))
    known = [path for pattern in _OTHER_SYSTEMS for path in disk.glob(pattern, deep=True)]
    hidden = [path for pattern in _HIDDEN_YAML for path in disk.glob(pattern)]
    found = [path for path in known if "test" in disk.text(path).lower()]
    found += [
        path for path in hidden if not path.startswith(_NO_OTHER_SYSTEM) and _STARTS_PYTEST.search(disk.text(path))
    ]
    advice = "name the scripts that it runs in the taxonomy's CI_FILES"
    return [f"{path} is for a CI system that is not read; {advice}" for path in found[:1]]
