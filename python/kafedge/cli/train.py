"""`kafedge train`."""

import click

from kafedge.cli.training import Outcome, trains
from kafedge.data import Fleet
from kafedge.progress import progress
from kafedge.rul import RulModel


@click.command()
@trains
def command(fleet: Fleet, model: RulModel) -> Outcome:
    """Train a remaining-life model on DATA: table files, or a name such as FD001."""
    with progress("Training", 1) as advance:
        return model.fit(fleet, advance=advance), {}
