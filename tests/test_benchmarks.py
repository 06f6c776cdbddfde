"""The benchmark command keeps what it has measured, whatever becomes of other sections."""

import pytest

from benchmarks import __main__ as command

pytestmark = pytest.mark.posix

BODIES = {
    "broken": "print('half a table'); raise ValueError",
    "endless": "import time; time.sleep(3600)",
    "known": "print('\\nnew table')",
    "unlisted": "print('\\nfirst table')",
}
MANUAL = "# Manual\n\n## Old (`known`)\n\nold table\n\n## Kept (`broken`)\n\nkept table\n"


@pytest.fixture
def pages(tmp_path, monkeypatch):
    (folder := tmp_path / "benchmarks/speed").mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    for name, body in BODIES.items():
        (folder / f"{name}.py").write_text(f'"""Title.\n\nMethod.\n"""\ndef main(data): {body}')
    pages = tmp_path / "manual.md", tmp_path / "others.md"
    pages[0].write_text(MANUAL)
    pages[1].write_text("# Others\n")
    monkeypatch.setattr(command, "ROOT", tmp_path)
    monkeypatch.setattr(command, "PAGES", pages)
    monkeypatch.setattr(command, "SECTIONS", {name: folder / f"{name}.py" for name in BODIES})
    return pages


def test_only_sections_that_end_well_are_published(pages, tmp_path):
    left = command.main(["broken", "known", "unlisted", "--publish", "--data", str(tmp_path)])
    assert left == "These sections are left to run: broken"
    assert pages[0].read_text() == MANUAL.replace(
        "## Old (`known`)\n\nold table", "## Title (`known`)\n\nMethod.\n\nnew table"
    )
    assert pages[1].read_text() == "# Others\n\n## Title (`unlisted`)\n\nMethod.\n\nfirst table\n"


def test_the_manuals_sections_come_first_and_one_that_hangs_is_stopped(pages, tmp_path):
    assert command.in_the_pages_order() == ["known", "broken", "endless", "unlisted"]
    left = command.main(["endless", "--limit", "0.1", "--data", str(tmp_path)])
    assert left == "These sections are left to run: endless"
