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


@pytest.mark.parametrize("name", main.list_commands(None))
def test_no_repeated_option_is_dropped(name):
    options = [each for each in main.get_command(None, name).params if each.opts[0][0] == "-"]
    for option in options:
        if not (option.multiple or option.is_flag):
            flag, more = option.opts[0], ["1"] * (option.nargs - 1)
            result = run(name, flag, "1", *more, f"{flag}=2", *more)
            assert result.exit_code == 2
            assert f"{flag} takes one value" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--min-size", 9, "--max-size", 5], "--min-size (9.0) is greater than --max-size (5.0)"),
        (["--min-confidence", "nan"], "Error: --min-confidence must be"),
        (["--workers", 1, "--scheduler", "x"], "give --workers or --scheduler, not both"),
        ([], "Error: min_size: No such file"),
    ],
)
def test_errors_name_flags_and_leave_file_names_alone(options, message):
    assert message in run("detect", "min_size", *options).stderr
