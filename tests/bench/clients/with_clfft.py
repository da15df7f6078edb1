# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""clFFT's forward transforms, in batches."""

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

for batch, *shape in ((2048, 64), (128, 1024), (32, 4096), (256, 420), (2, 256, 256)):
    signal = generator.random((batch, *shape, 2), numpy.float32) - 0.5
    data = array.to_device(queue, signal)

    plan = c_size_t()
    lengths = (c_size_t * len(shape))(*shape)
    context = c_void_p(queue.context.int_ptr)
    assert clfft.clfftCreateDefaultPlan(byref(plan), context, len(shape), lengths) == 0
    assert clfft.clfftSetPlanBatchSize(plan, c_size_t(batch)) == 0
    buffers = byref(c_void_p(data.data.int_ptr))
    status = clfft.clfftEnqueueTransform(
        plan, FORWARD, 1, queues, 0, None, None, buffers, None, None
    )
    assert status == 0, status
    queue.finish()

assert clfft.clfftTeardown() == 0
