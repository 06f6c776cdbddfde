"""Shrink a part of this project's own test suite to the quickest tests that run the same lines."""

import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import coverage
import networkx as nx

import submod

PROJECT, TESTS = Path(__file__).parents[2], "tests/submod/functions/test_graphs.py"

suite, seconds = nx.Graph(), Counter()
with TemporaryDirectory() as folder:
    settings, lines, times = (Path(folder, name) for name in ("settings", "lines", "times.xml"))
    settings.write_text("[run]\nsource = submod\ndynamic_context = test_function\n")
    record = [sys.executable, "-m", "coverage", "run", "--rcfile", settings, "--data-file", lines]
    subprocess.run(
        [*record, "-m", "pytest", "-q", TESTS, "--junitxml", times], cwd=PROJECT, check=True
    )

    for case in ElementTree.parse(times).iter("testcase"):
        name = case.get("name").split("[")[0]  # one context holds all of a test's parameters
        seconds[f"{case.get('classname')}.{name}"] += float(case.get("time"))
    suite.add_nodes_from(seconds)
    recorded = coverage.CoverageData(lines)
    recorded.read()
    for file in sorted(recorded.measured_files()):
        for line, contexts in recorded.contexts_by_lineno(file).items():
            suite.add_edges_from((test, (file, line)) for test in contexts if test in seconds)
    recorded.close()

lines_run = submod.SetCover.from_networkx(suite, candidates=list(seconds))
quick = submod.cover(lines_run, costs=seconds, time_limit=10)

print(f"{len(quick.items)} of {len(seconds)} tests run all {quick.value:.0f} lines")
print(f"they take {quick.cost:.2f} s instead of {seconds.total():.2f} s")
print(f"no such subset takes less than {quick.bound:.2f} s")
