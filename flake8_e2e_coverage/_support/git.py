"""Running git. Nothing here changes the user's repository, fetches, or runs a hook or a filter."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from .errors import UserError
from .paths import is_inside
from .words import shorten

# git sets these for its hooks. With them, it would use the user's repository whichever folder it runs in.
HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
# A partial clone fetches what it lacks. An old git does not know the first of these, and is stopped by the second.
_NO_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=")
# Modes of the entries in an index.
_LINK_MODE = "120000"
_SUBMODULE_MODE = "160000"


def _git(folder: str, *arguments: str, stdin: bytes = b"") -> bytes:
    environment = {name: value for name, value in os.environ.items() if name not in HOOK_VARIABLES} | _NO_FETCH
    command = ["git", *_NO_HOOKS, *arguments]
    try:
        result = subprocess.run(command, cwd=folder, env=environment, input=stdin, capture_output=True)
    except OSError as error:
        raise UserError(f"git cannot be run: {error.strerror}") from None
    if result.returncode:
        complaint = " ".join(result.stderr.decode(errors="replace").split())
        raise UserError(f"git {arguments[0]} failed: {shorten(complaint, 300)}")
    return result.stdout


def _git_line(folder: str, *arguments: str) -> str:
    return os.fsdecode(_git(folder, *arguments).removesuffix(b"\n"))


def _git_entries(folder: str, command: str, *arguments: str) -> list[str]:
    return os.fsdecode(_git(folder, command, "-z", *arguments)).split("\0")[:-1]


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
    return os.path.realpath(_git_line(folder, "rev-parse", "--show-toplevel"))


def fetch_command(revision: str, top: str) -> str:
    """Return the command that brings a revision into a shallow clone, or an empty string for a full clone."""
    if _git(top, "rev-parse", "--is-shallow-repository").strip() != b"true":
        return ""
    name = re.split("[~^]", revision)[0]
    # A server sends a commit only by its full hash, and the parents of a known commit only with the history.
    if commit_of(name, top) or re.fullmatch("[0-9a-f]{7,39}", name):
        return "git fetch --unshallow"
    remotes = os.fsdecode(_git(top, "remote")).split()
    tracking = re.sub("^(refs/)?remotes/", "", name)
    if remote := max((each for each in remotes if tracking.startswith(f"{each}/")), key=len, default=""):
        refspec = f"{tracking.removeprefix(f'{remote}/')}:refs/remotes/{tracking}"
    else:
        remote = remotes[0] if len(remotes) == 1 else "origin"
        refspec = name if re.fullmatch("[0-9a-f]{40,}", name) else f"{name}:{name}"
    return shlex.join(["git", "fetch", "--depth=1" if name == revision else "--unshallow", remote, refspec])


def ignored(top: str) -> list[str]:
    """Return the files and folders of the work tree that git ignores."""
    names = _git_entries(top, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    return [name.rstrip("/") for name in names]


def check_out(commit: str, top: str, target: str, store: str = "") -> dict[str, str]:
    """Make a repository in the target that borrows the objects of the one at ``top``, and check the commit out there.

    ``store`` is where git keeps that repository, if it has no work tree any more. Return the folder of each submodule
    whose commit is not on this machine, with a command that brings it.
    """
    store = store or _store_of(top)
    _borrow_objects(commit, store, target)
    try:
        _git(target, "update-ref", "--no-deref", "HEAD", commit)
        _git(target, "read-tree", commit)
        absent = _not_checked_out(commit, top) if _is_checked_out(top) else set()
        entries = [entry for entry in _index(target) if entry[0] not in absent]
        names = b"".join(os.fsencode(name) + b"\0" for name, _, _ in entries)
        _git(target, "checkout-index", "--force", "-z", "--stdin", stdin=names)
    except UserError as error:
        if _lacks_files(commit, target):
            advice = f"in a partial clone, fetch the files with: git diff --shortstat {commit}"
        else:
            advice = "the base is written to the temporary folder, which TMPDIR chooses"
        raise UserError(f"{error}; {advice}") from None
    missing: dict[str, str] = {}
    for name, mode, digest in entries:
        path, original = (os.path.normpath(os.path.join(folder, name)) for folder in (target, top))
        if mode == _SUBMODULE_MODE:
            kept = _store_of(original) if _is_checked_out(original) else _store_of_removed(name, store, target)
            missing |= _check_out_submodule(digest, original, path, kept)
        elif mode == _LINK_MODE and os.path.islink(path):
            _mend_link(path, top, target)
    return missing


def _lacks_files(commit: str, top: str) -> bool:
    listed = _git(top, "rev-list", "--objects", "--no-walk", "--missing=print", commit)
    return any(line.startswith(b"?") for line in listed.split(b"\n"))


def _is_checked_out(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def _store_of(folder: str) -> str:
    return os.path.join(folder, _git_line(folder, "rev-parse", "--git-common-dir"))


def _borrow_objects(commit: str, store: str, target: str) -> None:
    """The new repository has no remote, so not even the user's code can make it fetch."""
    os.makedirs(target, exist_ok=True)
    _git(target, "init", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
    new = Path(target, ".git")
    (new / "objects/info/alternates").write_bytes(os.fsencode(os.path.join(store, "objects")))
    (new / "info").mkdir(exist_ok=True)
    (new / "info/attributes").write_text("* -filter")
    with contextlib.suppress(FileNotFoundError):
        shutil.copy(os.path.join(store, "shallow"), new)


def _index(top: str) -> list[tuple[str, str, str]]:
    """Return the name, mode and hash of each tracked file."""
    entries = []
    for entry in _git_entries(top, "ls-files", "--stage"):
        details, _, name = entry.partition("\t")
        mode, digest, _ = details.split()
        entries.append((name, mode, digest))
    return entries


def _not_checked_out(commit: str, top: str) -> set[str]:
    """Return what is tracked but not in the work tree, by its names in the commit. It would look deleted."""
    sparse = (entry[2:] for entry in _git_entries(top, "ls-files", "-t") if entry.startswith("S"))
    absent = {name for name in sparse if not os.path.lexists(os.path.join(top, name))}
    for name, mode, _ in _index(top):
        folder = os.path.join(top, name)
        if mode == _SUBMODULE_MODE and os.path.isdir(folder) and not _is_checked_out(folder):
            absent.add(name)
    if absent:
        renames = _git_entries(top, "diff-index", "--cached", "-M", "--diff-filter=R", "--name-status", commit)
        absent |= {old for old, new in zip(renames[1::3], renames[2::3], strict=True) if new in absent}
    return absent


def _store_of_removed(path: str, store: str, target: str) -> str:
    """git keeps a removed submodule's objects under its name, which is its path unless it was moved or named."""
    name = path
    with contextlib.suppress(UserError):
        for entry in _git_entries(target, "config", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$"):
            key, _, value = entry.partition("\n")
            if value == path:
                name = key.removeprefix("submodule.").removesuffix(".path")
    return os.path.join(store, "modules", name)


def _check_out_submodule(commit: str, top: str, target: str, store: str) -> dict[str, str]:
    _borrow_objects(commit, store, target)
    if commit_of(commit, target):
        return check_out(commit, top, target, store)
    if not _is_checked_out(top):
        return {target: f"git clone --bare ITS-URL {store}"}
    # Other code may import from it, and for that today's commit is better than nothing.
    return check_out(head(top), top, target) | {target: f"git -C {top} fetch origin {commit}"}


def _mend_link(path: str, top: str, target: str) -> None:
    """Make a link that leaves the checkout lead where it does from the work tree, but never into the work tree."""
    destination = os.path.normpath(os.path.join(os.path.dirname(path), os.readlink(path)))
    if is_inside(destination, target):
        return
    folder = os.path.join(top, os.path.relpath(os.path.dirname(path), target))
    destination = os.path.normpath(os.path.join(folder, os.readlink(path)))
    if is_inside(destination, top):
        destination = os.path.join(target, os.path.relpath(destination, top))
    os.unlink(path)
    link(path, destination)


def link(path: str, destination: str) -> None:
    """Add a link, if the system allows links. A path that passes through one may be in the work tree, and is left."""
    folder = os.path.dirname(path)
    if os.path.realpath(folder) == folder:
        with contextlib.suppress(OSError, ValueError):
            os.makedirs(folder, exist_ok=True)
            os.symlink(destination, path)
