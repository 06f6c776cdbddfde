"""`help()` is enough to use every public callable, and its examples run."""

import doctest
import inspect
import re
from importlib import import_module

import pytest

PACKAGES = ["submod", "dpm", "bridge", "dpm.boxes", "dpm.figures", "bridge.graphs"]
PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in map(import_module, PACKAGES)
    for name in package.__all__
}
CALLABLES = {
    name: thing
    for name, thing in PUBLIC.items()
    if inspect.isclass(thing) or inspect.isroutine(thing)
}
EXAMPLES = [
    example
    for name, thing in CALLABLES.items()
    for example in doctest.DocTestFinder().find(thing, name, globs={})
    if example.examples
]


def parameters(thing):
    try:
        found = inspect.signature(thing).parameters.values()
    except ValueError:
        return []
    names = [p.name for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return [name for name in names if not name.startswith("_")]


@pytest.mark.parametrize("name", CALLABLES)
def test_a_docstring_names_every_parameter(name):
    thing = CALLABLES[name]
    assert thing.__doc__
    assert [p for p in parameters(thing) if not re.search(rf"\b{p}\b", thing.__doc__)] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_runs(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # An example may use the three packages, and the public names of its own.
    home = max((name for name in PACKAGES if example.name.startswith(f"{name}.")), key=len)
    example.globs |= {name: import_module(name) for name in ("submod", "dpm", "bridge")}
    example.globs |= {n.removeprefix(f"{home}."): thing for n, thing in PUBLIC.items()}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(example).failed
