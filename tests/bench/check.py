# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Holds what a launch wrote against what it wrote on another driver."""

# mypy: disable-error-code="import-not-found, import-untyped"

import json
from pathlib import Path

import numpy

from .drivers import NEO, POCL, Run
from .record import Launch, Program

CHANNEL_TYPES = {0x10D2: "uint8", 0x10D3: "uint16", 0x10DB: "uint16", 0x10DE: "float32"}

# Of a float's size plus the buffer's median size. Clients build with relaxed
# math and call native functions.
TOLERANCE = 2e-3


def wrong_elements(actual: bytes, expected: bytes, element: str, slack: float) -> int:
    with numpy.errstate(all="ignore"):
        a, b = (
            numpy.frombuffer(data, element).astype(float) for data in (actual, expected)
        )
        if element == "float32":
            sizes = abs(b[numpy.isfinite(b) & (b != 0)])
            slack += TOLERANCE * (float(numpy.median(sizes)) if sizes.size else 0)
            return int((~numpy.isclose(a, b, TOLERANCE, slack, equal_nan=True)).sum())

    # Narrow integers are pixels, rounded from floats.
    return int((abs(a - b) > slack + (element != "uint32")).sum())


def difference(launch: Launch, actual: Path, expected: Path) -> str:
    """Nothing if they agree."""
    args = json.loads((launch.folder / "launch.json").read_text())["args"]
    written = {path.name for side in (actual, expected) for path in side.glob("[0-9]*")}
    if not written:
        return "writes nothing"

    for name in sorted(written):
        arg = args[int(name)]
        element = CHANNEL_TYPES[arg["format"][1]] if "format" in arg else launch.element
        a, b = (
            (
                side / name if (side / name).exists() else launch.folder / name
            ).read_bytes()
            for side in (actual, expected)
        )
        if a != b and (wrong := wrong_elements(a, b, element, launch.slack)):
            return f"differs in argument {name}, in {wrong} of its elements"
    return ""


def fault_of(run: Run | str, program: Program, launch: Launch) -> str:
    """The reference is PoCL, or NEO for what PoCL cannot run."""
    if isinstance(run, str):
        return run
    for driver in (POCL, NEO):
        reference = driver.launch(program)[launch]
        if isinstance(reference, Run):
            return difference(launch, run.folder, reference.folder)
    return "has no reference"
