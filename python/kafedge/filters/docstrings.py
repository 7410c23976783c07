"""Completes each filter's docstring with the text that filters share, which is written once here.

A filter's own docstring says what it does. Its Parameters section has only those parameters that
mean something of their own in it, without their defaults, which come from its fields.
"""

import inspect
import re
from dataclasses import fields
from textwrap import indent

from kafedge.filters.base import AdaptiveFilter

_SHARED = """\
dtype : {"float64", "float32"}
    The precision of all its state and arithmetic. A device uses float32.
loss : {"squared", "huber", "correntropy"}
    With e the error and s the `loss_scale`, "huber" weighs a sample by min(1, s/|e|), and
    "correntropy" by exp(−e²/2s²). Both resist outliers.
loss_scale : float
    At 0 it follows a robust deviation of the last 50 errors: 1.345 of it for "huber", and 2.11
    for "correntropy".
kernel : {"gaussian", "polynomial", "linear"}
    With h the `bandwidth`: exp(−‖x − c‖²/2h²), (x·c/h² + `offset`)^`degree`, or x·c.
bandwidth : float or None
    The kernel's width h. None suits d standardised inputs: it is √d, or √d/2 for KNLMS, MKNLMS
    and the feedback filters.
degree : int
    The degree of the polynomial kernel.
offset : float
    The constant of the polynomial kernel.
budget : int
    The most centres. It fixes the memory, and bounds the time for a sample.
criterion : {"novelty", "surprise", "babel"} or None
    A further test that a sample must pass to become a centre.
thresholds : float, pair of floats, or None
    The criterion's (a, b). "novelty" admits a sample that is more than a from every centre, with
    an error above b. "surprise" admits one whose surprise is from a to b. "babel" takes only a,
    and admits one whose kernel values at the centres sum to at most that.
step_size : float
    The learning rate η. A larger one follows change sooner, and follows noise more.
regularization : float
    The ridge penalty λ. A larger one gives a smoother function.
radius : float or None
    A sample within this Euclidean distance of a centre counts as that centre. None is a quarter
    of the bandwidth.
coherence : float
    μ₀, from 0 to 1. A sample becomes a centre only if its normalised kernel with every centre is
    at most this, so a larger one admits more.
ald_threshold : float
    ν. A sample becomes a centre only if the centres leave more than this of it unexplained, so a
    smaller one admits more.
forgetting : float
    The factor by which the weight of the past falls at each sample. At 1 it forgets nothing.
feedback_step_size : float
    The learning rate of the previous output's weight.
"""

# Their text is that of the properties, where a filter has them.
_LEARNED = {
    "coef_": "ndarray",
    "centers_": "ndarray of shape (n_centers, n_features)",
    "dual_coef_": "ndarray",
    "feedback_": "float",
}
_INPUTS = """\
n_features_in_ : int
    The number of inputs.
feature_names_in_ : ndarray of str
    Their names, if the data had them."""

_EXAMPLE = """\
>>> import numpy as np
>>> from kafedge import {name}
>>> X = np.random.default_rng(0).standard_normal((400, 2))
>>> y = np.tanh(X[:, 0])
>>> model = {name}().fit(X[:300], y[:300])
>>> model.score(X[300:], y[300:]) > 0.8
True
>>> prediction_before = model.learn_one(X[300], y[300])"""

_ENTRY = re.compile(r"^(\w+) : (.+)\n((?: +.+\n?)+)", re.MULTILINE)


def complete(cls: type[AdaptiveFilter]) -> None:
    """Give the docstring every parameter in the order of the signature, and the rest."""
    description, _, own = inspect.cleandoc(cls.__doc__ or "").partition("Parameters\n----------\n")
    entries = {name: (kind, text.rstrip()) for name, kind, text in _ENTRY.findall(_SHARED + own)}
    defaults = {field.name: repr(field.default).replace("'", '"') for field in fields(cls)}
    parameters = [
        f"{name} : {entries[name][0]}, default={default}\n{entries[name][1]}"
        for name, default in defaults.items()
        if name in entries
    ]
    learned = [
        f"{name} : {kind}\n{indent(text, '    ')}"
        for name, kind in _LEARNED.items()
        if hasattr(cls, name) and (text := getattr(cls, name).__doc__)
    ]
    sections = {
        "Parameters": "\n".join(parameters),
        "Attributes": "\n".join([*learned, _INPUTS]),
        "Examples": _EXAMPLE.format(name=cls.__name__),
    }
    cls.__doc__ = "\n\n".join(
        [
            description.rstrip(),
            f'In `RulModel` and on the command line, its name is "{cls.name}".',
            *(f"{title}\n{'-' * len(title)}\n{text}" for title, text in sections.items()),
        ]
    )
