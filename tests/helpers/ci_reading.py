"""Reading CI files from a scratch folder, with each command as one short line."""

import shlex
import textwrap

from flake8_e2e_coverage._jobs.ci.files import default_files, read_jobs
from flake8_e2e_coverage._jobs.commands import PROJECT
from flake8_e2e_coverage._jobs.disk import Disk
from flake8_e2e_coverage._model.declarations import UNKNOWN
from flake8_e2e_coverage._source.files import Files
from flake8_e2e_coverage._source.shortcuts import ALL_SHORTCUTS

SUITE = dict.fromkeys(["tests/unit/test_a.py", "tests/unit/test_b.py", "tests/e2e/test_c.py"], "")


def read(root, files, texts=None, chosen=None, shortcuts=ALL_SHORTCUTS):
    for name, text in {**SUITE, **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
    disk = Disk(Files(str(root), shortcuts))
    return read_jobs(disk, chosen or default_files(disk), texts or {})


def brief(commands):
    """Give ``FOLDER: KIND WORDS``, without the usual folder and kind. ``%`` is UNKNOWN and ``@`` is the root."""
    lines = []
    for command in commands:
        folder = [] if command.folder == PROJECT else [command.folder + ":"]
        kind = [] if command.kind == "pytest" else [command.kind]
        words = [shlex.quote(word) if " " in word or not word else word for word in command.words]
        lines.append(" ".join(folder + kind + words).replace(PROJECT, "@").replace(UNKNOWN, "%"))
    return lines
