# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""clFFT's transforms in one and two dimensions, against NumPy."""

# mypy: disable-error-code="import-not-found, import-untyped"

import ctypes
from ctypes import byref, c_size_t, c_void_p

import numpy
import pyopencl
from pyopencl import array

FORWARD = -1

clfft = ctypes.CDLL("libclFFT.so.2")
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
queues = byref(c_void_p(queue.int_ptr))
generator = numpy.random.default_rng(1)
assert clfft.clfftSetup(None) == 0

for shape in ((1024,), (3 * 5 * 7 * 4,), (16384,), (32, 64)):
    signal = generator.normal(size=shape) + 1j * generator.normal(size=shape)
    data = array.to_device(queue, signal.astype(numpy.complex64))

    # The default plan is in place, on interleaved single precision.
    plan = c_size_t()
    lengths = (c_size_t * len(shape))(*reversed(shape))
    context = c_void_p(queue.context.int_ptr)
    assert clfft.clfftCreateDefaultPlan(byref(plan), context, len(shape), lengths) == 0
    buffers = byref(c_void_p(data.data.int_ptr))
    status = clfft.clfftEnqueueTransform(
        plan, FORWARD, 1, queues, 0, None, None, buffers, None, None
    )
    assert status == 0, status

    expected = numpy.fft.fftn(signal)
    numpy.testing.assert_allclose(data.get(), expected, atol=1e-5 * abs(expected).max())

assert clfft.clfftTeardown() == 0
