# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""What an application sees of bad input. Runs under cruller-run, on each front."""

import ctypes
import struct
import unittest

import opencl

STORE = "kernel void k(global int *out) { out[get_global_id(0)] = 7; }"


class ApplicationTest(unittest.TestCase):
    def setUp(self) -> None:
        self.device = opencl.Device()

    def assert_refused(self, source: str, *words: str) -> None:
        with self.assertRaises(opencl.Error) as caught:
            self.device.build(source, "k")
        self.assertEqual(caught.exception.code, opencl.BUILD_PROGRAM_FAILURE)
        for word in words:
            self.assertIn(word, caught.exception.log)

    def assert_stores_seven(self, source: str, options: str = "") -> None:
        kernel = self.device.build(source, "k", options)
        out = self.device.buffer(bytes(4))
        self.device.run(kernel, [out], [1])
        self.assertEqual(self.device.read(out, 4), struct.pack("i", 7))

    def test_source_error_names_its_line(self) -> None:
        self.assert_refused("\n\nkernel void k() { mystery = 1; }", ":3:", "mystery")

    def test_recursion_is_named(self) -> None:
        self.assert_refused(
            "int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
            "kernel void k(global int *p) { *p = fib(*p); }",
            "fib",
            "ecurs",
        )

    def test_undefined_function_is_named(self) -> None:
        self.assert_refused(
            "int absent(int); kernel void k(global int *p) { *p = absent(*p); }",
            "absent",
        )

    def test_too_much_local_memory_is_named(self) -> None:
        self.assert_refused(
            "kernel void k(global int *p) { local int a[20000]; a[p[0]] = 1;"
            " barrier(CLK_LOCAL_MEM_FENCE); p[1] = a[p[2]]; }",
            "local memory",
        )

    def test_local_size_counts_only_the_kernels_own_arrays(self) -> None:
        source = "".join(
            f"kernel void {name}(global int *p) {{ local int a[{count}]; a[p[0]] = 1;"
            " barrier(CLK_LOCAL_MEM_FENCE); p[1] = a[p[2]]; }"
            for name, count in (("small", 64), ("large", 4096))
        )
        for name, size in (("small", 256), ("large", 16384)):
            kernel = self.device.build(source, name)
            self.assertEqual(self.device.local_size(kernel), size)

    def test_kernel_that_calls_a_later_kernel(self) -> None:
        self.assert_stores_seven(
            "kernel void k(global int *out);"
            "kernel void first(global int *out) { k(out); *out += 1; }"
            "kernel void second(global int *out) { *out = 2; }" + STORE
        )

    def test_inline_helper_without_optimisation(self) -> None:
        self.assert_stores_seven(
            "inline int seven(void) { return 7; }"
            "kernel void k(global int *out) { *out = seven(); }",
            "-cl-opt-disable",
        )

    def test_source_from_another_editor(self) -> None:
        self.assert_stores_seven("\ufeff// größe 大小\r\n" + STORE + "\r\n", "-g")

    def test_stray_store_fails_and_a_new_context_works(self) -> None:
        kernel = self.device.build(
            "kernel void k(ulong address) { *(global int *)address = 1; }", "k"
        )
        with self.assertRaises(opencl.Error):
            self.device.run(kernel, [ctypes.c_uint64(0x7654_7000_0000)], [1])

        self.device = opencl.Device()
        self.assert_stores_seven(STORE)
