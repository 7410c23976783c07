"""What river asks of a regressor, without depending on river."""

import sys
from copy import deepcopy
from typing import Any, Self

from sklearn.base import clone

from kafedge.filters.estimator import OnlineEstimator


class RiverRegressor(OnlineEstimator):
    """Counts as a `river.base.Regressor` in a program that has imported river."""

    def __post_init__(self) -> None:
        if base := sys.modules.get("river.base"):
            base.Regressor.register(RiverRegressor)

    @property
    def _supervised(self) -> bool:
        self.__post_init__()
        return True

    def _get_params(self) -> dict[str, Any]:
        return self._parameters()

    def clone(
        self, new_params: dict[str, Any] | None = None, include_attributes: bool = False
    ) -> Self:
        """Make a model with the same settings, as river's estimators do.

        Parameters
        ----------
        new_params : dict, optional
            Settings that are to differ.
        include_attributes : bool, default=False
            Also copy what has been learned.

        Returns
        -------
        StreamModel
            The new model.
        """
        copy: Self = deepcopy(self) if include_attributes else clone(self)
        copy.set_params(**(new_params or {}))
        return copy
