# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""The figure of what a launch costs the host."""

from . import process
from .figures import Figure, Findings, Measurement, Work

ENQUEUE = Figure("Host's time to enqueue and flush / NEO", 1)


def enqueue(_: Work) -> Findings:
    """the host's CPU time to enqueue and flush a small kernel, against NEO"""

    def seconds(driver: str) -> float:
        tool = (process.built("host_time"), "enqueue")
        command = process.on_driver(driver, "skl", tool)
        return float(process.run(command, {"CRULLER_SIM_THREADS": 1}).checked().output)

    yield Measurement(ENQUEUE, "enqueue", seconds("cruller"), seconds("neo"))
