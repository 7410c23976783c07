"""The `kafedge` command. Each subcommand is a module, imported only when it runs."""

import errno
import gc
import io
import os
import re
import signal
import sys
import threading
import warnings
from importlib import import_module
from types import ModuleType
from typing import Any

import click

from kafedge.cli.output import note, printable
from kafedge.errors import KafedgeError

COMMANDS = {
    "demo": "Train, export and replay in one go.",
    "train": "Train a remaining-life model on a fleet.",
    "tune": "Search a filter's settings, and save the best model.",
    "backtest": "Test the whole of training on your fleet, beside age alone.",
    "update": "Learn from newly failed units.",
    "adapt": "Learn to predict a column of a table, row by row.",
    "predict": "Predict each unit's remaining life, as CSV.",
    "evaluate": "Score a model against known lives.",
    "report": "Write a fleet's predictions as one web page.",
    "inspect": "Describe a model file.",
    "export": "Write a model for a microcontroller.",
    "convert": "Bring an old device model or state up to date.",
    "replay": "Run every reading through the firmware.",
    "reproduce": "Rerun the tables of the paper.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = _imported(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def main(self, *arguments: Any, **options: Any) -> Any:
        """Run with streams that take any text, and with SIGTERM as an exit that cleans up."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        if threading.current_thread() is not threading.main_thread():
            return super().main(*arguments, **options)
        before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            return super().main(*arguments, **options)
        finally:
            signal.signal(signal.SIGTERM, before)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command, with refusals and warnings as plain lines."""
        if sys.stdout is None:
            raise click.ClickException("stdout is closed, so results would be lost")
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # click ends quietly when a reader such as `head` has had enough
            _drop_unwritable_output()
            named = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(printable(named)) from None
        except KafedgeError as error:
            raise click.ClickException(printable(with_flags(str(error), ctx))) from None
        except MemoryError:
            raise click.ClickException("out of memory") from None
        except click.UsageError as error:
            error.ctx = None  # without the usage text, a refusal stays one line
            raise


def _imported(name: str) -> ModuleType:
    """What importing makes is never garbage, and to search it again and again takes 50 ms."""
    if name not in sys.modules and gc.isenabled():
        gc.disable()
        try:
            import_module(name)
        finally:
            gc.freeze()
            gc.enable()
    return import_module(name)


def _drop_unwritable_output() -> None:
    """Python would try again at exit, and add a traceback to the refusal."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def with_flags(message: str, ctx: click.Context | None = None) -> str:
    """The message with each Python argument in backticks spelled as this command's option."""
    root = (ctx or click.get_current_context()).find_root()
    command = root.command
    if isinstance(command, click.Group):
        command = command.get_command(root, root.invoked_subcommand or "") or command
    flags = {param.name: param.opts[-1] for param in command.params}

    def flag(argument: re.Match[str]) -> str:
        return flags.get(argument[1].replace("Columns.", "column_"), argument[0])

    return re.sub(r"`([\w.]+)`", flag, message)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    note(f"Warning: {with_flags(str(message))}")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kafedge")
def main() -> None:
    """Predict remaining life with kernel adaptive filters, and run it on a microcontroller.

    DATA is one or more tables (text, CSV, gzip, Parquet, xlsx), a folder of them, or a name from
    FD001 to FD004.
    """
