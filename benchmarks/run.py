"""Measure the product's speed, each figure as a ratio to a peer in the same run."""

import argparse
import compileall
import contextlib
import itertools
import os
import platform
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

import growth
import suites
from lsp_client import Editor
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
ITERPARSE = """
import pathlib, xml.etree.ElementTree as tree
for path in pathlib.Path("reports").iterdir():
    for _, element in tree.iterparse(path):
        element.clear()
"""


def report(what, ours, theirs, unit="s"):
    print(f"{what:<64} {ours:8.3f} / {theirs:8.3f} {unit:<3} = {ours / theirs:6.2f}", flush=True)


def compare(what, ours, theirs):
    our_cost, their_cost = side_by_side(ours, theirs)
    report(what, our_cost.cpu, their_cost.cpu)


def cold(arguments, root):
    return Job(["e2e-coverage", *arguments, "--no-cache"], root)


def warm(arguments, root):
    time.sleep(2)  # the cache trusts a file's times only once they are this old
    job = Job(["e2e-coverage", *arguments], root)
    measure(job)
    return job


def with_empty_cache(job):
    """Each run pays for filling it."""
    script = 'E2E_COVERAGE_CACHE_DIR="$E2E_COVERAGE_CACHE_DIR/$$" exec "$@"'
    return job._replace(command=["sh", "-c", script, "sh", *job.command])


def edits_of(path):
    """Yield a file's content with another line at its end each time."""
    content = path.read_bytes()
    return (content + b"\nEDIT = %d\n" % number for number in itertools.count())


@contextlib.contextmanager
def after_an_edit(job, path):
    content, edits = path.read_bytes(), edits_of(path)

    def edit():
        # The peer may be reading it.
        path.with_suffix(".edited").write_bytes(next(edits))
        path.with_suffix(".edited").replace(path)

    try:
        yield job._replace(prepare=edit)
    finally:
        path.write_bytes(content)


def flake8_jobs(options, *arguments):
    start = [sys.executable, "-c", FLAKE8]
    ours = Job([*start, "with", "--select=COV", *options.flake8, *arguments], options.root)
    return ours, Job([*start, "without", "--select=COV", *arguments], options.root)


def editor(options):
    for file in options.file:
        jobs = flake8_jobs(options, f"--stdin-display-name={file}", "-")
        ours, theirs = (job._replace(prepare=edits_of(options.root / file).__next__) for job in jobs)
        measure(ours)
        compare(f"{Path(file).name[:40]} / plain flake8", ours, theirs)
        compare("  with an empty cache", with_empty_cache(ours), theirs)


def server(options):
    for file in options.file:
        path = (options.root / file).absolute()
        _, theirs = flake8_jobs(options, f"--stdin-display-name={file}", "-")
        with configured(options), Editor(options.root) as editor:
            edits = edits_of(path)
            first = editor.cpu_of(path, next(edits))
            ours, plain = [], []
            for _ in range(5):
                ours += [editor.cpu_of(path, next(edits)) for _ in range(10)]
                plain.append(measure(theirs._replace(prepare=edits.__next__)).cpu)
        report(f"an edit in the server, {path.name[:28]} / plain flake8", mean(ours), mean(plain))
        report("  its first lint", first, mean(plain))


@contextlib.contextmanager
def configured(options):
    """The server takes no options, so write them where flake8 looks first."""
    path = options.root / "setup.cfg"
    before = path.read_bytes() if path.exists() else None
    if options.flake8:
        path.write_text("\n".join(["[flake8]", *(flag.removeprefix("--") for flag in options.flake8)]))
    try:
        yield
    finally:
        path.unlink(missing_ok=True) if before is None else path.write_bytes(before)


def package(options):
    if not options.package:
        print("check with the package / without: not measured, since --package names none")
        return
    roots = options.scratch / "with", options.scratch / "without"
    for root in roots:
        shutil.copytree(options.root / options.tests, root / options.tests)
    shutil.copytree(options.root / options.package, roots[0] / options.package.name)
    compare("check with the package / without", *(cold(["check", *options.cli, options.tests], root) for root in roots))


def flake8(options):
    ours, theirs = flake8_jobs(options, "-j1", options.tests)
    ours = ours._replace(command=["env", "E2E_COVERAGE_NO_CACHE=1", *ours.command])
    compare("flake8 on a folder, no cache / plain flake8", ours, theirs)


def check(options):
    arguments = ["check", *options.cli]
    # A project's own settings may tell ruff to rewrite its files.
    ruff = Job(["ruff", "check", "--no-cache", "--select=PT", "--no-fix", "--no-fix-only", "."], options.root)
    compare("check, no cache / ruff", cold(arguments, options.root), ruff)
    compare("check, empty cache / ruff", with_empty_cache(Job(["e2e-coverage", *arguments], options.root)), ruff)
    with after_an_edit(warm(arguments, options.root), options.root / options.file[0]) as job:
        compare("check, after an edit to a test file / ruff", job, ruff)


def listing(options):
    arguments = [*growth.LIST, *options.cli, options.tests]
    parse = Job([sys.executable, "-c", PARSE, options.tests], options.root)
    compare("list, no cache / ast.parse", cold(arguments, options.root), parse)
    job = warm(arguments, options.root)
    if shutil.which(options.cito):
        compare("list, warm / cito collect", job, Job([options.cito, "collect", options.tests], options.root))
    else:
        print("list, warm / cito collect: not measured, since cito is not installed")
    if options.helper:
        with after_an_edit(job, options.root / options.helper) as edited:
            compare("list, after an edit to a helper / no cache", edited, cold(arguments, options.root))


def evidence(options):
    if not options.evidence:
        print("check with evidence / list without: not measured, since --evidence names no taxonomy")
        return
    ours = cold(["check", f"--taxonomy={options.evidence}", options.tests], options.root)
    plain = cold([*growth.LIST, *options.cli, options.tests], options.root)
    compare("check with evidence / list without", ours, plain)
    inferring = cold([*growth.LIST, f"--taxonomy={options.evidence}", options.tests], options.root)
    compare("list with evidence / without", inferring, plain)


def pytest(options):
    root = options.scratch / "pytest"
    suites.marked(root, 10_000, 20)
    without = Job([sys.executable, "-m", "pytest", "--collect-only", "-qq"], root)
    measure(without)  # it saves the bytecode
    compare("pytest --collect-only with / without", Job([*without.command, "--e2e-coverage"], root), without)


def tenfold(options):
    for write, size in growth.WAYS.items():
        jobs = []
        for count in 10 * size, size:
            root = options.scratch / f"{write.__name__}{count}"
            jobs.append(cold(write(root, count), root))
        large, small = side_by_side(*jobs)
        report(f"{write.__name__.replace('_', ' ')}, {10 * size:,} / {size:,}", large.cpu, small.cpu)
        report("  its memory", large.memory, small.memory, "MiB")


def star(options):
    jobs = []
    for form in "star", "named":
        root = options.scratch / form
        names = "*" if form == "star" else "mark{n}"
        test = f"from many import {names}\n@mark{{n}}\ndef test_it(): pass\n"
        files = {f"test_{n}": test.format(n=n) for n in range(100)}
        growth.write(root, "", many=growth.lines("mark{n} = " + growth.MARK, 1000), **files)
        jobs.append(cold(growth.LIST, root))
    compare("100 files that import from 1,000 marks, by a star / by name", *jobs)


def results(options):
    large, small = options.scratch / "reported", options.scratch / "reported less"
    suites.reported(large, 500)
    suites.reported(small, 50)
    arguments = [*growth.LIST, "--results=reports"]
    for state, job_of in ("no cache", cold), ("warm", warm):
        jobs = job_of(arguments, large), job_of(growth.LIST, large), Job([sys.executable, "-c", ITERPARSE], large)
        ours, without, bare = side_by_side(*jobs)
        report(f"what 100,000 cases add to list, {state} / iterparse", ours.cpu - without.cpu, bare.cpu)
    compare("list --results, 100,000 cases / 10,000", cold(arguments, large), cold(arguments, small))
    with open(small / "reports/loud.xml", "w") as file:
        file.write("<testsuite><testcase><system-out>")
        file.writelines("a line of output, &lt;captured&gt;\n" * 1000 for _ in range(15_000))
        file.write("</system-out></testcase></testsuite>")
    report("memory with a report of 500 MB / 200 MiB", measure(cold(arguments, small)).memory, 200, "MiB")


BENCHMARKS = {
    "editor": editor,
    "server": server,
    "package": package,
    "flake8": flake8,
    "check": check,
    "list": listing,
    "evidence": evidence,
    "pytest": pytest,
    "results": results,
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
    parser.add_argument("--file", nargs="+", help="test files of it to edit; the first is changed on disk and put back")
    parser.add_argument("--helper", help="a module of it that some tests import, likewise")
    parser.add_argument("--package", type=Path, help="the package that its tests import")
    parser.add_argument("--tests", default="tests", help="its folder of tests, for list and flake8")
    parser.add_argument("--cito", default="cito", help="where to find cito, the peer of a warm list")
    options = parser.parse_args()
    if options.root and {"editor", "server", "check"} & set(options.only) and not options.file:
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
            options.file, options.helper = [suites.mixed(options.root)], "engine/runner.py"
            options.evidence = "taxonomy_with_clues"
        for name in options.only:
            BENCHMARKS[name](options)


if __name__ == "__main__":
    main()
