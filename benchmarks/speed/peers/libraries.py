"""dlib, padasip and scikit-learn, behind the interface of the NumPy versions."""

import ctypes
import subprocess
import tempfile
import weakref
from functools import cache
from pathlib import Path

import numpy as np
from padasip import filters
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from tests.filters.oracles.kernels import Oracle


@cache
def dlib_library(n_features):
    source = Path(__file__).with_name("dlib_krls.cpp")
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder) / "dlib_krls.so"
        flags = ["-O3", "-march=native", "-DNDEBUG", f"-DINPUTS={n_features}", "-shared", "-fPIC"]
        # OpenBLAS by name: on the reference BLAS that Debian installs with it, dlib is 3× slower.
        linked = ["-l:libopenblas.so.0", "-ldlib"]
        subprocess.run(["g++", *flags, source, "-o", built, *linked], check=True)
        library = ctypes.CDLL(built)
    array, handle = np.ctypeslib.ndpointer(np.float64, flags="C"), ctypes.c_void_p
    library.fit.argtypes = [array, array, ctypes.c_long, ctypes.c_double, ctypes.c_double]
    library.predict.argtypes = [handle, array, ctypes.c_long, array]
    library.centers.argtypes = library.release.argtypes = [handle]
    library.fit.restype, library.centers.restype = handle, ctypes.c_long
    return library


class Dlib(Oracle):
    def start(self):
        self.library = dlib_library(self.n_features)

    def fit(self, X, y):
        self.handle = self.library.fit(X, y, len(X), self.bandwidth, self.ald_threshold)
        self.n_centers = self.library.centers(self.handle)
        weakref.finalize(self, self.library.release, self.handle)

    def predict(self, X):
        out = np.empty(len(X))
        self.library.predict(self.handle, X, len(X), out)
        return out


class Padasip(Oracle):
    def adapt(self, X, y):
        return self.filter.run(y, X)[0]

    def learn(self, x, y):
        self.filter.adapt(y, x)

    def predict(self, X):
        return X @ self.filter.w


class LMS(Padasip):
    def start(self):
        self.filter = filters.FilterLMS(self.n_features, mu=self.step_size, w="zeros")


class NLMS(Padasip):
    def start(self):
        self.filter = filters.FilterNLMS(
            self.n_features, mu=self.step_size, eps=self.regularization, w="zeros"
        )


class RLS(Padasip):
    def start(self):
        self.filter = filters.FilterRLS(
            self.n_features, mu=self.forgetting, eps=self.regularization, w="zeros"
        )


class NystroemRidge(Oracle):
    def start(self):
        pipeline = make_pipeline(
            Nystroem(gamma=0.5 / self.bandwidth**2, n_components=self.budget, random_state=0),
            Ridge(self.regularization, fit_intercept=False, copy_X=False),
        )
        self.fit, self.predict = pipeline.fit, pipeline.predict
