# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Writes docs/features.md from what each driver reports on the simulator."""

import argparse
import difflib
import json
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from ctypes import byref, c_size_t, create_string_buffer
from dataclasses import dataclass

import opencl
import suite

PAGE = suite.ROOT / "docs/features.md"

DRIVERS = {
    "cruller": ("Cruller", ("ivb", "byt", "hsw", "bdw", "chv", "skl", "bxt", "icl")),
    "beignet": ("Beignet", suite.PEER_GPUS["beignet"]),
    "neo": ("NEO", suite.PEER_GPUS["neo"]),
}

INTRODUCTION = """\
# Features by GPU

What Cruller's OpenCL 3.0 front, Beignet and Intel's NEO each report on the
simulator. A row says what is offered, not that it works.
`kbl` and `cfl` are as `skl`, `glk` as `bxt`, and `ehl` as `icl`. GPUs on which a
driver answers alike share a column.

Cruller lacks OpenGL sharing and motion estimation.

`bin/features` writes this page, and `bin/test --full` checks Cruller's columns.

"""

QUERIES = {
    "max_group_size": 0x1004,
    "address_bits": 0x100D,
    "local_size": 0x1023,
    "version": 0x102F,
    "extensions": 0x1030,
    "language": 0x103D,
    "read_write_images": 0x104C,
    "variable_size": 0x104D,
    "device_queues": 0x1051,
    "svm": 0x1053,
    "pipe_args": 0x1055,
    "il": 0x105B,
    "atomics": 0x1063,
    "non_uniform": 0x1065,
    "languages": 0x1066,
    "collectives": 0x1068,
    "generic": 0x1069,
}


@dataclass(frozen=True)
class Report:
    """Each query's bytes, in hexadecimal. One that fails has none."""

    answers: dict[str, str]

    def number(self, name: str) -> int:
        return int.from_bytes(bytes.fromhex(self.answers[name]), "little")

    def text(self, name: str) -> str:
        return bytes.fromhex(self.answers[name]).rstrip(b"\0").decode()

    def api(self) -> str:
        return self.text("version").split()[1]

    def has(self, name: str, bit: int = ~0) -> bool:
        """OpenCL 2 has all that 3.0 made optional, and no query for some."""
        if self.api() < "2.0":
            return False
        return bool(self.number(name) & bit) if self.answers[name] else self.api() < "3"

    def newest_language(self) -> str:
        entries = bytes.fromhex(self.answers["languages"])
        numbers = [
            int.from_bytes(entries[start : start + 4], "little")
            for start in range(0, len(entries), 68)
        ]
        listed = [f"{number >> 22}.{number >> 12 & 0x3FF}" for number in numbers]
        return max([*listed, self.text("language").split()[2]])


ROWS: dict[str, Callable[[Report], str | int | bool]] = {
    "OpenCL": Report.api,
    "Newest OpenCL C": Report.newest_language,
    "Newest SPIR-V": lambda r: max(re.findall(r"\d\.\d", r.text("il")), default=""),
    "Address bits": lambda r: r.number("address_bits"),
    "Largest work-group": lambda r: r.number("max_group_size"),
    "Local memory, KiB": lambda r: r.number("local_size") >> 10,
    "Non-uniform work-groups": lambda r: r.has("non_uniform"),
    "Work-group functions": lambda r: r.has("collectives"),
    "Generic address space": lambda r: r.has("generic"),
    "Sequentially consistent atomics": lambda r: r.has("atomics", 1 << 2),
    "Program-scope variables": lambda r: r.has("variable_size"),
    "Read-write images": lambda r: r.has("read_write_images"),
    "Coarse-grained SVM": lambda r: r.has("svm", 1),
    "Fine-grained SVM buffers": lambda r: r.has("svm", 2),
    "Pipes": lambda r: r.has("pipe_args"),
    "Device-side enqueue": lambda r: r.has("device_queues"),
}

# These have a row even if no driver reports them.
MISSING = ("cl_khr_gl_sharing", "cl_intel_motion_estimation")

Column = dict[str, str]


def print_answers() -> None:
    device = opencl.Device()

    def ask(query: int) -> str:
        data, size = create_string_buffer(1 << 16), c_size_t()
        room = (c_size_t(len(data)), data, byref(size))
        failed = device.library.clGetDeviceInfo(device.id, query, *room)
        return "" if failed else data.raw[: size.value].hex()

    print(json.dumps({name: ask(query) for name, query in QUERIES.items()}))


def column(driver: str, gpu: str) -> Column:
    """The cells that are not empty, by their rows."""
    command = [*suite.Setting(driver, gpu).launcher(), sys.executable, __file__]
    output = subprocess.run([*command, "--ask"], stdout=subprocess.PIPE, check=True)
    report = Report(json.loads(output.stdout.splitlines()[-1]))

    values = {row: describe(report) for row, describe in ROWS.items()}
    values |= {f"`{name}`": True for name in report.text("extensions").split()}
    return {
        row: "yes" if value is True else str(value)
        for row, value in values.items()
        if value
    }


def columns(driver: str) -> dict[str, Column]:
    """By their headings."""
    name, gpus = DRIVERS[driver]
    alike: dict[str, list[str]] = {}
    for gpu in gpus:
        alike.setdefault(json.dumps(column(driver, gpu), sort_keys=True), []).append(
            gpu
        )
    return {
        f"{name} {' '.join(gpus)}": json.loads(cells) for cells, gpus in alike.items()
    }


def line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def format_table(table: dict[str, Column]) -> str:
    named = {row for cells in table.values() for row in cells}
    extensions = (named - set(ROWS)) | {f"`{name}`" for name in MISSING}
    rows = [*ROWS, *sorted(extensions, key=lambda row: ("cl_khr_" not in row, row))]
    return (
        line(["Feature", *table])
        + "|---" * (len(table) + 1)
        + "|\n"
        + "".join(
            line([row, *(cells.get(row, "-") for cells in table.values())])
            for row in rows
        )
    )


def written_table() -> dict[str, Column]:
    headings, *rows = (
        text.strip("| ").split(" | ")
        for text in PAGE.read_text().splitlines()
        if text.startswith("| ")
    )
    return {
        heading: {row[0]: row[index] for row in rows if row[index] != "-"}
        for index, heading in enumerate(headings[1:], 1)
    }


def check() -> int:
    written = {
        heading: cells
        for heading, cells in written_table().items()
        if heading.startswith("Cruller")
    }
    old, new = (format_table(t).splitlines(True) for t in (written, columns("cruller")))
    if old != new:
        sys.stdout.writelines(difflib.unified_diff(old, new, str(PAGE), "now", n=0))
        print("run bin/features")
    return int(old != new)


def main() -> int:
    parser = argparse.ArgumentParser(prog="bin/features", description=__doc__)
    add = parser.add_argument
    add("--check", action="store_true", help="only compare Cruller's columns")
    add("--ask", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()

    if args.check:
        return check()
    if args.ask:
        print_answers()
    else:
        table = {
            heading: cells
            for name in DRIVERS
            for heading, cells in columns(name).items()
        }
        PAGE.write_text(INTRODUCTION + format_table(table))
    return 0


if __name__ == "__main__":
    sys.exit(main())
