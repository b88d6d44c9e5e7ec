"""Running git. Nothing here changes the work tree or the index."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .errors import UserError
from .paths import is_inside

# git sets these for its hooks. With them, it takes whichever folder it runs in for the top of the work tree.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
# Modes of the entries in a tree.
_LINK_MODE = "120000"
_SUBMODULE_MODE = "160000"


class _Blob(NamedTuple):
    is_link: bool
    path: str
    digest: str


def _git(folder: str, *arguments: str, stdin: bytes = b"", stdout: int = subprocess.PIPE) -> bytes:
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        result = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, input=stdin, stdout=stdout, stderr=subprocess.PIPE
        )
    except OSError as error:
        raise UserError(f"git cannot be run: {error.strerror}") from None
    if result.returncode:
        raise UserError(f"git {arguments[0]} failed: {' '.join(result.stderr.decode(errors='replace').split())}")
    return result.stdout


def _git_entries(folder: str, *arguments: str) -> list[str]:
    return os.fsdecode(_git(folder, *arguments, "-z")).split("\0")[:-1]


def commit_of(revision: str, folder: str) -> str:
    """Return the commit that a revision names, or an empty string."""
    # git would take a leading dash for an option, and ^A for a range.
    if revision.startswith(("-", "^")):
        return ""
    try:
        # In two steps, since a revision such as :/text would swallow the suffix.
        name = _git(folder, "rev-parse", "--verify", "--quiet", revision).decode().strip()
        return _git(folder, "rev-parse", "--verify", "--quiet", name + "^{commit}").decode().strip()
    except UserError:
        return ""


def head(folder: str) -> str:
    """Return the commit that is checked out, or an empty string outside a repository."""
    return commit_of("HEAD", folder)


def top_level(folder: str) -> str:
    return os.path.realpath(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel").removesuffix(b"\n")))


def fetch_command(revision: str, top: str) -> str:
    """Return the command that brings a revision into a shallow clone, or an empty string for a full clone."""
    if _git(top, "rev-parse", "--is-shallow-repository").strip() != b"true":
        return ""
    name = re.split("[~^]", revision)[0]
    # A server sends a commit only by its full hash, and the parents of a known commit only with the history.
    if commit_of(name, top) or re.fullmatch("[0-9a-f]{7,39}", name):
        return "git fetch --unshallow"
    remotes = os.fsdecode(_git(top, "remote")).split()
    remote, _, branch = name.partition("/")
    if remote in remotes:
        refspec = f"{branch}:refs/remotes/{name}"
    else:
        remote = _default_remote(remotes)
        refspec = f"{name}:{name}"
        if re.fullmatch("[0-9a-f]{40,}", name):
            refspec = name
    if name == revision:
        return f"git fetch --depth=1 {remote} {refspec}"
    return f"git fetch --unshallow {remote} {refspec}"


def _default_remote(remotes: list[str]) -> str:
    if len(remotes) == 1:
        return remotes[0]
    return "origin"


def ignored(top: str) -> list[str]:
    """Return the files and folders of the work tree that git ignores."""
    names = _git_entries(top, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    return [name.rstrip("/") for name in names]


def export(commit: str, top: str, target: str, wanted: Callable[[str], bool]) -> None:
    """Write the wanted files of a commit under a folder. Unlike a checkout, this runs no filter or hook."""
    # Files that a sparse checkout omits would look deleted if only the commit had them.
    omitted = _omitted_by_sparse_checkout(top)
    blobs = []
    for entry in _git_entries(top, "ls-tree", "-r", commit):
        details, _, name = entry.partition("\t")
        mode, _, digest = details.split()
        path = os.path.normpath(os.path.join(target, name))
        if name in omitted or not is_inside(path, target):
            continue
        if mode == _SUBMODULE_MODE:
            _export_submodule(digest, os.path.join(top, name), path, wanted)
        elif mode == _LINK_MODE or wanted(path):
            blobs.append(_Blob(mode == _LINK_MODE, path, digest))
    # Links sort last, so that no file is written through one.
    blobs.sort()
    for blob, content in zip(blobs, _contents(top, [blob.digest for blob in blobs]), strict=True):
        if blob.is_link:
            _export_link(blob.path, os.fsdecode(content), top, target)
        else:
            _write(blob.path, content)


def _omitted_by_sparse_checkout(top: str) -> set[str]:
    skipped = (entry[2:] for entry in _git_entries(top, "ls-files", "-t") if entry.startswith("S"))
    return {name for name in skipped if not os.path.lexists(os.path.join(top, name))}


def _export_link(path: str, destination: str, top: str, target: str) -> None:
    """A link that leaves the repository must lead to the same place as it does from the work tree."""
    folder = os.path.dirname(path)
    if not is_inside(os.path.normpath(os.path.join(folder, destination)), target):
        destination = os.path.join(top, os.path.relpath(folder, target), destination)
    link(path, destination)


def _export_submodule(commit: str, folder: str, target: str, wanted: Callable[[str], bool]) -> None:
    """Skip a submodule that is not checked out. If it lacks the commit, as a shallow one may, use its current one."""
    if os.path.exists(os.path.join(folder, ".git")) and (found := commit_of(commit, folder) or head(folder)):
        export(found, folder, target, wanted)


def _contents(top: str, digests: list[str]) -> Iterator[bytes]:
    request = "".join(f"{digest}\n" for digest in digests).encode()
    # Buffer the output on disk, so that only one file at a time is in memory.
    with tempfile.TemporaryFile() as output:
        _git(top, "cat-file", "--batch", stdin=request, stdout=output.fileno())
        output.seek(0)
        for digest in digests:
            size = output.readline().split()[-1]
            if not size.isdigit():
                raise UserError(f"git does not have the object {digest}; fetch the base in full")
            yield output.read(int(size) + 1)[:-1]


def _prepare_new_path(path: str) -> bool:
    """Create the path's folder. Refuse a path that exists, or that passes through a link, perhaps to the work tree."""
    folder = os.path.dirname(path)
    if os.path.lexists(path) or os.path.realpath(folder) != folder:
        return False
    os.makedirs(folder, exist_ok=True)
    return True


def _write(path: str, content: bytes) -> None:
    if _prepare_new_path(path):
        with open(path, "xb") as file:
            file.write(content)


def link(path: str, destination: str) -> None:
    """Add a link to an exported tree, if the system allows links and the path is free."""
    with contextlib.suppress(OSError, ValueError):
        if _prepare_new_path(path):
            os.symlink(destination, path)
