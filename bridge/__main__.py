"""`python -m bridge` is the `dpm` command."""

from bridge.cli import main

main(prog_name="dpm")
