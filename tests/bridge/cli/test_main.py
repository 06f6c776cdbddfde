import subprocess
import sys

import pytest

from bridge.cli import main
from tests.bridge.cli.rings import run


@pytest.mark.parametrize("subcommand", [[], *([name] for name in main.list_commands(None))])
def test_help_has_examples(subcommand):
    result = run(*subcommand, "--help")
    assert result.exit_code == 0
    assert f"dpm {' '.join(subcommand)}" in result.stdout


def test_version(monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", {"submod-dpm": "1.2.3"}.get)
    assert run("--version").stdout.endswith("version 1.2.3\n")


def test_starting_detect_imports_no_heavy_library():
    heavy = "{'scipy', 'sklearn', 'networkx', 'matplotlib', 'distributed', 'yaml', 'tqdm'}"
    code = f"import sys, bridge.cli.detect; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
