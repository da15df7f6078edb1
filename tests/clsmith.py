# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Runs one of CLSmith's programs on Cruller and on PoCL, and compares them.

usage: clsmith.py BUILD_FOLDER SEED

Where they differ, Oclgrind decides. It prints a line for suite.py to judge. A
program that is too long for the oracles, or on which they differ, is undecided.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import suite

GPUS = ("ivb", "hsw", "bdw", "skl", "icl", "byt", "bxt")

# As in the paper that introduced it, "Many-Core Compiler Fuzzing".
MODES = (
    (),
    ("--vectors",),
    ("--fake_divergence", "--group_divergence"),
    ("--fake_divergence", "--inter_thread_comm"),
    ("--atomics", "--atomic_reductions"),
    ("--vectors", "--fake_divergence", "--inter_thread_comm", "--atomic_reductions"),
)

# Of CPU time. Many of its programs never end.
SECONDS = {"pocl": 10, "oclgrind": 60, "cruller": 300}


def launch(build: Path, program: Path, driver: str, gpu: str) -> str | None:
    """Each work-item's checksum."""
    command = ["prlimit", f"--cpu={SECONDS[driver]}", "--core=0"]
    command += [*suite.Setting(driver, gpu).launcher(), str(build / "cl_launcher")]
    command += ["-f", program.name, "-p", "0", "-d", "0"]
    command += ["---disable_opts"] * (driver != "cruller")
    variables = {"POCL_KERNEL_CACHE": "0", "POCL_WORK_GROUP_METHOD": "loops"}
    variables["CRULLER_DEBUG"] = "validate,nocache"

    result = subprocess.run(
        command,
        cwd=program.parent,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=None if driver == "cruller" else subprocess.DEVNULL,
        text=True,
    )
    sums = result.stdout.strip().rpartition("\n")[2]
    return sums if result.returncode == 0 and "," in sums else None


def judge(build: Path, seed: int, folder: Path) -> str:
    program, gpu = folder / "program.cl", GPUS[seed % len(GPUS)]
    generate = [build / "CLSmith", "--seed", str(seed), *MODES[seed % len(MODES)]]
    subprocess.run([*generate, "-o", program], cwd=folder, check=True)
    for header in (*build.glob("*.h"), build.parent / "runtime/CLSmith.h"):
        (folder / header.name).symlink_to(header)

    expected = launch(build, program, "pocl", gpu)
    if not expected:
        return "undecided: PoCL gives no result"
    if launch(build, program, "cruller", gpu) == expected:
        return "agrees"
    if launch(build, program, "oclgrind", gpu) != expected:
        return "undecided: Oclgrind does not confirm PoCL"
    return f"differs on {gpu}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        verdict = judge(Path(sys.argv[1]).resolve(), int(sys.argv[2]), Path(scratch))
    print(verdict)
    sys.exit(verdict.startswith("differs"))
