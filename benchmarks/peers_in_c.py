"""Other libraries' Gaussian sums on a Cortex-M4F: `python -m benchmarks.peers_in_c CMSIS-DSP`.

The argument is a folder of CMSIS-DSP's sources, such as the unpacked sdist of `cmsisdsp`.
"""

import re
import struct
import sys
import tempfile
from pathlib import Path

import m2cgen
import numpy as np
from benchmarks.firmware import SUM_SIZES, cell
from benchmarks.machine import CORES, Machine
from sklearn.svm import SVR

# Each peer gets the best of these.
FLAGS = (["-O2"], ["-O3", "-ffast-math", "-funroll-loops"])
LIBRARIES = ["-lm", "--specs=nosys.specs"]


def cmsis_dsp(svr: SVR, rows: np.ndarray, flags: list[str]) -> int:
    folder = Path(sys.argv[1])
    options = ["-D__GNUC_PYTHON__", f"-I{folder}/Include", f"-I{folder}/PrivateInclude", *flags]
    source = folder / "Source/SVMFunctions/arm_svm_rbf_predict_f32.c"
    machine, most = Machine(CORES["M4F"], *options, source, *LIBRARIES), 0
    tables = (np.float32(svr.dual_coef_), np.float32(svr.support_vectors_), np.int32([0, 1]))
    fields = [*svr.support_vectors_.shape, *svr.intercept_, *map(machine.put, map(bytes, tables))]
    instance, result = machine.put(struct.pack("<2If3If", *fields, svr.gamma)), machine.put(b"....")
    for row in rows:
        machine.call(
            "arm_svm_rbf_predict_f32", instance, machine.put(bytes(np.float32(row))), result
        )
        # It is a classifier, which gives only the sum's sign.
        assert machine.get(result, 1)[0] == (svr.predict([row])[0] > 0)
        most = max(most, machine.profile().total())
    return most


def generated(svr: SVR, rows: np.ndarray, flags: list[str], dtype: type = np.float64) -> int:
    code = m2cgen.export_to_c(svr)
    code += "void run(double *input, double *output) { *output = score(input); }"
    if dtype is np.float32:
        code = re.sub(r"\d\.\d+(e[-+]\d+)?", r"\g<0>f", code.replace("double", "float"))
        code = re.sub(r"\b(exp|pow)\(", r"\1f(", code)
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "svr.c")).write_text(code)
        machine, most = Machine(CORES["M4F"], *flags, source, *LIBRARIES), 0
    result = machine.put(bytes(8))
    for row in rows:
        machine.call("run", machine.put(bytes(dtype(row))), result)
        assert abs(np.frombuffer(machine.get(result, 8), dtype)[0] - svr.predict([row])[0]) < 1e-3
        most = max(most, machine.profile().total())
    return most


def edited_to_float(svr: SVR, rows: np.ndarray, flags: list[str]) -> int:
    return generated(svr, rows, flags, np.float32)


if __name__ == "__main__":
    for peer in cmsis_dsp, edited_to_float, generated:
        counts = []
        for centres, inputs in SUM_SIZES:
            x = np.random.default_rng(0).standard_normal((centres + 5, inputs))
            # So small a C makes every row a support vector.
            svr = SVR(gamma=1 / inputs, epsilon=0, C=0.01).fit(x[5:], 10 * x[5:, 0])
            assert len(svr.support_) == centres
            counts.append(min(peer(svr, x[:5], flags) for flags in FLAGS))
        print("|", " | ".join(map(cell, [peer.__name__, *counts])), "|", flush=True)
