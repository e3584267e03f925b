"""Writes docs/cli.md from the commands' own help: `make docs`."""

import re
from inspect import cleandoc
from pathlib import Path

import typer.main

from olera_scrapy.cli import build_app

HEAD = """# The `olera` command

`make docs` writes this page from `olera COMMAND --help`. A command exits with 1 on an error that it explains,
and with 2 on wrong usage.
"""


def reference() -> str:
    lines = [HEAD]
    commands = dict(typer.main.get_command(build_app()).commands)
    for name, group in list(commands.items()):
        commands |= {f"{name} {action}": it for action, it in getattr(group, "commands", {}).items()}
    for name, command in sorted(commands.items()):
        heading = f"### {name}" if " " in name else f"## olera {name}"
        lines += [heading, "", cleandoc(command.help), "", "| Argument | Meaning |", "|---|---|"]
        context = typer.Context(command)
        for parameter in command.params:
            usage, meaning = parameter.get_help_record(context)
            usage = re.sub(r" <(str|path|list\[\w+\])>", "", usage)
            cells = (" ".join(cell.split()).replace("|", "\\|") for cell in (f"`{usage}`", meaning))
            lines.append(f"| {' | '.join(cells)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("cli.md").write_text(reference(), "utf-8")
