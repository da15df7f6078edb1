#!/usr/bin/env python3
# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Has three judges read the machine code that CRULLER_CODE_DUMP_PATH collected.

Our validator and Mesa's must accept every instruction. From Gen7.5 on, Intel's
iga64 must decode each, with no warning, to the instruction that the encoder
was given. Programs are joined into few large batches: starting iga64 costs
more than decoding a kernel.
"""

import argparse
import collections
import functools
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

IGA_PLATFORMS = {
    "gen75": "7p5",
    "gen80": "8",
    "gen80lp": "8",
    "gen90": "9",
    "gen90lp": "9",
    "gen110": "11",
    "gen110lp": "11",
}

BATCH_BYTES = 1 << 20
INSTRUCTION_BYTES = 16
MOST_REPORTS = 40

FLOAT_FORMATS = {"hf": "<e", "f": "<f", "df": "<d"}
NAN_BITS = {"hf": (16, 10), "f": (32, 23), "df": (64, 52)}
TYPE_BITS = {"w": 16, "uw": 16, "q": 64, "uq": 64, "df": 64}

IMMEDIATE = re.compile(r"(-?(?:\d[\w.+-]*|inf|[qs]nan\(\w+\))):(\w+)")
IGA_LINE = re.compile(r"/\* \[(\w+)\] *\*/(.*)")


def immediate_bits(value: str, kind: str) -> int:
    """The bits of an immediate, however it is spelled."""
    if nan := re.fullmatch(r"(-?)([qs])nan\((\w+)\)", value):
        size, fraction = NAN_BITS[kind]
        exponent = (1 << size - 1) - (1 << fraction)
        quiet = (nan[2] == "q") << fraction - 1
        return len(nan[1]) << size - 1 | exponent | quiet | int(nan[3], 0)
    if kind in FLOAT_FORMATS and "0x" not in value:
        return int.from_bytes(struct.pack(FLOAT_FORMATS[kind], float(value)), "little")
    return int(value, 0) % (1 << TYPE_BITS.get(kind, 32))


@functools.lru_cache(maxsize=1 << 18)
def spelling(word: str) -> str:
    """One spelling for what the two printers may write in two."""
    if immediate := IMMEDIATE.fullmatch(word):
        return f"{immediate_bits(*immediate.groups()):#x}:{immediate[2]}"
    if word.startswith("0x"):
        return hex(int(word, 16))

    # IGA leaves out a message's type if it is the usual one.
    if word.endswith(":ud") and "<" not in word:
        return word.removesuffix(":ud")

    # It writes "~" on Haswell too, where logic operations negate.
    word = re.sub(r"^~", "-", word)
    return re.sub(r"^(ce|sp|ip|null)\.0", r"\1", word).replace(",0]", "]")


def fields(text: str) -> list[str]:
    """An instruction's words, and then its options."""
    body, _, options = text.partition("//")[0].partition("{")
    words = list(map(spelling, body.split()))

    # IGA takes dim's double for a float.
    if "dim" in words:
        words.pop()

    if options:
        words += sorted(set(options.rstrip("} ").split(",")) - {"Compacted"})
    return words


def run_iga(generation: str, code: bytes) -> tuple[dict[int, str], str]:
    """Each instruction's text by its offset, and iga64's complaints."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(code)
        file.flush()
        command = ["iga64", "-d", "-n", "-Wall", "-Xprint-pc", "--output-on-fail"]
        result = subprocess.run(
            [*command, f"-p={IGA_PLATFORMS[generation]}", file.name],
            capture_output=True,
            text=True,
            check=False,
        )

    lines = (IGA_LINE.match(line) for line in result.stdout.splitlines())
    return {int(line[1], 16): line[2] for line in lines if line}, result.stderr


def offsets_of(code: bytes) -> list[int]:
    """Where each instruction starts, and where the last one ends."""
    offsets = [0]
    while offsets[-1] < len(code):
        is_compact = code[offsets[-1] + 3] & 0x20
        offsets.append(offsets[-1] + (8 if is_compact else INSTRUCTION_BYTES))
    return offsets


def with_distances(text: str, index: int, offsets: list[int]) -> str:
    """Turns labels, which count uncompacted instructions, into distances."""
    if " L" not in text:
        return text
    origin = 0 if "calla" in text else offsets[index]
    return re.sub(
        r"\bL(\d+)",
        lambda label: str(offsets[int(label[1]) // INSTRUCTION_BYTES] - origin),
        text,
    )


def batches(paths: list[Path]) -> Iterator[list[Path]]:
    batch: list[Path] = []
    size = 0
    for path in paths:
        batch.append(path)
        size += path.stat().st_size
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def compare_with_iga(generation: str, paths: list[Path]) -> Iterator[str]:
    programs = [path.read_bytes() for path in paths]
    decoded, complaints = run_iga(generation, b"".join(programs))
    warnings = {
        int(offset, 16): text
        for offset, text in re.findall(r"byte offset (\w+): (.*)", complaints)
    }
    unplaced = bool(complaints) and not warnings

    start = 0
    for path, code in zip(paths, programs, strict=True):
        offsets = offsets_of(code)
        lines = path.with_suffix(".asm").read_text().splitlines()
        if len(offsets) - 1 != len(lines):
            yield f"{path}: {len(lines)} instructions were meant"
            lines = []

        for index, line in enumerate(lines):
            meant = with_distances(line, index, offsets)
            read = decoded.get(start + offsets[index], "nothing")
            warning = warnings.pop(start + offsets[index], None)
            if warning or fields(meant) != fields(read):
                verdict = warning or f"read {' '.join(fields(read))}"
                yield f"{path}+{offsets[index]}: iga64: {verdict}: {' '.join(fields(meant))}"
        start += len(code)

    if warnings or unplaced:
        yield f"{paths[0]} and after: iga64: {complaints[:1000]}"


def check(inspect: Path, generation: str, paths: list[Path]) -> Iterator[str]:
    result = subprocess.run(
        [inspect, "validate", generation],
        input="".join(f"{path}\n" for path in paths),
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if result.returncode:
        yield from result.stdout.splitlines() or [f"{inspect} failed on {generation}"]

    if generation in IGA_PLATFORMS:
        for batch in batches(paths):
            yield from compare_with_iga(generation, batch)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inspect", type=Path, help="the isa_inspect program")
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()

    programs = collections.defaultdict(list)
    for path in sorted(arguments.directory.glob("gen*.bin")):
        programs[path.name.partition("-")[0]].append(path)

    if not programs:
        print(f"{arguments.directory} holds no machine code")
        return 1

    total = 0
    for generation, paths in programs.items():
        problems = list(check(arguments.inspect, generation, paths))
        size = sum(path.stat().st_size for path in paths)
        for problem in problems[:MOST_REPORTS]:
            print(problem)
        print(
            f"{generation}: {len(paths)} programs, {size} bytes, {len(problems)} problems"
        )
        total += len(problems)

    return int(total > 0)


if __name__ == "__main__":
    sys.exit(main())
