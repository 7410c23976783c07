"""`kafedge demo`."""

from collections.abc import Sequence

import click
import numpy as np

from kafedge.cli import options
from kafedge.cli.inputs import as_failed
from kafedge.cli.output import note
from kafedge.cli.replay import show_replay
from kafedge.data import Columns, Fleet, read_fleet, simulate_fleet, simulate_test_fleet
from kafedge.data.datasets import cmapss
from kafedge.edge import export
from kafedge.errors import DataError
from kafedge.progress import progress
from kafedge.rul import RulModel


@click.command()
@click.argument("data", nargs=-1)
@options.all_failed_option
@options.column_options
@options.threads_option
@options.json_option
def command(data: tuple[str, ...], all_failed: bool, columns: Columns, as_json: bool) -> None:
    """Train a model, export it, and run it in Cortex-M4F firmware on units it has not seen.

    Without DATA it uses a simulated fleet of pumps, and needs no network. A name such as FD001
    brings its own test units; of your own tables, every fifth unit is held out. It writes no files.
    """
    if not data:
        note("No DATA given: this fleet of pumps is simulated, and so are the figures.")
    training, test = _fleets(data, columns)
    with progress(f"Training on {training.n_units} units", 1) as advance:
        model = RulModel(all_failed=all_failed).fit(training, advance=advance)
    exported = export(model)
    note(f"Exported a model of {len(exported.data):,} bytes")
    show_replay(exported.data, test, {"data": test.source, "simulated": not data}, as_json)


def _fleets(data: Sequence[str], columns: Columns) -> tuple[Fleet, Fleet]:
    """The units to train on, and others whose remaining life is known."""
    if not data:
        return simulate_fleet(regimes=3), simulate_test_fleet(regimes=3)
    fleet = read_fleet(data, columns=columns)
    if len(data) == 1 and cmapss.subset_named(data[0]):
        return fleet, read_fleet(data, like=fleet.columns, split="test")
    if fleet.n_units < 6:
        raise DataError(f"{fleet.source} has {fleet.n_units} units; the demo needs at least 6")
    held_out = np.arange(fleet.n_units) % 5 == 4
    test = fleet.take_units(held_out)
    says_nothing = fleet.life is None and fleet.failed is None
    return fleet.take_units(~held_out), as_failed(test) if says_nothing else test
