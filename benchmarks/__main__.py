"""Time the library, section by section, and print Markdown. Use an idle Linux or macOS machine.

Each section runs in a process of its own and is published as it ends, so one that fails or hangs
loses no other. The last line names those that are left to run.
"""

import argparse
import ast
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.comparison import compare

ROOT = Path(__file__).resolve().parents[1]
SECTIONS = {path.stem: path for path in sorted(ROOT.glob("benchmarks/speed/[!_]*.py"))}

# A section is kept in the page that has its heading. A new one goes to the last.
PAGES = ROOT / "docs/benchmarks.md", ROOT / "benchmarks/README.md"

RUNNER = """
import importlib, pathlib, sys
importlib.import_module(f"benchmarks.speed.{sys.argv[1]}").main(pathlib.Path(sys.argv[2]))
"""


def heading(name):
    """The section's title and method. It is not imported, since its peers may be missing."""
    docstring = ast.get_docstring(ast.parse(SECTIONS[name].read_text("utf-8")))
    title, _, method = docstring.partition("\n\n")
    return f"## {title.removesuffix('.')} (`{name}`)\n\n{method}\n"


def in_the_pages_order():
    """The manual's sections come first, so that a run that is cut short has them."""
    text = "".join(page.read_text("utf-8") for page in PAGES)
    published = re.findall(r"^## .*\(`(\w+)`\)$", text, re.MULTILINE)
    return [name for name in dict.fromkeys([*published, *SECTIONS]) if name in SECTIONS]


def run(name, data, seconds):
    """Print a section as it comes. Returns its text, or None if it fails or outlasts `seconds`."""
    lines = [heading(name)]
    print(f"\n{lines[0]}", end="", flush=True)
    command = [sys.executable, "-u", "-c", RUNNER, name, data]
    options = {"cwd": ROOT, "stdout": subprocess.PIPE, "encoding": "utf-8", "process_group": 0}
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:

        def stop():
            """Its servers and peers go too, or they would slow the next section."""
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        (timer := threading.Timer(seconds, stop)).start()
        try:
            for line in process.stdout:
                print(line, end="", flush=True)
                lines.append(line)
            process.wait()
        finally:
            timer.cancel()
            stop()
    return None if process.returncode else "".join(lines)


def publish(name, section):
    old = re.compile(rf"^## [^\n]*\(`{name}`\)\n.*?(?=\n^## |\Z)", re.MULTILINE | re.DOTALL)
    for page in PAGES:
        text = page.read_text("utf-8")
        if old.search(text):
            page.write_text(old.sub(lambda _: section, text), "utf-8")
            return
    page.write_text(f"{text}\n{section}", "utf-8")


def main(arguments=None):
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", help=f"some of {', '.join(SECTIONS)}; by default all")
    add("--data", type=Path, default=ROOT.parent / "shared/data", help="the folder of outside data")
    add("--publish", action="store_true", help="put each section in its page, in place of the old")
    add("--limit", type=float, default=300, help="the seconds after which a section is stopped")
    add(
        "--against",
        type=Path,
        metavar="CHECKOUT",
        help="instead, compare the main workloads with another built checkout; the sections are "
        "then words in the workloads' names",
    )
    given = parser.parse_args(arguments)
    data = given.data.resolve()
    if not data.is_dir():
        parser.error(f"there is no folder {data}: give --data")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Installed programs have their bytecode.
    if given.against:
        return compare(ROOT, given.against.resolve(), data, given.sections)
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(unknown)}")

    left = given.sections or in_the_pages_order()
    with suppress(KeyboardInterrupt):
        for name in list(left):
            start = time.perf_counter()
            section = run(name, data, given.limit)
            if section is not None:
                left.remove(name)
                if given.publish:
                    publish(name, section)
            outcome = "took" if section else "FAILED after"
            print(f"[{name} {outcome} {time.perf_counter() - start:.0f} s]", file=sys.stderr)
    return f"These sections are left to run: {' '.join(left)}" if left else None


if __name__ == "__main__":
    sys.exit(main())
