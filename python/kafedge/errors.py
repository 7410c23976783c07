"""What kafedge raises when it refuses something. Any other exception is a fault of its own.

A message names a Python argument in backticks, such as `all_failed` or `Columns.unit`. The command
line shows the option of that name in its place.
"""


class KafedgeError(ValueError):
    """A refusal. The message names the cause and, where there is one, the cure."""


class SettingError(KafedgeError):
    """An argument is out of range, or does not go with another."""


class DataError(KafedgeError):
    """A table, a fleet or a sample cannot be read, or does not suit the model."""


class FormatError(KafedgeError):
    """A file is not kafedge's, or is damaged, of another kind or from a later release."""


class TrainingError(KafedgeError):
    """The data is sound, but no model can be learned from it."""


class NotTrainedError(KafedgeError):
    """The model has not been fitted."""


class ExportError(KafedgeError):
    """The model does not fit a device, or cannot be stored at the precision."""


class DeviceError(KafedgeError):
    """A device or its simulator refused a request, or gave another answer than the host."""


class DivergedError(KafedgeError):
    """The filter's output has left any sensible range."""


class BudgetError(KafedgeError):
    """The filter keeps every sample, and has no room for these."""


# Tracebacks and pickles name each error where users import it from.
for _error in (KafedgeError, *KafedgeError.__subclasses__()):
    _error.__module__ = "kafedge"
