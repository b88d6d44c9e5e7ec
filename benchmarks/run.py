"""Measure every speed target, each as a ratio to a peer in the same run."""

import argparse
import compileall
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

import growth
import suites
from timing import Job, measure, side_by_side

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
for path in pathlib.Path(sys.argv[1]).rglob("test_*.py"):
    try:
        ast.parse(path.read_bytes())
    except SyntaxError:
        pass
"""


def report(what, ours, theirs, target, unit="s"):
    verdict = "met"
    if ours / theirs > target:
        verdict = "MISSED"
    figures = f"{ours:8.3f} / {theirs:8.3f} {unit:<3} = {ours / theirs:6.2f}"
    print(f"{what:<52} {figures}  target {target:<5} {verdict}", flush=True)


def compare(what, ours, theirs, target):
    our_cost, their_cost = side_by_side(ours, theirs)
    report(what, our_cost.cpu, their_cost.cpu, target)


def cold(arguments, root):
    """Each run starts with an empty cache, and pays for filling it."""
    script = 'E2E_COVERAGE_CACHE_DIR="$E2E_COVERAGE_CACHE_DIR/$$" exec e2e-coverage "$@"'
    return Job(["sh", "-c", script, "sh", *arguments], root)


def warm(arguments, root):
    job = Job(["e2e-coverage", *arguments], root)
    measure(job)
    return job


def flake8(options):
    def jobs(*arguments):
        start = [sys.executable, "-c", FLAKE8]
        ours = Job([*start, "with", "--select=COV", *options.flake8, *arguments], options.root)
        return ours, Job([*start, "without", "--select=COV", *arguments], options.root)

    compare("flake8 with / without the plugin, a tree", *jobs("-j1", options.tests), 1.08)
    compare("flake8 with / without the plugin, one file", *jobs(options.file), 1.3)


def check(options):
    arguments = ["check", *options.cli]
    ruff = Job(["ruff", "check", "--no-cache", "--select=PT", "."], options.root)
    compare("check, cold / ruff", cold(arguments, options.root), ruff, 0.8)
    compare("check, warm / ruff", warm(arguments, options.root), ruff, 0.4)


def listing(options):
    arguments = [*growth.LIST, *options.cli, options.tests]
    parse = Job([sys.executable, "-c", PARSE, options.tests], options.root)
    compare("list, cold / ast.parse", cold(arguments, options.root), parse, 3)
    cito = Job([options.cito, "collect", options.tests], options.root)
    if shutil.which(options.cito):
        compare("list, warm / cito collect", warm(arguments, options.root), cito, 1)
    else:
        print("list, warm / cito collect: not measured, since cito is not installed")


def evidence(options):
    if not options.evidence:
        print("check with evidence / list without: not measured, since --evidence names no taxonomy")
        return
    ours = cold(["check", f"--taxonomy={options.evidence}", options.tests], options.root)
    compare("check with evidence / list without", ours, cold(["list", *options.cli, options.tests], options.root), 3)


def pytest(options):
    root = options.scratch / "pytest"
    suites.marked(root, 10_000, 50)
    without = Job([sys.executable, "-m", "pytest", "--collect-only", "-q"], root)
    measure(without)  # it saves the bytecode
    compare("pytest --collect-only with / without", Job([*without.command, "--e2e-coverage"], root), without, 1.3)


def tenfold(options):
    for write, size in growth.WAYS.items():
        jobs = []
        for count in 10 * size, size:
            root = options.scratch / f"{write.__name__}{count}"
            jobs.append(cold(write(root, count), root))
        large, small = side_by_side(*jobs)
        report(f"{write.__name__.replace('_', ' ')}, {10 * size:,} / {size:,}", large.cpu, small.cpu, 12)
        report("  its memory", large.memory, small.memory, 12, "MiB")


def star(options):
    jobs = []
    for form, names in ("star", "*"), ("named", ", ".join(f"mark{n}" for n in range(1000))):
        root = options.scratch / form
        jobs.append(cold(growth.star_imported_marks(root, 1000, names), root))
    compare("1,000 marks, a star import / named imports", *jobs, 2)


BENCHMARKS = {
    "flake8": flake8,
    "check": check,
    "list": listing,
    "evidence": evidence,
    "pytest": pytest,
    "tenfold": tenfold,
    "star": star,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--root", type=Path, help="a project to measure on (default: a generated one)")
    parser.add_argument("--taxonomy", help="its taxonomy, if it configures none")
    parser.add_argument("--evidence", help="the same taxonomy with clues added")
    parser.add_argument("--require", help="its require setting, likewise")
    parser.add_argument("--file", help="one marked file of it, for flake8's second figure")
    parser.add_argument("--tests", default="tests", help="its folder of tests, for list and flake8")
    parser.add_argument("--cito", default="cito", help="where to find cito, the peer of a warm list")
    options = parser.parse_args()
    if options.root and "flake8" in options.only and not options.file:
        parser.error("--root needs --file")
    settings = [f"{name}={value}" for name in ("taxonomy", "require") if (value := getattr(options, name))]
    options.flake8 = [f"--e2e-coverage-{setting}" for setting in settings]
    options.cli = [f"--{setting}" for setting in settings]
    compileall.compile_dir(Path(flake8_e2e_coverage.__file__).parent, quiet=1)
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        os.environ["E2E_COVERAGE_CACHE_DIR"] = str(options.scratch / "cache")
        if not options.root:
            options.root = options.scratch / "mixed"
            options.file = suites.mixed(options.root)
            options.evidence = "taxonomy_with_clues"
        for name in options.only:
            BENCHMARKS[name](options)


if __name__ == "__main__":
    main()
