"""The C library, called from Python as firmware would call it."""

import ctypes
import os
import subprocess
from pathlib import Path

import numpy as np

from kafedge import _native

ROOT = Path(__file__).parents[1]


def shared_library():
    # A folder of its own, since other tests build the library with other features.
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "shared"
    cargo = ["cargo", "rustc", "--quiet", "-p", "kafedge-c", "--features", "learn"]
    subprocess.run([*cargo, "--crate-type", "cdylib", "--target-dir", target], cwd=ROOT, check=True)
    return next((target / "debug").glob("*kafedge.[sd][oy]*"))


def build():
    return ctypes.CDLL(str(shared_library()))


def _buffer(array):
    return array.ctypes.data_as(ctypes.c_void_p), ctypes.c_size_t(len(array))


class Runtime:
    def __init__(self, library, model_bin):
        self._library, self._model = library, np.frombuffer(model_bin, np.uint8).copy()
        self._handle = np.zeros(4096, np.uint8)
        self._memory = np.zeros(_native.EdgeModel(model_bin).memory_bytes // 4, np.float32)
        size = ctypes.c_size_t(len(self._handle))
        assert self._call("init", size, *_buffer(self._model), *_buffer(self._memory)) == 0

    def _call(self, name, *arguments):
        return getattr(self._library, f"kafedge_{name}")(_buffer(self._handle)[0], *arguments)

    def _answer(self, name, *arguments):
        answer = np.zeros(4, np.float32)
        assert self._call(name, *arguments, _buffer(answer)[0]) == 0
        return answer

    def restore(self, state):
        assert self._call("restore_state", state, ctypes.c_size_t(len(state))) == 0

    def step(self, age, reading):
        return self._answer("step", ctypes.c_float(age), *_buffer(np.float32(reading)))

    def learn(self, x, y):
        return self._answer("learn", *_buffer(np.float32(x)), ctypes.c_float(y))[0]

    def failure_probability(self, time):
        return self._answer("failure_probability", ctypes.c_float(time))[0]

    def unit_failed(self, age):
        return self._call("unit_failed", ctypes.c_float(age))
