"""Every filter in plain NumPy, written from the maths and not from the Rust."""

from . import gradient, least_squares


def oracle_class(name):
    return getattr(gradient, name, None) or getattr(least_squares, name)
