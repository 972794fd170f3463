"""The `earwise` command."""

import io
import logging
import sys
import warnings

import typer

from earwise import __version__
from earwise.cli import cache, commands, devices, listen, timelines, train
from earwise.cli.console import StandardErrorHandler
from earwise.errors import EarwiseError
from earwise.parallel import processes_allowed

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    help=f"Earwise {__version__}: train small speech classifiers on your own data, and run them.",
)
app.command(epilog=train.recipe_list())(train.train)
app.command("eval")(commands.evaluate)
app.command()(commands.predict)
app.command()(timelines.label)
app.command()(listen.listen)
app.command()(timelines.align)
app.command()(devices.record)
app.command()(devices.microphones)
app.command()(commands.enroll)
app.command()(devices.serve)
app.command()(commands.inspect)
app.command()(commands.report)
app.command()(cache.cache)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a legacy code page to pipes.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    warnings.filterwarnings("ignore", "Detected pickle protocol")  # a damaged .pt, named anyway
    log = logging.getLogger("earwise")
    log.handlers = [StandardErrorHandler()]
    log.setLevel(logging.INFO)
    try:
        with processes_allowed():
            app(arguments, prog_name="earwise")
    except EarwiseError as error:
        log.error("Error: %s", error)
        sys.exit(1)
