"""`kafedge export`."""

from pathlib import Path
from typing import Any

import click

from kafedge.cli.inputs import protect_inputs
from kafedge.cli.options import json_option, model_argument, output_option, size
from kafedge.cli.output import note, show
from kafedge.edge.exporter import PRECISIONS, RECORD_ROWS, export
from kafedge.loading import load

_DEFAULT_OUTPUTS = {"edge": Path("model.bin"), "c": Path("model.h"), "kit": Path("kafedge-kit")}


@click.command()
@model_argument
@output_option(None, "The file to write, or the kit's folder: model.bin, model.h or kafedge-kit.")
@click.option(
    "--target",
    type=click.Choice(list(_DEFAULT_OUTPUTS), case_sensitive=False),
    help="A binary file, the same bytes as a C header, or a folder with that header, the runtime "
    "and a CMakeLists.txt. By default, C if the output ends in .h.",
)
@click.option(
    "--precision",
    type=click.Choice(PRECISIONS, case_sensitive=False),
    help="Of the centres. The default costs under 0.1 cycle.",
)
@click.option("--learn", is_flag=True, help="Keep what the device needs to go on learning.")
@click.option(
    "--record",
    default=RECORD_ROWS,
    show_default=True,
    metavar="N",
    help="With --learn, the readings of a unit that the device keeps until its failure.",
)
@click.option(
    "--flash",
    type=size,
    metavar="BYTES",
    help="Refuse if the model and the firmware's code take more flash (K is 1,024).",
)
@click.option(
    "--ram", type=size, metavar="BYTES", help="Refuse if its memory and the stack take more RAM."
)
@click.option("--name", default="kafedge_model", show_default=True, help="Of the C array.")
@json_option
def command(
    model_path: Path, output: Path | None, target: str | None, name: str, as_json: bool, **how: Any
) -> None:
    """Write a trained model or a saved filter in the form that a microcontroller runs."""
    target = target or ("c" if output and output.suffix == ".h" else "edge")
    output = output or _DEFAULT_OUTPUTS[target]
    if target != "kit":  # A kit overwrites nothing but an earlier kit.
        protect_inputs([output], model_path)
    exported = export(load(model_path), **how)
    if target == "kit":
        exported.save_kit(output, name)
    elif target == "c":
        exported.save_c_header(output, name)
    else:
        exported.save(output)
    show(exported.summary(), as_json)
    note(f"Saved {output}. flash_bytes and ram_bytes include the supplied firmware and its stack.")
