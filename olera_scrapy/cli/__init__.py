"""The `olera` command."""

import atexit
import gc
import os
import pkgutil
import sys
from importlib import import_module

import typer

from olera_scrapy.cli import commands
from olera_scrapy.cli.streams import guarded_streams
from olera_scrapy.errors import OleraError


def build_app() -> typer.Typer:
    # Plain help, because loading Rich alone would take a third of the time that `olera --help` may.
    app = typer.Typer(
        help="Harvest the catalogues behind search forms. Start with: olera demo",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for found in pkgutil.iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{found.name}")
        if isinstance(module.command, typer.Typer):
            app.add_typer(module.command, name=found.name)
        else:
            app.command(found.name.rstrip("_"))(module.command)
    app.callback()(lambda: None)
    return app


def main() -> None:
    # NumPy's idle threads would spin on every core, and our arrays are too small for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Python's default of 700 has the collector walk all of Scrapy and SQLAlchemy again and again.
    gc.set_threshold(50_000, 10, 10)
    atexit.register(gc.freeze)
    try:
        with guarded_streams():
            build_app()(prog_name="olera")
    except OleraError as error:
        with guarded_streams():
            print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
