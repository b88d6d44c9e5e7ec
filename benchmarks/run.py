"""Measure every speed target, each as a ratio to a peer in the same run."""

import argparse
import compileall
import os
import platform
import sys
import tempfile
from pathlib import Path

import suites
from timing import compare, measure, side_by_side

import flake8_e2e_coverage

# flake8 has no switch to turn a plugin off, so both sides start through this.
FLAKE8 = """
import sys
from flake8.main.cli import main
from flake8.plugins import finder
if sys.argv.pop(1) == "without":
    find = finder.find_plugins
    finder.find_plugins = lambda *a: [p for p in find(*a) if p.package != "flake8-e2e-coverage"]
sys.exit(main())
"""
PARSE = """
import ast, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.py"):
    if path.name.startswith("test_") or path.stem.endswith("_test"):
        ast.parse(path.read_bytes())
"""
COMMANDS = {
    "check": ["check"],
    "list": ["list", "--format=json"],
    "gaps": ["gaps", "--strength=2"],
    "diff": ["diff", "HEAD"],
    "report": ["report"],
}


def report(what, ours, theirs, target, unit="s"):
    verdict = "met" if ours / theirs <= target else "MISSED"
    print(
        f"{what:<52} {ours:8.3f} / {theirs:8.3f} {unit:<3} = {ours / theirs:6.3f}  target {target:<5} {verdict}",
        flush=True,
    )


def flake8(options, side, *arguments):
    return [sys.executable, "-c", FLAKE8, side, "--select=COV", *(options.flake8 if side == "with" else []), *arguments]


def plugin(options):
    def jobs(*arguments):
        return [(flake8(options, side, *arguments), options.root) for side in ("with", "without")]

    report("flake8 with / without the plugin, a tree", *side_by_side(*jobs("-j1", ".")), 1.05)
    ours, bare = compare(10 * options.runs, *jobs(options.file))
    report("flake8 with / without the plugin, one file", ours.cpu, bare.cpu, 1.3)


def check(options):
    peer = ["ruff", "check", "--no-cache", "--select", "PT", "."]
    ours, ruff = compare(
        5 * options.runs, (["e2e-coverage", "check", *options.cli], options.root), (peer, options.root)
    )
    report("check / ruff", ours.cpu, ruff.cpu, 0.8)
    slow = measure(flake8(options, "with", "."), options.root)
    print(f"check is {slow.cpu / ours.cpu:.0f} times faster than flake8 --select=COV ({slow.cpu:.1f} s)")


def listing(options):
    command = ["e2e-coverage", "list", *options.cli, options.tests]
    ours, bare = compare(
        options.runs, (command, options.root), ([sys.executable, "-c", PARSE, options.tests], options.root)
    )
    report("list / ast.parse", ours.cpu, bare.cpu, 1.5)
    two, one = compare(options.runs, (command, options.root, 2), (command, options.root, 1))
    report("list by the clock, two cores / one", two.clock, one.clock, 1)


def scale(options):
    for layout in "many files", "one file":
        roots = [options.scratch / f"{layout} {tests}" for tests in (50_000, 5_000)]
        for root, tests in zip(roots, (50_000, 5_000), strict=True):
            suites.marked(root, tests, 50 if layout == "many files" else tests)
        for name, arguments in COMMANDS.items():
            large, small = compare(options.runs, *((["e2e-coverage", *arguments], root) for root in roots))
            report(f"{name}, 50,000 / 5,000 tests in {layout}", large.cpu, small.cpu, 12)
            report("  its memory", large.memory / 1024, small.memory / 1024, 12, "MiB")


BENCHMARKS = {"plugin": plugin, "check": check, "list": listing, "scale": scale}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--root", type=Path, help="a project to measure on (default: a generated one)")
    parser.add_argument("--taxonomy", help="its taxonomy, if it configures none")
    parser.add_argument("--require", help="its require setting, likewise")
    parser.add_argument("--file", help="one marked file of it, for the plugin's second figure")
    parser.add_argument("--tests", default="tests", help="its folder of tests, for list")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if options.root and "plugin" in options.only and not options.file:
        parser.error("--root needs --file")
    settings = [f"{name}={value}" for name in ("taxonomy", "require") if (value := getattr(options, name))]
    options.flake8 = [f"--e2e-coverage-{setting}" for setting in settings]
    options.cli = [f"--{setting}" for setting in settings]
    compileall.compile_dir(Path(flake8_e2e_coverage.__file__).parent, quiet=1)
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        if not options.root:
            options.root = options.scratch / "mixed"
            options.file = suites.mixed(options.root)
        for name in options.only:
            BENCHMARKS[name](options)


if __name__ == "__main__":
    main()
