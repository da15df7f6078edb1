# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Judges what the sanitizers reported, and counts the lines that ran."""

import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

HEADING = re.compile(
    r"^(?=Direct leak|Indirect leak|\S+ runtime error|\S*(?:ERROR|WARNING): \w+Sanitizer)",
    re.MULTILINE,
)
FRAME = re.compile(r"^ +#\d+ .*\(([^()]+)\+(0x\w+)\)", re.MULTILINE)

# Our front tells the sanitizer which objects are the application's to release,
# and piglit does not release its events. Clover does not tell, so what it
# allocates, and all that may hang on that, is not held against us.
CLOVER = "libMesaOpenCL"

# It provokes a fatal error of LLVM's, after which nothing can safely be freed.
LEAKS_ON_PURPOSE = "test_guard"

PARTS = ("translate", "compiler", "clc")
LEAST_SHARE = 0.9

Frame = tuple[str, str]


def symbolise(frames: Iterable[Frame], paths: dict[str, Path]) -> dict[Frame, str]:
    """Once for all, since it takes a process longer than most tests do."""
    unique = list(set(frames))
    lines = subprocess.check_output(
        ["llvm-symbolizer-15", "--output-style=GNU", "--no-inlines", "--pretty-print"],
        input="".join(
            f'"{paths.get(name, name)}" {offset}\n' for name, offset in unique
        ),
        stderr=subprocess.DEVNULL,
        text=True,
    )
    return dict(zip(unique, lines.splitlines(), strict=True))


def findings(build: Path) -> list[str]:
    """Each report that has our code on its stack, once."""
    # ThreadSanitizer gives only a module's name.
    ours = {path.name: path for path in build.glob("src/**/*") if path.is_file()}
    reports: dict[tuple[Frame, ...], str] = {}
    for path in sorted((build / "results/reports").iterdir()):
        text = path.read_text(errors="replace")
        for report in HEADING.split(text)[1:]:
            heading = report.splitlines()[0]
            frames = [each for each in FRAME.findall(report) if "san.so" not in each[0]]
            modules = [module for module, _ in frames]
            if not any(Path(each).name in ours for each in modules):
                continue
            if " leak of" in heading and LEAKS_ON_PURPOSE in path.name:
                continue
            if "Indirect leak" in heading and CLOVER in text:
                continue
            if "Direct leak" not in heading or CLOVER not in modules[0]:
                reports[tuple(frames[:12])] = f"{path.name}: {heading}"

    names = symbolise((frame for stack in reports for frame in stack), ours)
    return [
        "\n    ".join([heading, *(names[frame] for frame in stack)])
        for stack, heading in reports.items()
    ]


def line_counts(build: Path, part: str) -> Counter[str]:
    """The lines that are "run" and "missed" in a folder of src/cruller/."""
    notes = sorted((build / "src/cruller" / part).glob("lib*.p/*.gcno"))
    output = subprocess.check_output(["gcov", "--json-format", "--stdout", *notes])
    has_run: dict[tuple[str, int], bool] = {}

    for unit in output.splitlines():
        for file in json.loads(unit)["files"]:
            for line in file["lines"] if f"cruller/{part}/" in file["file"] else ():
                place = (Path(file["file"]).name, line["line_number"])
                has_run[place] = has_run.get(place, False) or line["count"] > 0

    return Counter("run" if each else "missed" for each in has_run.values())
