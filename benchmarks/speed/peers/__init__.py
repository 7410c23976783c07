"""What kafedge is timed against."""

from tests.filters.oracles import gradient

from . import blocked, libraries, recursive


def streaming_peer(name):
    """The class that learns a row at a time: padasip's if it has one, else NumPy's."""
    modules = (libraries, recursive, gradient)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def batch_peer(name):
    """The class whose `fit` is faster than a row at a time, if there is one."""
    return libraries.NystroemRidge if name == "NystromKRLS" else getattr(blocked, name, None)
