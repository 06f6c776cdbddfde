"""A MkDocs hook that ends each command's page with what its `--help` prints."""

import click

import bridge.cli
import submod.cli

PAGES = {
    "dpm-command.md": ("dpm", bridge.cli.main),
    "submod-command.md": ("submod", submod.cli.main),
}


def sections(name, command, parent=None):
    context = click.Context(command, parent, info_name=name, terminal_width=88)
    yield f"### `{context.command_path}`\n\n```text\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for each in command.list_commands(context):
            yield from sections(each, command.get_command(context, each), context)


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri not in PAGES:
        return markdown
    return "\n\n".join([markdown, "## Commands and options", *sections(*PAGES[page.file.src_uri])])
