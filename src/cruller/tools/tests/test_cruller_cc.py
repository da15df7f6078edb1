# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""cruller-cc's forms, files and exit statuses. Its path is the first argument."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(sys.argv.pop(1)).resolve()
SOURCE = """
#ifndef VALUE
#define VALUE 1
#endif
kernel void first(global int *p) { *p = VALUE; }
kernel void second(global float *p) { *p = exp(*p); }
"""


class CrullerCC(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "a b.cl").write_text(SOURCE)

    def cc(self, *args: str, status: int = 0) -> str:
        done = subprocess.run(
            [PROGRAM, *args], cwd=self.folder, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout

    def test_binary_is_named_after_the_source(self) -> None:
        self.assertEqual(self.cc("a b.cl"), "")
        self.assertEqual((self.folder / "a b.bin").read_bytes()[:8], b"CRULLER\0")

    def test_stats_count_the_machine_code(self) -> None:
        lines = self.cc("--gpu", "hsw", "--stats", "--emit", "isa", "a b.cl")
        stats = [json.loads(line) for line in lines.splitlines()]
        self.assertEqual([entry["kernel"] for entry in stats], ["first", "second"])
        self.assertEqual(
            (self.folder / "a b.isa").stat().st_size,
            sum(entry["bytes"] for entry in stats),
        )

    def test_text_forms(self) -> None:
        for form, part in {"nir": "impl", "ir": "send", "asm": "EOT"}.items():
            self.assertIn(part, self.cc("--emit", form, "a b.cl"))
        self.assertNotIn("first", self.cc("--emit=asm", "--kernel=second", "a b.cl"))

    def test_llvm_ir_goes_back_in(self) -> None:
        self.cc("--emit", "llvm", "-o", "a.ll", "a b.cl")
        self.assertIn("second", self.cc("--stats", "a.ll", "--", "-cl-opt-disable"))

    def test_build_options_as_words_or_as_one_string(self) -> None:
        for words in (
            ["-D", "VALUE=3 + 4"],
            ["-DVALUE=7 -w"],
            ['-D VALUE="3 + 4"'],
            [" -DVALUE=7"],
        ):
            text = self.cc("--emit", "llvm", "a b.cl", "--", *words)
            self.assertIn("store i32 7,", text)

    def test_failures(self) -> None:
        self.assertIn("a b.cl:5:", self.cc("a b.cl", "--", "-DVALUE=", status=1))
        self.assertFalse((self.folder / "a b.bin").exists())
        self.assertIn("absent.cl", self.cc("absent.cl", status=1))
        self.assertIn("no/such", self.cc("-o", "no/such", "a b.cl", status=1))
        self.assertIn("third", self.cc("--kernel", "third", "a b.cl", status=1))
        self.assertIn("tgl", self.cc("--gpu", "tgl", "a b.cl", status=2))
        self.assertIn("Usage", self.cc(status=2))


unittest.main()
