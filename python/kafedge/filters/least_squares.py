"""Kernel filters that solve a least-squares problem at every sample."""

from typing import Literal, Self, overload

from numpy.typing import ArrayLike

from kafedge.arrays import Floats
from kafedge.filters.base import KernelFilter, SelectiveFilter
from kafedge.filters.estimator import with_parameters


class RegressionFilter(KernelFilter):
    """The base of the filters that solve one regression, in which a sample's weight is its count.

    They are `KRLS`, `SWKRLS`, `FBKRLS`, `QKRLS`, the three ALD filters and `NystromKRLS`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Start again and learn the rows. If this fails or is interrupted, nothing changes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Standardised inputs. If they have names, later tables must have the same.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts. A row of weight 0 is not learned.

        Returns
        -------
        self
            This filter.
        """
        self._start("fit", X, y, sample_weight)
        return self


@with_parameters
class KRLS(RegressionFilter, SelectiveFilter):
    """Kernel recursive least squares: kernel ridge regression on every sample so far.

    With the correntropy loss it is KRMC. Past `budget` samples it raises `BudgetError`.
    """

    name = "krls"
    several_outputs = True
    regularization: float = 0.1


@with_parameters
class SWKRLS(RegressionFilter, SelectiveFilter):
    """Sliding-window KRLS (Van Vaerenbergh, Vía and Santamaría, 2006).

    It is kernel ridge regression on the last `budget` samples.
    """

    name = "sw-krls"
    regularization: float = 0.1


@with_parameters
class FBKRLS(RegressionFilter):
    """Fixed-budget KRLS (Van Vaerenbergh, Santamaría, Liu and Príncipe, 2010).

    It is kernel ridge regression that, at the budget, drops its least significant sample.

    Parameters
    ----------
    step_size : float
        The rate at which stored targets move towards those of new samples nearby.
    """

    name = "fb-krls"
    regularization: float = 0.1
    step_size: float = 0.0


@with_parameters
class QKRLS(RegressionFilter):
    """Quantized KRLS (Chen, Zhao, Zhu and Príncipe, 2013).

    It is kernel ridge regression in which each centre stands for the samples within `radius`.
    At the budget, a new centre replaces one of the two closest.
    """

    name = "qkrls"
    regularization: float = 0.1
    radius: float | None = None


@with_parameters
class ALDKRLS(RegressionFilter):
    """KRLS with approximate linear dependency (Engel, Mannor and Meir, 2004).

    A sample becomes a centre if the others cannot stand in for it. Every other sample updates the
    weights by least squares. At the budget, the centres stay and the weights go on learning.
    """

    name = "ald-krls"
    several_outputs = True
    ald_threshold: float = 0.01
    regularization: float = 0.0


@with_parameters
class QALDKRLS(RegressionFilter):
    """Quantized ALD-KRLS, in which a sample within `radius` of a centre is never admitted.

    At the budget, the centres stay and the weights go on learning.
    """

    name = "qald-krls"
    several_outputs = True
    ald_threshold: float = 0.01
    regularization: float = 0.0
    radius: float | None = None


@with_parameters
class ANSQKRLS(RegressionFilter):
    """Adaptive normalised sparse QKRLS, the best filter in Karatzinis et al.'s comparison.

    It is QALD-KRLS that also admits by `coherence`, and normalises its steps. It suits only the
    Gaussian kernel. At the budget, the centres stay and the weights go on learning.

    Parameters
    ----------
    damping : float
        τ. A step is divided by τ + ‖k‖, where k holds the sample's kernel values.
    """

    name = "ans-qkrls"
    several_outputs = True
    ald_threshold: float = 0.01
    regularization: float = 0.0
    radius: float | None = None
    coherence: float = 0.99
    damping: float = 1e-05


@with_parameters
class NystromKRLS(RegressionFilter):
    """Ridge regression of every sample on `budget` centres, for data that is at hand.

    `fit` draws the centres from all the rows by randomly pivoted Cholesky, and they then stay.
    Started on a stream, the filter admits them by `ald_threshold`.

    Parameters
    ----------
    seed : int
        Of the draw of centres in `fit`.
    """

    name = "nystrom-krls"
    several_outputs = True
    regularization: float = 0.1
    ald_threshold: float = 0.01
    seed: int = 0


@with_parameters
class EXKRLS(KernelFilter):
    """Extended KRLS (Liu, Park, Wang and Príncipe, 2009), which tracks a drifting function.

    Past `budget` samples it raises `BudgetError`.

    Parameters
    ----------
    state_decay : float
        The factor by which the function shrinks at each sample.
    process_noise : float
        The variance of the function's random step at each sample.
    """

    name = "ex-krls"
    state_decay: float = 1.0
    forgetting: float = 0.999
    regularization: float = 0.1
    process_noise: float = 0.001


@with_parameters
class KRLST(KernelFilter):
    """The KRLS tracker (Van Vaerenbergh, Lázaro-Gredilla and Santamaría, 2012).

    It is a Gaussian process that forgets back to its prior, and so follows change and gives error
    bars. At the budget, it drops the least significant centre.

    Parameters
    ----------
    regularization : float
        The ratio of the power of the noise to that of the signal.
    """

    name = "krls-t"
    forgetting: float = 0.999
    regularization: float = 0.1

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> Floats: ...
    @overload
    def predict(self, X: ArrayLike, return_std: Literal[True]) -> tuple[Floats, Floats]: ...
    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """Predict each row. This changes nothing.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The inputs.
        return_std : bool, default=False
            Also return the standard deviations.

        Returns
        -------
        prediction : ndarray of shape (n_samples,)
            The predictions.
        deviation : ndarray of shape (n_samples,)
            The standard deviation of each target, if `return_std`.
        """
        native = self.native_
        rows = self._rows(X, native.dtype)
        mean = native.predict(rows)
        return (mean, native.predict_std(rows)) if return_std else mean
