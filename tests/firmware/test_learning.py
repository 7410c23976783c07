from dataclasses import replace

import numpy as np
import pytest

import kafedge
from kafedge import _native
from kafedge.edge import export, replay
from kafedge.filters import FILTERS

DEFAULTS = _native.filter_defaults()
KEEPS_EVERY_SAMPLE = ("krls", "ex-krls")


def started(name, stream, **params):
    """A filter that has seen 5 rows. Most have a budget that the rest overrun."""
    if "budget" in DEFAULTS[name]:
        params["budget"] = 128 if name in KEEPS_EVERY_SAMPLE else 12
    x, y = stream
    return FILTERS[name](dtype="float32", **params).partial_fit(x[:5], y[:5])


@pytest.mark.parametrize("name", DEFAULTS)
def test_a_filter_learns_in_the_firmware_as_on_the_host(name, stream, replay_as_promised):
    x, y = (values[5:] for values in stream)
    filter_ = started(name, stream)
    exported = export(filter_, learn=True)
    result = replay_as_promised(exported, x, y)

    assert (result.figures["readings"], result.figures["mismatches"]) == (len(x), 0)
    assert not np.array_equal(result.predictions, replay(exported, x).predictions)
    # The estimator uses SIMD, which adds in another order.
    np.testing.assert_allclose(result.predictions[:20], filter_.adapt(x[:20], y[:20]), atol=2e-3)


@pytest.mark.parametrize("name", DEFAULTS)
def test_a_filter_predicts_in_the_firmware_as_on_the_host(name, stream, replay_as_promised):
    filter_, x = started(name, stream), stream[0][:8]
    result = replay_as_promised(export(filter_, precision="f32"), x)
    assert result.figures["mismatches"] == 0
    np.testing.assert_allclose(result.predictions, filter_.predict(x), atol=1e-3)


@pytest.mark.parametrize("kernel", ["polynomial", "linear"])
def test_the_other_kernels_learn_as_on_the_host(kernel, stream):
    exported = export(started("sw-krls", stream, kernel=kernel), learn=True)
    assert replay(exported, *stream).figures["mismatches"] == 0


def test_a_wide_filter_gets_a_frame_to_fit(replay_as_promised):
    x = np.random.default_rng(0).standard_normal((8, 200))
    exported = export(kafedge.NLMS().fit(x, x[:, 0]), learn=True)
    assert replay_as_promised(exported, x, x[:, 1]).figures["mismatches"] == 0


def test_a_life_model_learns_from_each_failure(life_models, replay_as_promised):
    exported = export(life_models[0], learn=True)
    running = replace(kafedge.simulate_fleet(2, seed=5, life=60), failed=None)
    failed = replace(running, truth=np.zeros(2))
    told, untold = replay_as_promised(exported, failed), replay(exported, running)

    assert told.figures["mismatches"] == untold.figures["mismatches"] == 0
    first = int(failed.starts[1])
    assert told.predictions[:first].equals(untold.predictions[:first])
    assert not told.predictions[first:].equals(untold.predictions[first:])
