"""Whether a variable that a job reads may be set by anything other than a person who starts the job."""

from __future__ import annotations

import functools
import re

from ..disk import COMPOSE_FILES, DOCKERFILES, Disk, near

# Arguments, and the variables of CI systems, of shells and of the machine.
_PROVIDED = re.compile(
    r"[\d@*#]+|[a-z_]\w*[a-z]\w*|(ACTIONS|BASH|BUILDKITE|CONDA|GITHUB|JENKINS|LC|LD|NVIDIA|RUNNER|SLURM|XDG)\w*"
    r"|\w*(HOME|PATH|TOKEN|KEY|SECRET|PASSWORD|PROXY|VISIBLE_DEVICES)|CI|DISPLAY|E?UID|HOSTNAME|LANG|OS|RANDOM|SECONDS"
    r"|(OS|HOST|MACH)TYPE|SHELL|TERM|TMPDIR|USER|VIRTUAL_ENV"
)
# An editor has these searched again at each edit, so one pattern finds all the kinds of file in CI's folders.
_IN_CI_FOLDERS = (".github/**/*.[espy]*", ".buildkite/**/*.[espy]*")
_SUFFIXES = (".env", ".py", ".sh", ".yaml", ".yml")
_NEAR_THE_TOP = near("*.sh", ".env", "*.env", *DOCKERFILES, COMPOSE_FILES)


def is_provided(name: str) -> bool:
    return bool(_PROVIDED.fullmatch(name))


def may_be_set(name: str, disk: Disk, script: str) -> bool:
    """What the job's other scripts set is in the shell's state already. These files may reach it unfollowed."""
    if is_provided(name) or _sets(script, name):
        return True
    if may_be_set not in disk.known:
        paths = [path for each in _IN_CI_FOLDERS for path in disk.glob(each, deep=True) if path.endswith(_SUFFIXES)]
        paths += [path for each in _NEAR_THE_TOP for path in disk.glob(each)]
        disk.known[may_be_set] = "\n".join(map(disk.text, dict.fromkeys(paths)))
    return _sets(disk.known[may_be_set], name)


@functools.lru_cache(maxsize=256)
def _sets(text: str, name: str) -> bool:
    """Look for ``X=``, ``X:``, ``["X"] =`` or ``ENV X``. Neither ``${X:-0}`` nor ``X=${X:-0}`` counts."""
    # With the name first, the search need not stop at every word.
    assigned = rf"""(?<![\w{{$]{name})["'\]]* ?[=:](?!"?\$+\{{{name}\b)"""
    return bool(re.search(rf"{name}({assigned}|(?<=(ENV|ARG) {name})\b)", text))
