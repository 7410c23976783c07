"""`kafedge convert`."""

from pathlib import Path

import click

from kafedge.cli.inputs import protect_inputs
from kafedge.cli.options import FILE_PATH
from kafedge.cli.output import note
from kafedge.edge.conversion import convert


@click.command()
@click.argument("source", metavar="FILE", type=FILE_PATH)
@click.option(
    "-o", "--output", type=FILE_PATH, required=True, metavar="FILE", help="The file to write."
)
@click.option(
    "--model", type=FILE_PATH, metavar="FILE", help="For a state: the old model that saved it."
)
def command(source: Path, output: Path, model: Path | None) -> None:
    """Bring an earlier release's model.bin, C header or device state up to date, for new firmware.

    Nothing is retrained, and the answers stay. The other commands open old files as they are.
    """
    protect_inputs([output], source, model)
    convert(source, output, model=model)
    note(f"Saved {output}")
