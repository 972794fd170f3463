"""The `earwise` command."""

import io
import logging
import sys
import warnings
from typing import Annotated

import typer

from earwise import __version__
from earwise.cli import cache, commands, devices, listen, timelines, train
from earwise.cli.console import StandardErrorHandler
from earwise.errors import EarwiseError
from earwise.parallel import processes_allowed

log = logging.getLogger("earwise")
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


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"Earwise {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a legacy code page to pipes.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    warnings.filterwarnings("ignore", "Detected pickle protocol")  # a damaged .pt, named anyway
    log.handlers = [StandardErrorHandler()]
    log.setLevel(logging.INFO)
    try:
        with processes_allowed():
            app(arguments, prog_name="earwise")
    except EarwiseError as error:
        _fail(str(error))
    except OSError as error:
        place = error.filename or "The output"
        _fail(f"{place}: {error.strerror or error}. Check the path and the free space.")
    except MemoryError:
        _fail("The memory is full. Close other programs, or give less data at once.")


def _fail(message: str) -> None:
    log.error("Error: %s", message)
    sys.exit(1)
