"""What kafedge raises when it refuses something. Any other exception is a fault of its own.

A message names a Python argument in backticks, such as `all_failed` or `Columns.unit`. The command
line shows the option of that name in its place.
"""


class KafedgeError(ValueError):
    """A refusal. The message names the cause and, where there is one, the cure.

    Examples
    --------
    >>> import kafedge
    >>> try:
    ...     kafedge.RulModel(cap=-1)
    ... except kafedge.KafedgeError as refusal:
    ...     print(refusal)
    cap must be a positive number, not -1
    """


class SettingError(KafedgeError):
    """An argument is out of range, or does not go with another.

    Examples
    --------
    >>> import kafedge
    >>> kafedge.RulModel(seed=-1)
    Traceback (most recent call last):
    kafedge.SettingError: seed must not be negative, but is -1
    """


class DataError(KafedgeError):
    """A table, a fleet or a sample cannot be read, or does not suit the model.

    Examples
    --------
    >>> import kafedge
    >>> kafedge.LMS().learn_one([float("nan")], 0.0)
    Traceback (most recent call last):
    kafedge.DataError: ...
    """


class FormatError(KafedgeError):
    """A file is not kafedge's, or is damaged, of another kind or from a later release.

    Examples
    --------
    >>> import kafedge
    >>> kafedge.loads(b"unit,cycle,vibration")
    Traceback (most recent call last):
    kafedge.FormatError: ...
    """


class TrainingError(KafedgeError):
    """The data is sound, but no model can be learned from it.

    Examples
    --------
    >>> import kafedge
    >>> kafedge.RulModel().fit(kafedge.simulate_fleet(5, running=1))
    Traceback (most recent call last):
    kafedge.TrainingError: ...
    """


class NotTrainedError(KafedgeError):
    """The life model has not been fitted.

    Examples
    --------
    >>> import kafedge
    >>> kafedge.RulModel().summary()
    Traceback (most recent call last):
    kafedge.NotTrainedError: the model is not trained yet: call fit first
    """


class ExportError(KafedgeError):
    """The model does not fit a device, or cannot be stored at the precision.

    Examples
    --------
    >>> import kafedge
    >>> kafedge.export(kafedge.LMS().fit([[1.0]], [2.0]), ram=64)
    Traceback (most recent call last):
    kafedge.ExportError: ...
    """


class DeviceError(KafedgeError):
    """A device or its simulator refused a request, or gave another answer than the host.

    Examples
    --------
    >>> import kafedge
    >>> from kafedge.edge.connection import connect
    >>> with connect() as device:
    ...     try:
    ...         device.install(b"this is not a model.bin")
    ...     except kafedge.DeviceError as refusal:
    ...         print(refusal)
    The firmware in Unicorn refused the model: it is not a kafedge file (code 1)
    """


class DivergedError(KafedgeError):
    """The filter's output has left any sensible range.

    Examples
    --------
    >>> import kafedge
    >>> kafedge.LMS(step_size=1).fit([[100.0]] * 20, [1.0] * 20)
    Traceback (most recent call last):
    kafedge.DivergedError: ...
    """


class BudgetError(KafedgeError):
    """The filter keeps every sample, and has no room for these.

    Examples
    --------
    >>> import kafedge
    >>> kafedge.KRLS(budget=2).fit([[0.0], [1.0], [2.0]], [0.0, 1.0, 0.0])
    Traceback (most recent call last):
    kafedge.BudgetError: ...
    """


# Tracebacks and pickles name each error where users import it from.
for _error in (KafedgeError, *KafedgeError.__subclasses__()):
    _error.__module__ = "kafedge"
