# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Runs hand-made LLVM IR and a few sources as machine code, under cruller-run.

The expected values are those that the comments in the modules give, or follow
from the source beside them.
"""

import ctypes
import os
import subprocess
import unittest
from array import array

import opencl
import suite

FOLDER = suite.ROOT / "src/cruller/translate/tests"


class Behaviours(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.device = opencl.Device()

    device: opencl.Device

    def load(self, name: str) -> None:
        command = ["cruller-cc", "--gpu", os.environ["CRULLER_SIM_GPU"], "-o", "-"]
        command += [str(FOLDER / f"{name}.ll"), "--", "-cl-opt-disable"]
        binary = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        size, data = ctypes.c_size_t(len(binary)), ctypes.c_char_p(binary)
        pointers = map(ctypes.byref, (self.device.id, size, data))
        self.program = self.device.create(
            "ProgramWithBinary", self.device.context, 1, *pointers, None
        )
        self.device.call("clBuildProgram", self.program, 0, None, None, None, None)

    def kernel(self, name: str) -> ctypes.c_void_p:
        return self.device.create("Kernel", self.program, name.encode())

    def execute(self, name: str, *words: int, structs: int = 0) -> list[int]:
        """The structs hold 10, 11... and 20, 21..."""
        data = array("I", [*words, *[0x33333333] * (24 - len(words))]).tobytes()
        buffer = self.device.buffer(data)
        values = [range(10 * i, 10 * i + 8) for i in range(1, structs + 1)]
        args = [buffer, *((ctypes.c_uint32 * 8)(*value) for value in values)]
        self.device.run(self.kernel(name), args, [1])
        return array("I", self.device.read(buffer, len(data))).tolist()

    def check(self, name: str, results: list[int], structs: int = 0) -> None:
        """The second word, for a first word of 0, 1..."""
        runs = (self.execute(name, x, structs=structs) for x in range(len(results)))
        self.assertEqual([words[1] for words in runs], results, name)

    def test_local_variables(self) -> None:
        self.load("local_variables")
        for name, size, results in (
            ("direct", 16, [0, 1, 2]),
            ("nested", 60, [0, 1, 2]),
            ("through_helpers", 144, [7, 8, 9]),
            ("dead_uses", 16, [1, 1]),
        ):
            self.assertEqual(self.device.local_size(self.kernel(name)), size, name)
            self.check(name, results)

    def test_empty_blocks(self) -> None:
        self.load("empty_blocks")
        self.check("nothing", [0x33333333])
        self.check("chains", [20, 10])
        self.check("in_loop", [0, 3, 6, 9, 12, 15, 15, 15])
        self.check("endless", [5, 5, 5, 5])

    def test_layout_order(self) -> None:
        self.load("layout_order")
        total = (((40 + 6) ^ 3) + 1000 + 6 - 15) + 40
        words = self.execute("backwards", 6, 0, 40, 77)
        self.assertEqual(words[:8], [6, total, 0, 77, 77, 99, 6, 0])

    def test_undefined_values(self) -> None:
        self.load("undefined_values")
        self.assertEqual(self.execute("zeros"), [0] * 24)

        pi, above_one, nan = 0x400921FB54442D18, 0x3FF0000000000001, 0xFFF0000000000001
        doubles = array("Q", array("I", self.execute("doubles")).tobytes())
        self.assertEqual(list(doubles[:7]), [pi, above_one, nan, pi, 0, above_one, nan])

    def test_struct_arguments(self) -> None:
        self.load("struct_arguments")
        self.check("constant_offsets", [16], 1)
        self.check("dynamic_index", list(range(10, 18)), 1)
        self.check("either", [22 + 24, 12 + 24, 22 + 14, 12 + 14], 2)
        self.check("written", [36, 36, 36, 1023], 2)
        self.check("or_private", [55, 10], 1)


class Sources(unittest.TestCase):
    def execute(self, body: str, options: str, data: bytes, *more: bytes) -> bytes:
        device = opencl.Device()
        kernel = device.build(f"kernel void test{body}", "test", options)
        buffers = [device.buffer(each) for each in (data, *more)]
        device.run(kernel, buffers, [1])
        return device.read(buffers[0], len(data))

    def test_restrict_aliases_what_is_based_on_it(self) -> None:
        body = """(global int *restrict a, global int *restrict b) {
            int i = get_global_size(0);
            global int *p = i == 1 ? a : b;
            p[i] = a[0] + 10;
            a[2] = a[1];
        }"""
        data = array("i", [1, 2, 3]).tobytes()
        result = array("i", self.execute(body, "", data, data))
        self.assertEqual(list(result), [1, 11, 11])

    def test_contraction_fuses_and_does_no_more(self) -> None:
        body = """(global float *x) {
            float product = x[0] * x[0], one = x[1], big = x[2];
            x[0] = product - one;
            x[1] = one - product;
            x[2] = (big + one) - big;
            x[3] = (x[3] + 12582912.0f) - 12582912.0f;
        }"""
        data = array("f", [1 + 2**-12, 1, 2**24, 2.25]).tobytes()
        unrounded = 2**-11 + 2**-24
        for more in ("", "-cl-finite-math-only -cl-no-signed-zeros"):
            result = array("f", self.execute(body, f"-cl-mad-enable {more}", data))
            self.assertEqual(list(result), [unrounded, -unrounded, 0, 2], more)

    def test_move_from_local_to_generic(self) -> None:
        body = """(global int *data) {
            local int row[4];
            for (int i = 0; i < 4; i++) row[i] = 10 + i;
            int *to = data[0] ? (int *)row : (int *)data;
            __builtin_memmove(to, row + 1, data[1]);
            for (int i = 0; i < 4; i++) data[i] = row[i];
        }"""
        data = array("i", [1, 12, 0, 0]).tobytes()
        result = array("i", self.execute(body, "-cl-std=CL3.0", data))
        self.assertEqual(list(result), [11, 12, 13, 13])

    def test_constant_expression_with_shared_parts(self) -> None:
        """As a tree, the hash of the address has 2^30 leaves."""
        body = f"""(global ulong *out) {{
            local int row[4];
            ulong x = (ulong)row;
            out[0] = x;
            {"x ^= x << 13; x ^= x >> 7; x ^= x << 17;" * 10}
            out[1] = x;
        }}"""
        x, result = array("Q", self.execute(body, "", bytes(16)))
        for _ in range(10):
            x ^= x << 13 & 2**64 - 1
            x ^= x >> 7
            x ^= x << 17 & 2**64 - 1
        self.assertEqual(result, x)
