# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""CLBlast's GEMM in the form that shuffles in sub-groups, against NumPy.

CLBlast takes that form only if it is tuned to, so this sets its parameters.
"""

# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call"

import ctypes
import sys
from ctypes import byref, c_char_p, c_float, c_size_t
from pathlib import Path

import numpy

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
import opencl

SIZE = 128
SINGLE, ROW_MAJOR, AS_IT_IS = 32, 101, 111

device = opencl.Device()
clblast = ctypes.CDLL("libclblast.so.1")


def tune(kernel: bytes, settings: str) -> None:
    parameters = dict(setting.split("=") for setting in settings.split())
    count = len(parameters)
    names = (c_char_p * count)(*(name.encode() for name in parameters))
    values = (c_size_t * count)(*map(int, parameters.values()))
    status = clblast.CLBlastOverrideParameters(
        device.id, kernel, SINGLE, c_size_t(count), names, values
    )
    assert status == 0, f"tuning gave {status}"


a, b = numpy.random.default_rng(1).integers(-8, 8, (2, SIZE, SIZE)).astype("f")
tune(b"GemmRoutine", "XGEMM_MIN_INDIRECT_SIZE=0")

# It shuffles where each work-item has 8 columns, and a group's rows 8 items or more.
for width, height in ((8, 4), (16, 8)):
    tune(
        b"Xgemm",
        "GEMMK=1 KREG=4 KWG=1 KWI=1 SA=0 SB=0 STRM=0 STRN=0 VWM=4 VWN=4 "
        f"MDIMA={width} MDIMC={width} MWG={4 * width} "
        f"NDIMB={height} NDIMC={height} NWG={8 * height}",
    )
    x, y, out = (
        (device.buffer(matrix.tobytes()), c_size_t(0), c_size_t(SIZE))
        for matrix in (a, b, 0 * a)
    )
    status = clblast.CLBlastSgemm(
        *(ROW_MAJOR, AS_IT_IS, AS_IT_IS, *[c_size_t(SIZE)] * 3),
        *(c_float(1), *x, *y, c_float(0), *out, byref(device.queue), None),
    )
    assert status == 0, f"the GEMM gave {status}"
    product = numpy.frombuffer(device.read(out[0], a.nbytes), "f").reshape(a.shape)
    assert (product == a @ b).all(), f"wrong in groups of {width} by {height}"
