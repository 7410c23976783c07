"""For a unit's last answer the host skips the filter where it can. That must change no bit."""

import numpy as np
import pytest
from benchmarks import hazards
from polars.testing import assert_frame_equal

from kafedge import RulModel


@pytest.mark.parametrize("recipe", ["health", "trends"])
def test_it_is_the_last_of_all_answers(recipe, pumps, other_pumps):
    model, rng = RulModel(features=recipe).fit(pumps), np.random.default_rng(0)
    fleets = [fleet for *_, fleet in hazards.in_service(model, pumps, other_pumps, "vibration")]
    # Spent units are held by the ratchet. Repairs are noticed only after low answers.
    overdue, repaired = hazards.logged_on(pumps, 150), hazards.repaired(pumps, other_pumps)
    fleets += [pumps, overdue, hazards.shifted(repaired, "vibration", 3, 1, 200)]
    for fleet in (overdue, repaired) * 3:
        ends = fleet.age[fleet.last] * rng.uniform(0.4, 1, fleet.n_units)
        fleets.append(fleet.take_rows(fleet.age <= ends[fleet.unit_index]))
    statuses = set()
    for fleet in fleets:
        last = model.predict(fleet, within=10)
        every = model.predict(fleet, within=10, all_readings=True)
        assert_frame_equal(last, every[fleet.last], check_exact=True)
        statuses.update(last["status"])
    assert any("repaired" in status for status in statuses)
