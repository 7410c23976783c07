"""What the commands that learn have in common."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from kafedge.cli import options, with_flags
from kafedge.cli.inputs import open_fleet, protect_inputs
from kafedge.cli.model_options import model_options
from kafedge.cli.output import note, show
from kafedge.data import Columns, Fleet
from kafedge.rul import RulModel

Outcome = tuple[RulModel, dict[str, Any]]
"""A trained model, and the figures to print after its summary."""


def trains(learn: Callable[..., Outcome]) -> Callable[..., None]:
    """Give `learn` the `fleet` and an untrained `model`; save and describe what it returns."""

    @options.data_argument
    @options.output_option("model.kaf")
    @model_options
    @options.truth_option
    @options.column_options
    @options.threads_option
    @options.json_option
    @wraps(learn)
    def command(
        data: tuple[str, ...],
        output: Path,
        truth: Path | None,
        columns: Columns,
        as_json: bool,
        **others: Any,
    ) -> None:
        protect_inputs([output], *data, truth)
        fleet = open_fleet(data, columns=columns, truth=truth, split="train")
        model, figures = learn(fleet, **others)
        describe_data(fleet)
        summary = _describe_model(model)
        model.save(output)
        show(summary | figures, as_json)
        note(f"Saved {output}")

    return command


def describe_data(fleet: Fleet) -> None:
    """Say how the table was understood, and where life comes from."""
    for line in fleet.notes:
        note(with_flags(line))
    if not fleet.states_outcomes:
        note("No target or failed column: every unit is taken as failed at its last reading.")
    elif fleet.columns.target:
        note(f"Life comes from column {fleet.columns.target!r}.")


def _describe_model(model: RulModel) -> dict[str, Any]:
    """The model's summary, after a warning for whatever in it needs one."""
    summary = model.summary()
    if summary["recipe"] == "age":
        note("The sensors say no more of remaining life than age does: the model uses age alone.")
    for name in summary["suspect"]:
        note(
            f"Warning: column {name!r} follows the remaining life very closely. "
            "If it was computed from it, leave it out with --ignore-columns."
        )
    if summary["doubtful_failures"] > max(0.1 * summary["units"], 2):
        note(
            f"Warning: {summary['doubtful_failures']} units do not look failed at their last "
            "reading. If they are still running, say so with --failed-column."
        )
    if summary["examples"] == model.filter.capacity:
        note(
            f"{model.filter.name} keeps every sample, so it learned an evenly spread subset of "
            f"{summary['examples']}. --set budget=N gives it room for more."
        )
    return summary
