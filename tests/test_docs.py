"""Every `python` and `sh` block of the manual runs, and every link in it leads somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bridge
import dpm
import submod

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NEURAL = re.compile(r"[dD]inov2|\.teach\(|dpm\.fit\(|detect_like|Counter\(|--box ")

# One interpreter for each page, so that its Python blocks share their names.
RUNNER = """
import subprocess
names = {{"__name__": "page"}}
for language, code in {blocks!r}:
    if language == "sh":
        subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)
    else:
        exec(code, names)
"""


@pytest.fixture(scope="module")
def readers_folder(data, tmp_path_factory):
    """The files that the manual's examples name."""
    folder, source = tmp_path_factory.mktemp("reader"), data / "VOC2007"
    people = dpm.load_dataset(source, "trainval").containing("person")
    paths = [image.path for image in people][:40]
    for name in ("photos", "VOC2007/JPEGImages", "VOC2007/Annotations", "VOC2007/ImageSets/Main"):
        (folder / name).mkdir(parents=True)
    for path in paths:
        for name in (f"JPEGImages/{path.name}", f"Annotations/{path.stem}.xml"):
            shutil.copyfile(source / name, folder / "VOC2007" / name)
    for split, chosen in (("trainval", paths[:32]), ("test", paths[32:])):
        listing = "".join(f"{path.stem}\n" for path in chosen)
        (folder / f"VOC2007/ImageSets/Main/{split}.txt").write_text(listing)
    for path in paths[:3]:
        shutil.copyfile(path, folder / "photos" / path.name)
    shutil.copyfile(paths[0], folder / "photo.jpg")
    shutil.copyfile(data / "models/release3/VOC2008/person_final.mat", folder / "person_final.mat")
    (folder / "san_francisco").mkdir()
    for path in (data / "coverage/san_francisco").iterdir():
        shutil.copyfile(path, folder / "san_francisco" / path.name)
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_blocks_of_a_page_run(page, readers_folder, tmp_path, request):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    if NEURAL.search(repr(blocks)):
        request.getfixturevalue("neural")
    shutil.copytree(readers_folder, tmp_path, dirs_exist_ok=True)
    script = RUNNER.format(blocks=blocks)
    path = f"{os.environ['PATH']}{os.pathsep}{Path(sys.executable).parent}"
    run = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-4000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("package", [submod, dpm, bridge], ids=lambda package: package.__name__)
def test_the_api_reference_lists_every_public_name(package):
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [
        name for name in package.__all__ if not re.search(rf"`(dpm\.)?{name}\b", reference)
    ] == []
