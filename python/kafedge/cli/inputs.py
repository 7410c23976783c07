"""Open the model and the data of a command that predicts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kafedge.columns import Columns
from kafedge.data import Fleet, read_fleet
from kafedge.rul import RulModel


def model_and_fleet(
    model_path: Path,
    data: Sequence[str],
    columns: Columns,
    truth: Path | None = None,
    all_failed: bool = False,
) -> tuple[RulModel, Fleet]:
    model = RulModel.load(model_path)
    fleet = read_fleet(data, columns=columns, like=model.columns, truth=truth, split="test")
    return model, as_failed(fleet) if all_failed else fleet


def as_failed(fleet: Fleet) -> Fleet:
    if fleet.truth is not None or fleet.failed is not None:
        raise ValueError(f"{fleet.source} says how its units fared; leave out --all-failed")
    return replace(fleet, failed=np.ones(fleet.n_units, bool))
