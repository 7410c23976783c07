"""The steps of training, from a fleet to a calibrated model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats, Indexes, Mask
from kafedge.data import Fleet
from kafedge.errors import TrainingError
from kafedge.rul import labels
from kafedge.rul.calibration import Calibration
from kafedge.rul.examples import Examples, augmented, observed
from kafedge.rul.fingerprints import fingerprints
from kafedge.rul.histories import Histories
from kafedge.rul.importance import importance
from kafedge.rul.lateness import fit_lateness
from kafedge.rul.learner import Learner
from kafedge.rul.sensing import fit_sensing
from kafedge.rul.settings import Settings
from kafedge.rul.sizing import choose_plan
from kafedge.rul.teaching import start, teach
from kafedge.rul.timescale import Timescale
from kafedge.rul.trained import Trained
from kafedge.runtime import Frontend

FEWEST_FAILED = 5
FOLDS = 4
_PROBES = 2000
_HELD_OUT_ROWS = 20_000


def train(
    fleet: Fleet, settings: Settings, calibrate: bool, advance: Callable[[float], None]
) -> Trained:
    """Without `calibrate`, which takes most of the time, intervals span the whole range."""
    rng = np.random.default_rng(settings.seed)
    names = list(fleet.names)
    histories = Histories.of(fleet, names)
    failed = int(histories.failed.sum())
    if failed < FEWEST_FAILED:
        raise TrainingError(
            f"training needs at least {FEWEST_FAILED} failed units, and has {failed}"
        )
    timescale = Timescale.of(histories, settings.cap, fleet.columns)
    cap, tracked = timescale.cap, settings.tracks_history

    settings = replace(settings, keep=tuple(fleet.find(settings.keep).values()))
    selection, life = fit_sensing(histories, names, list(fleet.conditions), timescale, settings)
    histories = histories.columns([names.index(name) for name in selection.inputs])
    metadata = {"inputs": selection.inputs, "columns": fleet.columns.to_json(), "cap": cap}
    frontend = Frontend(None, metadata, _test_rows(histories))
    plan = choose_plan(life, frontend, settings, failed)
    life = life.narrowed(plan.directions)
    offsets = None if tracked else life.scaling.means[0].tolist()
    histories = histories.less(offsets)
    if tracked and not timescale.knows_age:
        life = replace(life, lateness=fit_lateness(life.to_bytes(), histories, timescale, rng))
    tracker = (life if tracked else life.centred()).to_bytes()

    doubtful = 0
    if takes_all_as_failed(fleet) and not settings.all_failed:
        plain = observed(tracker, histories.sample(100_000), timescale)
        # With a stream of its own, so that skipping the check gives the same model.
        left = labels.life_at_ends(plain, timescale, tracked, np.random.default_rng(0))
        doubtful = labels.require_end_state(left, timescale, allowance=1)
    rows = examples_of(tracker, histories, timescale, settings, rng)
    rows = labels.estimate_running(rows, cap, tracked, rng)

    folds = deal(histories.failed, FOLDS)
    calibration = Calibration.of(rows[:0], np.zeros(0), cap, plan.knots)
    learner = start(rows, settings, plan, cap, rng)
    learned = teach(learner, rows, rng)
    advance(1 / (1 + FOLDS * calibrate))
    for fold in range(FOLDS * calibrate):
        held = folds[rows.unit] == fold
        others = rows[~held]
        rehearsal = start(others, settings, plan, cap, rng)
        teach(rehearsal, others, rng)
        calibration = calibration.merged(errors_of(rehearsal, rows[held], plan.knots, rng))
        advance(1 / (1 + FOLDS))

    intervals = calibration.intervals(cap, failed)
    life = replace(
        life,
        projections=learner.projections,
        intervals=intervals,
        gain=learner.gain,
        intercept=learner.intercept,
    )
    typical = rows.sample(_PROBES // 4, rng, rows.real & (rows.history == rows.unit))
    shares = importance(learner, life, typical).tolist()
    return Trained(
        columns=fleet.columns,
        selection=replace(selection, dropped={**fleet.dropped, **selection.dropped}),
        timescale=timescale,
        learner=learner,
        frontend=replace(frontend, life=life.to_bytes()),
        tracker=tracker,
        offsets=offsets,
        calibration=calibration,
        probes=learner.features(rows.sample(_PROBES, rng, rows.real)).astype(np.float32),
        learned=fingerprints(histories, fleet.time_to_last)[histories.failed],
        importance=dict(zip(selection.sensors, shares, strict=True)),
        figures={
            "units": fleet.n_units,
            "failed_units": failed,
            "doubtful_failures": doubtful,
            "readings": fleet.n_rows,
            "examples": learned,
            "regimes": len(life.scaling.regimes.centers),
            "regressed_out": [
                selection.conditions[at] for at in sorted(set().union(*life.scaling.terms))
            ],
            "health_directions": life.directions,
        },
    )


def deal(failed: Mask, folds: int) -> Indexes:
    """Each unit's fold. Failed units are dealt first, so that every fold has its share."""
    return np.argsort(np.argsort(~failed, kind="stable")) % folds


def takes_all_as_failed(fleet: Fleet) -> bool:
    return fleet.target is None and fleet.truth is None and fleet.failed is None


def examples_of(
    tracker: bytes,
    histories: Histories,
    timescale: Timescale,
    settings: Settings,
    rng: np.random.Generator,
) -> Examples:
    if settings.tracks_history:
        return augmented(tracker, histories, timescale, rng)
    return observed(tracker, histories, timescale)


def errors_of(
    learner: Learner, rows: Examples, knots: int, rng: np.random.Generator
) -> Calibration:
    """The errors of a learner on the failed units among `rows`, which it has not seen."""
    scored = rows.real & rows.exact
    whole = learner.settings.has_feedback
    rows = rows[scored] if whole else rows.sample(_HELD_OUT_ROWS, rng, scored)
    return Calibration.of(rows, learner.predict(rows), learner.cap, knots)


def _test_rows(histories: Histories) -> Floats:
    """The ends of the longest history, for a device's known-answer test."""
    longest = histories.lengths.argmax()
    rows = [histories.first[longest], histories.last[longest]]
    return arrays.filled(np.column_stack([histories.age[rows], histories.readings[rows]]))
