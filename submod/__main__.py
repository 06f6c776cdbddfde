"""``python -m submod`` is the ``submod`` command."""

from submod.cli import main

if __name__ == "__main__":
    main(prog_name="submod")
