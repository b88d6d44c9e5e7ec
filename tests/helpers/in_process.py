"""Running the command without starting a process, where one would add only time."""

import contextlib
import io
import os
import subprocess

from support import Run

from flake8_e2e_coverage._cli.main import main


def command(project, *arguments, cwd="."):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n") for _ in range(2))
    folder = os.getcwd()
    os.chdir(project.root / cwd)
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = main(list(map(str, arguments)))
    except SystemExit as stop:
        status = stop.code
    finally:
        os.chdir(folder)
    texts = (stream.detach().getvalue().decode() for stream in (out, err))
    return Run(subprocess.CompletedProcess(arguments, status, *texts))


def check(project, *arguments, cwd="."):
    return command(project, "check", *arguments, cwd=cwd)
