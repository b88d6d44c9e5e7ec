"""Whether a variable that a job reads may be set by anything other than a person who starts the job."""

from __future__ import annotations

import re

from ..disk import Disk

# Arguments, and the variables of CI systems, of shells and of the machine.
_PROVIDED = re.compile(
    r"[\d@*#]+|[a-z_]\w*[a-z]\w*|(ACTIONS|BASH|BUILDKITE|CONDA|GITHUB|JENKINS|LC|LD|NVIDIA|RUNNER|SLURM|XDG)\w*"
    r"|\w*(HOME|PATH|TOKEN|KEY|SECRET|PASSWORD|PROXY|VISIBLE_DEVICES)|CI|DISPLAY|E?UID|HOSTNAME|LANG|OS|RANDOM|SECONDS"
    r"|(OS|HOST|MACH)TYPE|SHELL|TERM|TMPDIR|USER|VIRTUAL_ENV"
)
_CI_FILES = [f"{top}/**/*.{suffix}" for top in (".github", ".buildkite") for suffix in ("y*ml", "sh", "py", "env")]
_CI_FILES += ["*.sh", "*/*.sh", "Dockerfile*", "*/Dockerfile*", ".env", "*.env"]


def may_be_set(name: str, disk: Disk, script: str) -> bool:
    """``X=${X:-0}`` does not count as setting X."""
    if _PROVIDED.fullmatch(name):
        return True
    assignment = re.compile(rf"""(?<![\w{{$]){name}["'\]]* ?[=:](?!"?\$+\{{{name}\b)|\b(ENV|ARG) {name}\b""")
    paths = (path for pattern in _CI_FILES for path in disk.glob(pattern, deep=True) if disk.kind(path) == "file")
    texts = (disk.text(path) for path in paths)
    return bool(assignment.search(script)) or any(name in text and assignment.search(text) for text in texts)
