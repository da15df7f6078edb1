# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Runs the translator's hand-made LLVM IR as machine code, under cruller-run.

The expected values are those that the comments in the modules give.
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
