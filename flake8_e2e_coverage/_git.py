"""Asking git. Nothing here touches the work tree or the index."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence

from ._errors import UserError
from ._files import is_inside
from ._words import quote

# What reading a project can need: code, settings, and the data files that a taxonomy might load.
_SUFFIXES = (".py", "BUILD", ".bazel", ".cfg", ".ini", ".toml", ".flake8", ".json", ".yaml", ".yml", ".txt", ".csv")


def _git(folder: str, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["git", *arguments], cwd=folder, input=stdin, capture_output=True, check=False)
    except OSError as error:
        raise UserError(f"cannot run git: {error.strerror}") from None


def _output(folder: str, *arguments: str, stdin: bytes = b"") -> bytes:
    result = _git(folder, *arguments, stdin=stdin)
    if result.returncode:
        raise UserError(f"git {arguments[0]} failed: {' '.join(result.stderr.decode(errors='replace').split())}")
    return result.stdout


def head(folder: str) -> str:
    """Return the commit that is checked out, or nothing outside a repository."""
    try:
        return _output(folder, "rev-parse", "--verify", "--quiet", "HEAD").decode().strip()
    except UserError:
        return ""


def top_level(folder: str) -> str:
    # Unlike --show-toplevel, this keeps the spelling of a path that goes through a symlink.
    return os.path.normpath(os.path.join(folder, _output(folder, "rev-parse", "--show-cdup").decode().strip()))


def commit_of(revision: str, folder: str) -> str:
    found = _git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}")
    if not found.returncode:
        return found.stdout.decode().strip()
    problem = f"{quote(revision)} is neither a snapshot file nor a revision of this repository"
    if _git(folder, "rev-parse", "--is-shallow-repository").stdout.strip() != b"true":
        raise UserError(problem)
    if "~" in revision or "^" in revision:
        command = "git fetch --unshallow"
    elif revision.startswith("origin/"):
        command = f"git fetch --depth=1 origin {revision.removeprefix('origin/')}:refs/remotes/{revision}"
    elif len(revision) >= 40:
        command = f"git fetch --depth=1 origin {revision}"
    else:
        command = f"git fetch --depth=1 origin {revision}:{revision}"
    raise UserError(f"{problem}, which is a shallow clone; fetch it with: {command}")


def export(commit: str, top: str, target: str, also: Sequence[str] = ()) -> None:
    """Write a commit's readable files into an empty folder. Unlike a checkout, this runs no filter or hook."""
    blobs = []
    links = []
    for entry in filter(None, _output(top, "ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0")):
        details, _, raw_name = entry.partition(b"\t")
        mode, kind, digest = details.split()
        name = os.fsdecode(raw_name)
        path = os.path.normpath(os.path.join(target, name))
        if not is_inside(path, target):
            continue
        if kind == b"commit":  # a submodule's past is not in this repository, so today's stands in
            links.append((path, os.path.join(top, name)))
        elif name.endswith(_SUFFIXES) or name in also or mode == b"120000":
            blobs.append((path, digest, mode == b"120000"))
    for start in range(0, len(blobs), 500):
        batch = blobs[start : start + 500]
        output = _output(top, "cat-file", "--batch", stdin=b"".join(digest + b"\n" for _, digest, _ in batch))
        position = 0
        for path, digest, is_link in batch:
            end = output.index(b"\n", position)
            if output.endswith(b" missing", position, end):
                raise UserError(f"git does not have the object {digest.decode()}; fetch the base in full")
            position = end + 2 + int(output[position:end].split()[2])
            content = output[end + 1 : position - 1]
            if is_link:
                links.append((path, os.fsdecode(content)))
                continue
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(content)
    # Links come last, so that no file is written through one.
    for path, destination in links:
        if os.path.realpath(os.path.dirname(path)) == os.path.dirname(path) and not os.path.lexists(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.symlink(destination, path)
