# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Fails when a fixed set of kernels takes more instructions or spills.

After a change that is worth its growth, or that shrinks them:

    bin/run python3 tests/code_size.py --refresh
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import suite
from bench import generated

RECORD = suite.ROOT / ".gitlab-ci/code-size.txt"
GPUS = ("ivb", "hsw", "bdw", "skl", "icl")
KEYS = ("simd", "instructions", "spills", "fills")

# Those of piglit's programs that come from applications.
PIGLIT_PROGRAMS = ("gegl-*.cl", "pyrit-*.cl", "sha256-*.cl")

Sizes = dict[str, list[int]]


def sources(folder: Path) -> Iterator[Path]:
    yield from sorted((suite.ROOT / "tests/kernels").glob("*.cl"))
    for pattern in PIGLIT_PROGRAMS:
        yield from sorted((suite.PIGLIT / "tests/cl/program/execute").glob(pattern))
    for shape in generated.SHAPES:
        path = folder / f"{shape.__name__}.cl"
        path.write_text(shape(150))
        yield path


def measure() -> Sizes:
    sizes = {}
    with tempfile.TemporaryDirectory() as folder:
        for path in sources(Path(folder)):
            for gpu in GPUS:
                command = ["cruller-cc", "--gpu", gpu, "--stats", str(path), "--", "-w"]
                for stats in map(
                    json.loads, subprocess.check_output(command).splitlines()
                ):
                    name = f"{path.stem}/{stats['kernel']}/{gpu}"
                    sizes[name] = [stats[key] for key in KEYS]
    return sizes


def read_record() -> Sizes:
    lines = map(str.split, RECORD.read_text().splitlines()[1:])
    return {name: [*map(int, counts)] for name, *counts in lines}


def write_record(sizes: Sizes) -> None:
    lines: list[tuple[str, ...]] = [("# Written by tests/code_size.py", *KEYS)]
    lines += [(name, *map(str, counts)) for name, counts in sizes.items()]
    RECORD.write_text("".join(" ".join(line) + "\n" for line in lines))


def main() -> int:
    if sys.argv[1:] == ["--refresh"]:
        write_record(measure())
        return 0

    before, now = read_record(), measure()
    failed = False
    for name in sorted(before.keys() ^ now.keys()):
        print(f"{name} is {'gone' if name in before else 'not on record'}")
        failed = True

    for index, key in enumerate(KEYS[1:], 1):
        pairs = {name: (before[name], now[name]) for name in now if name in before}
        for name, (old, new) in pairs.items():
            if new[index] > old[index]:
                change = f"{old[index]} at SIMD{old[0]} -> {new[index]} at SIMD{new[0]}"
                print(f"{name}: {key} {change}")
                failed = True
        totals = (sum(pair[side][index] for pair in pairs.values()) for side in (0, 1))
        print("total {}: {} -> {}".format(key, *totals))

    if failed:
        print(f"\n{__doc__}")
    return failed


if __name__ == "__main__":
    sys.exit(main())
