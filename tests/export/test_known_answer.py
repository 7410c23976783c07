"""A device model's known-answer test notices a change in any stage."""

import numpy as np
import polars as pl
import pytest

from kafedge import RulModel, _native, export, format, simulate_fleet


@pytest.fixture(scope="module", params=["health", "trends"])
def model(request):
    table = simulate_fleet(50, regimes=3 if request.param == "health" else 1).to_frame()
    table = table.with_columns(make=pl.format("m{}", pl.col("unit") % 3))
    return RulModel(features=request.param).fit(table)


def notices(sections):
    try:
        _native.EdgeModel(format.pack("edge", sections))
    except ValueError:
        return True
    return False


def test_a_missing_stage(model):
    sections = format.read(bytes(export(model)))
    assert not notices(sections)
    unseen = [
        tag for tag in sections if not notices({t: s for t, s in sections.items() if t != tag})
    ]
    assert set(unseen) <= {"META"}


def test_a_table_of_zeros(model):
    sections, pipeline = format.read(bytes(export(model))), model._trained.pipeline
    unseen = []
    for stage, fields in pipeline.stages.items():
        for name, values in fields.items():
            if np.size(values) > 1 and np.any(values):
                zeroed = {stage: {**fields, name: np.zeros_like(values)}}
                if not notices(sections | format.device_model.stage_sections(zeroed)):
                    unseen.append(f"{stage}.{name}")
    # The second opinion borrows the model's probabilities.
    assert unseen == ["fallback_distribution.probabilities"]
