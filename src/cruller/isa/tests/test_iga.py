# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Holds our decoder, encoder and printer against Intel's iga64.

usage: test_iga.py ISA_INSPECT TEST_ENCODE MESA/src/intel/compiler
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import check_code

INSPECT, TEST_ENCODE, MESA = (Path(argument).resolve() for argument in sys.argv[1:4])

SUITES = {
    "gen75": "elk/tests/gen7.5",
    "gen80": "elk/tests/gen8",
    "gen90": "tests/gen9",
    "gen110": "tests/gen11",
}


def our_listing(generation: str, code: bytes) -> dict[int, str]:
    """Each instruction's text by its offset, with distances for labels."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(code)
        file.flush()
        command = [str(INSPECT), "print", generation]
        output = subprocess.check_output(command, input=file.name, text=True)

    listing = {}
    for line in output.splitlines():
        offset, text = line.split(" ", 1)
        words = [
            str(int(word[1:]) - int(offset)) if re.fullmatch(r"L-?\d+", word) else word
            for word in text.split()
        ]
        listing[int(offset)] = " ".join(words)
    return listing


class Iga(unittest.TestCase):
    def assert_same_fields(self, generation: str, code: bytes) -> int:
        """Returns how many were compared. IGA takes no Align16, and no null src1."""
        theirs, _ = check_code.run_iga(generation, code)
        pairs = [
            (check_code.fields(text), check_code.fields(theirs.get(offset, "")))
            for offset, text in our_listing(generation, code).items()
            if not re.search(r"Align16| null<8;8,1>", text)
        ]
        self.assert_none([f"{' '.join(a)} | {' '.join(b)}" for a, b in pairs if a != b])
        return len(pairs)

    def assert_none(self, problems: list[str]) -> None:
        self.assertFalse(len(problems), "\n" + "\n".join(problems[:40]))

    def test_mesa_vectors(self) -> None:
        for generation, folder in SUITES.items():
            with self.subTest(generation):
                files = sorted((MESA / folder).glob("*.expected"))
                code = b"".join(bytes.fromhex(file.read_text()) for file in files)
                count = self.assert_same_fields(generation, code)
                self.assertGreater(count, len(code) // 32)
                print(f"{folder}: {count} of {len(code) // 16} instructions compared")

    def test_every_compaction_entry(self) -> None:
        """An add, a mov and a mad with one index after another varied."""
        add = 0x40 | 1 << 29 | 11 << 8 | 18 << 13 | 28 << 30 | 28 << 35 | 0x1010 << 40
        mad = 0x5B | 1 << 29 | 1 << 12 | 2 << 43 | 3 << 50 | 4 << 57
        words = [
            add & ~(31 << at) | i << at for at in (8, 13, 18, 30, 35) for i in range(32)
        ]
        words += [word ^ 0x41 for word in words[32:64]]  # Some types fit only a mov.
        for generation in SUITES:
            with self.subTest(generation):
                mads = [
                    mad | i << 8 for i in range(16) if generation in ("gen80", "gen90")
                ]
                code = b"".join(word.to_bytes(8, "little") for word in words + mads)
                self.assertGreater(self.assert_same_fields(generation, code), 140)

    def assert_assembles(self, generation: str, path: Path) -> None:
        """IGA must make of our text the instructions that we made of it."""
        lines = path.with_suffix(".asm").read_text().splitlines()
        source = path.with_suffix(".s")
        source.write_text(
            "".join(f"L{16 * i}:\n{line}\n" for i, line in enumerate(lines))
        )
        platform = f"-p={check_code.IGA_PLATFORMS[generation]}"
        subprocess.run(
            ["iga64", "-a", "-Wnone", platform, source, "-o", path], check=True
        )
        self.assert_none(list(check_code.compare_with_iga(generation, [path])))

    def test_checker_sees_a_changed_bit(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "gen90-0.bin"
            path.with_suffix(".asm").write_text("mov (8|M0) r1.0<1>:f r2.0<8;8,1>:f\n")
            judges = []
            # As meant; from r3; and <8;16,1>, which is wider than SIMD8.
            for source in (0x8D0040, 0x8D0060, 0x910040):
                path.write_bytes(
                    (source << 64 | 0x20203AE800600001).to_bytes(16, "little")
                )
                problems = check_code.check(INSPECT, "gen90", [path])
                judges.append([problem.split(": ")[1] for problem in problems])
            self.assertEqual(judges, [[], ["iga64"], ["Cruller", "Mesa", "iga64"]])

    def test_random_programs(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            environment = {**os.environ, "CRULLER_CODE_DUMP_PATH": folder}
            subprocess.run([TEST_ENCODE], env=environment, check=True)

            for generation in check_code.IGA_PLATFORMS:
                with self.subTest(generation):
                    paths = sorted(Path(folder).glob(f"{generation}-*.bin"))
                    self.assertEqual(len(paths), 2)
                    self.assert_none(
                        list(check_code.compare_with_iga(generation, paths))
                    )
                    self.assert_assembles(generation, paths[0])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
