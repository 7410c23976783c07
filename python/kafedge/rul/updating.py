"""Learns from newly failed units, without the old data."""

from dataclasses import replace

import numpy as np

from kafedge import _native
from kafedge.data import Fleet
from kafedge.rul import labels
from kafedge.rul.examples import observed
from kafedge.rul.fingerprints import fingerprints
from kafedge.rul.histories import Histories
from kafedge.rul.life import with_intervals
from kafedge.rul.teaching import teach
from kafedge.rul.trained import Trained
from kafedge.rul.training import errors_of, examples_of, takes_all_as_failed

_BATCHES = 8


def update(model: Trained, fleet: Fleet, all_failed: bool) -> tuple[Trained, dict[str, int]]:
    """The updated model, and how many units were learned, already known and still running."""
    histories = Histories.of(fleet, model.selection.inputs).less(model.offsets)
    prints = fingerprints(histories, fleet.time_to_last)
    first_copies = np.unique(prints, return_index=True)[1]
    unseen = np.isin(np.arange(len(prints)), first_copies) & ~np.isin(prints, model.learned)
    new = np.flatnonzero(unseen & histories.failed)
    counts = {
        "learned": len(new),
        "already_known": int((~unseen & histories.failed).sum()),
        "still_running": int((~histories.failed).sum()),
    }
    if not len(new):
        return model, counts
    histories = replace(histories.take(new), unit=np.arange(len(new)))

    # A copy learns, so that a failure leaves the model as it was.
    filter_ = _native.Filter.from_bytes(model.learner.filter.to_bytes())
    learner, timescale = replace(model.learner, filter=filter_), model.timescale
    if takes_all_as_failed(fleet) and not all_failed:
        plain = observed(model.tracker, histories, timescale)
        labels.require_end_state(learner.predict(plain)[histories.last], timescale)

    rng = np.random.default_rng([learner.settings.seed, len(model.learned)])
    rows = examples_of(model.tracker, histories, timescale, learner.settings, rng)
    calibration, units, examples = model.calibration, len(model.learned), 0
    for batch in np.array_split(np.arange(len(new)), min(_BATCHES, len(new))):
        # Units are scored before they are learned. Older errors fade: a poorer model made them.
        part = rows[(rows.unit >= batch[0]) & (rows.unit <= batch[-1])]
        errors = errors_of(learner, part, calibration.knots, rng)
        calibration = calibration.merged(errors, units / (units + len(batch)))
        examples += teach(learner, part, rng)
        units += len(batch)

    life = with_intervals(model.frontend.life or b"", calibration.intervals(learner.cap, units))
    added = {"units": len(new), "failed_units": len(new), "readings": len(histories.age)}
    added["examples"] = examples
    updated = replace(
        model,
        learner=learner,
        frontend=replace(model.frontend, life=life),
        calibration=calibration,
        learned=np.append(model.learned, prints[new]),
        figures=model.figures | {name: model.figures[name] + n for name, n in added.items()},
    )
    return updated, counts
