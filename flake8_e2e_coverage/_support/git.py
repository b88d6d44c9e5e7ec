"""Asking git. Nothing here touches the work tree or the index."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator

from .errors import UserError
from .paths import is_inside

# git sets these for its hooks. With them, it takes whichever folder it runs in for the top of the work tree.
_OF_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_LINK, _SUBMODULE = b"120000", b"160000"


def _git(folder: str, *arguments: str, stdin: bytes = b"", stdout: int = subprocess.PIPE) -> bytes:
    environment = {name: value for name, value in os.environ.items() if name not in _OF_HOOKS}
    try:
        result = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, input=stdin, stdout=stdout, stderr=subprocess.PIPE
        )
    except OSError as error:
        raise UserError(f"git cannot be run: {error.strerror}") from None
    if result.returncode:
        raise UserError(f"git {arguments[0]} failed: {' '.join(result.stderr.decode(errors='replace').split())}")
    return result.stdout


def _names(folder: str, *arguments: str) -> list[str]:
    return os.fsdecode(_git(folder, *arguments, "-z")).split("\0")[:-1]


def commit_of(revision: str, folder: str) -> str:
    """Return the commit that a revision names, or nothing."""
    # No revision starts with a dash, which git would take for an option, and ^A is a range.
    if revision.startswith(("-", "^")):
        return ""
    try:
        # In two steps, since a revision such as :/text would swallow the suffix.
        name = _git(folder, "rev-parse", "--verify", "--quiet", revision).decode().strip()
        return _git(folder, "rev-parse", "--verify", "--quiet", name + "^{commit}").decode().strip()
    except UserError:
        return ""


def head(folder: str) -> str:
    """Return the commit that is checked out, or nothing outside a repository."""
    return commit_of("HEAD", folder)


def top_level(folder: str) -> str:
    return os.path.realpath(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel").removesuffix(b"\n")))


def fetch_command(revision: str, top: str) -> str:
    """Return the command that brings a revision into a shallow clone, or nothing for a whole one."""
    if _git(top, "rev-parse", "--is-shallow-repository").strip() != b"true":
        return ""
    name = re.split("[~^]", revision)[0]
    # A server hands out a commit by its full hash only.
    if commit_of(name, top) or re.fullmatch("[0-9a-f]{7,39}", name):
        return "git fetch --unshallow"
    remotes = os.fsdecode(_git(top, "remote")).split()
    remote, _, branch = name.partition("/")
    if remote in remotes:
        wanted = f"{branch}:refs/remotes/{name}"
    else:
        remote = remotes[0] if len(remotes) == 1 else "origin"
        wanted = name if re.fullmatch("[0-9a-f]{40,}", name) else f"{name}:{name}"
    return f"git fetch {'--depth=1' if name == revision else '--unshallow'} {remote} {wanted}"


def ignored(top: str) -> list[str]:
    """Return the files and folders of the work tree that git ignores."""
    names = _names(top, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    return [name.rstrip("/") for name in names]


def export(commit: str, top: str, target: str, wanted: Callable[[str], bool]) -> None:
    """Write the wanted files of a commit under a folder. Unlike a checkout, this runs no filter or hook."""
    # What a sparse checkout leaves out today was not removed.
    flagged = (entry[2:] for entry in _names(top, "ls-files", "-t") if entry.startswith("S"))
    sparse = {name for name in flagged if not os.path.lexists(os.path.join(top, name))}
    blobs = []
    for entry in _names(top, "ls-tree", "-r", commit):
        details, _, name = entry.partition("\t")
        mode, _, digest = details.encode().split()
        path = os.path.normpath(os.path.join(target, name))
        if name in sparse or not is_inside(path, target):
            continue
        if mode == _SUBMODULE:
            _export_submodule(digest.decode(), os.path.join(top, name), path, wanted)
        elif mode == _LINK or wanted(path):
            blobs.append((mode == _LINK, path, digest))
    # Links come last, so that no file is written through one.
    blobs.sort()
    for (is_link, path, _), content in zip(blobs, _contents(top, [blob[2] for blob in blobs]), strict=True):
        if not is_link:
            _write(path, content)
            continue
        destination = os.fsdecode(content)
        if not is_inside(os.path.normpath(os.path.join(os.path.dirname(path), destination)), target):
            destination = os.path.join(top, os.path.relpath(os.path.dirname(path), target), destination)
        link(path, destination)


def _export_submodule(commit: str, folder: str, target: str, wanted: Callable[[str], bool]) -> None:
    """One that is not checked out has no tests on either side. In a shallow one, today's commit stands in."""
    if os.path.exists(os.path.join(folder, ".git")) and (found := commit_of(commit, folder) or head(folder)):
        export(found, folder, target, wanted)


def _contents(top: str, digests: list[bytes]) -> Iterator[bytes]:
    # The output waits on disk, so that memory holds one file at a time.
    with tempfile.TemporaryFile() as output:
        _git(top, "cat-file", "--batch", stdin=b"".join(digest + b"\n" for digest in digests), stdout=output.fileno())
        output.seek(0)
        for digest in digests:
            size = output.readline().split()[-1]
            if not size.isdigit():
                raise UserError(f"git does not have the object {digest.decode()}; fetch the base in full")
            yield output.read(int(size) + 1)[:-1]


def _has_room(path: str) -> bool:
    """Make the folder for a new file, unless the way there leads through a link, and so perhaps to today's files."""
    folder = os.path.dirname(path)
    if os.path.lexists(path) or os.path.realpath(folder) != folder:
        return False
    os.makedirs(folder, exist_ok=True)
    return True


def _write(path: str, content: bytes) -> None:
    if _has_room(path):
        with open(path, "xb") as file:
            file.write(content)


def link(path: str, destination: str) -> None:
    """Add a link to an exported tree, where the system allows one and nothing is in the way."""
    with contextlib.suppress(OSError, ValueError):
        if _has_room(path):
            os.symlink(destination, path)
