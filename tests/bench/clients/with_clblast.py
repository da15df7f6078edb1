# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""CLBlast's routines, with the parameters that it has for the device."""

# mypy: disable-error-code="import-not-found, import-untyped"

import ctypes
from ctypes import byref, c_float, c_size_t, c_void_p

import numpy
import pyopencl
from pyopencl import array

COLUMN_MAJOR, AS_IT_IS, TRANSPOSED = 102, 111, 112

clblast = ctypes.CDLL("libclblast.so.1")
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
generator = numpy.random.default_rng(1)
alive: list[array.Array] = []


def sizes(*values: int) -> list[object]:
    return [c_size_t(value) for value in values]


def operand(count: int, *step: int) -> list[object]:
    """A buffer, an offset, and a stride or a leading dimension."""
    alive.append(array.to_device(queue, generator.random(count, numpy.float32)))
    return [c_void_p(alive[-1].data.int_ptr), *sizes(0, *step)]


def call(routine: str, *args: object) -> None:
    status = getattr(clblast, routine)(*args, byref(c_void_p(queue.int_ptr)), None)
    assert status == 0, f"{routine} gave {status}"
    queue.finish()


def gemm(m: int, n: int, k: int, b_form: int) -> None:
    call(
        "CLBlastSgemm",
        *(COLUMN_MAJOR, AS_IT_IS, b_form, *sizes(m, n, k)),
        *(c_float(1.5), *operand(m * k, m)),
        *operand(k * n, k if b_form == AS_IT_IS else n),
        *(c_float(0.5), *operand(m * n, m)),
    )


def gemv(m: int, n: int, form: int) -> None:
    call(
        "CLBlastSgemv",
        *(COLUMN_MAJOR, form, *sizes(m, n)),
        *(c_float(1.5), *operand(m * n, m), *operand(max(m, n), 1)),
        *(c_float(0.5), *operand(max(m, n), 1)),
    )


gemm(512, 512, 128, AS_IT_IS)
gemm(250, 250, 40, AS_IT_IS)
gemv(4096, 256, AS_IT_IS)
gemv(256, 4096, TRANSPOSED)
gemv(4000, 250, AS_IT_IS)

N = 1 << 18
call("CLBlastSdot", *sizes(N), *operand(1), *operand(N, 1), *operand(N, 1))
for reduction in ("CLBlastSnrm2", "CLBlastSasum", "CLBlastiSamax"):
    call(reduction, *sizes(N), *operand(1), *operand(N, 1))
