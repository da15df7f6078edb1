# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""PyOpenCL's arrays, reductions, scans and random numbers, against NumPy."""

# mypy: disable-error-code="import-not-found, import-untyped"

import numpy
import pyopencl
from pyopencl import algorithm, array, clmath, clrandom

queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
generator = numpy.random.default_rng(1)
reals = generator.random(10007, dtype=numpy.float32) + 1
integers = generator.integers(-1000, 1000, 10007, dtype=numpy.int32)
x, n = array.to_device(queue, reals), array.to_device(queue, integers)
close, equal = numpy.testing.assert_allclose, numpy.testing.assert_array_equal

close((2 * x + 1 / x).get(), 2 * reals + 1 / reals, rtol=1e-6)
close(clmath.exp(x).get(), numpy.exp(reals), rtol=1e-6)
equal((n.astype(numpy.int64) * 3**25).get(), integers.astype(numpy.int64) * 3**25)

equal(array.sum(n).get(), integers.sum())
equal(array.max(x).get(), reals.max())
close(array.dot(x, x).get(), reals.astype(float) @ reals, rtol=1e-5)

equal(array.cumsum(n).get(), integers.cumsum())
kept, count, _ = algorithm.copy_if(n, "ary[i] > 0")
equal(kept.get()[: count.get()], integers[integers > 0])

# Philox4x32-10 of a zero key and counter, from Random123's known answers.
philox = clrandom.PhiloxGenerator(queue.context, key=[0], counter=[0, 0, 0, 0])
known = numpy.array([0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]) / 2**32
uniform = philox.uniform(queue, (40000,), numpy.float32).get()
close(uniform[:4], known, rtol=1e-6)
close([uniform.mean(), uniform.var()], [1 / 2, 1 / 12], rtol=0.02)
