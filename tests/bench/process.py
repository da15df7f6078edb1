# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Runs the programs that are measured."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import suite

Command = Sequence[str | Path]

# Some peers never finish some programs.
MOST_SECONDS = 900


@dataclass(frozen=True)
class Outcome:
    output: str
    failed: bool

    # Of the whole process: CPU time, and the peak of resident memory.
    seconds: float
    kib: int

    def checked(self) -> "Outcome":
        if self.failed:
            raise SystemExit(self.output[-4000:])
        return self


def built(name: str) -> Path:
    """A file of this folder's meson.build."""
    return Path(shutil.which("cruller-run") or "").parents[4] / "tests/bench" / name


def run(
    command: Command, variables: Mapping[str, object] = {}, cwd: Path | None = None
) -> Outcome:
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile() as peak:
        # A child of ours would start from our own peak of memory.
        measure = ("/usr/bin/time", "-q", "-f", "%M", "-o", peak.name)
        process = subprocess.Popen(
            ["timeout", "--foreground", str(MOST_SECONDS), *measure, *command],
            env=os.environ | {name: str(value) for name, value in variables.items()},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        return Outcome(
            output.read().decode(errors="replace"),
            process.returncode != 0,
            usage.ru_utime + usage.ru_stime,
            int(peak.read() or 0),
        )


def on_driver(driver: str, gpu: str, command: Command) -> Command:
    return [*suite.Setting(driver, gpu).launcher(), *command]
