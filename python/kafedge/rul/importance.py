"""How much each sensor matters to a model."""

from dataclasses import replace

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats
from kafedge.rul.examples import Examples
from kafedge.rul.learner import Learner
from kafedge.rul.life import CLOCK, MEANS, Life


def importance(learner: Learner, life: Life, rows: Examples) -> Floats:
    """Each sensor's share of how far predictions move when one sensor's wear is taken out."""

    def predict(tracks: Floats) -> Floats:
        return learner.predict(replace(rows, tracks=tracks.astype(np.float32))).clip(0, learner.cap)

    before, changes = predict(rows.tracks), []
    for sensor in range(len(life.limits)):
        tracks = rows.tracks.astype(np.float64)
        if life.directions:
            means = tracks[:, CLOCK:].reshape(len(rows), -1, MEANS)
            wear = life.loadings[sensor] @ (means - means[:, :, -1:])
            tracks[:, CLOCK:] -= (life.weights[sensor][:, None] * wear[:, None]).reshape(
                len(rows), -1
            )
        else:
            tracks[:, sensor] = tracks[:, sensor].mean()
        changes.append(np.abs(predict(tracks) - before).mean(dtype=np.float64))
    return arrays.ratio(np.array(changes), np.array(sum(changes)))
