"""The pages that list the proofs stay in step with the code and the tests."""

import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

HERE = Path(__file__).resolve()
DOCS = HERE.parents[2] / "docs"
PAGE = "".join((DOCS / name).read_text(encoding="utf-8") for name in ("thesis.md", "proofs.md"))
CITED_TESTS = set(re.findall(r"`(test_\w+)`", PAGE))
STATEMENTS = {
    "definition": ["2_1", "2_2", "2_3", "2_4"],
    "lemma": ["4_4", "4_5", "4_7"],
    "theorem": ["4_1", "4_2", "4_6", "4_8", "4_12", "4_13", "5_1"],
    "corollary": ["4_3", "4_9", "4_10", "5_2", "5_3"],
    "proposition": ["4_11", "5_4"],
}


def names_of_tests(folder):
    sources = (path.read_text(encoding="utf-8") for path in folder.rglob("*.py") if path != HERE)
    return {name for source in sources for name in re.findall(r"^def (test_\w+)", source, re.M)}


def test_cited_code_exists():
    names = re.findall(r"`((?:submod|dpm|bridge)\.[\w.]+)`", PAGE)
    assert len([resolve_name(name) for name in names]) > 40


def test_cited_tests_exist():
    assert not CITED_TESTS - names_of_tests(HERE.parents[1])


def test_every_proof_is_cited():
    assert not names_of_tests(HERE.parent) - CITED_TESTS


@pytest.mark.parametrize("kind", STATEMENTS)
def test_every_numbered_statement_has_a_test(kind):
    found = re.findall(rf"\btest_{kind}_(\d+_\d+)", " ".join(CITED_TESTS))
    assert set(found) == set(STATEMENTS[kind])
