# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Compares Cruller with PoCL on CLSmith's programs.

Where they differ, Oclgrind decides. A seed is skipped if CLSmith crashes on it, if
PoCL gives no result, or if Oclgrind does not confirm that result.
"""

import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import suite

GPUS = ("ivb", "hsw", "bdw", "skl", "icl", "byt", "bxt")

# As in the paper that introduced it, "Many-Core Compiler Fuzzing". Its --atomics
# is left out: those programs depend on the order in which work-items arrive.
MODES = (
    (),
    ("--vectors",),
    ("--fake_divergence", "--group_divergence"),
    ("--fake_divergence", "--inter_thread_comm"),
    ("--atomic_reductions",),
    ("--vectors", "--fake_divergence", "--inter_thread_comm", "--atomic_reductions"),
)

# Of CPU time. Many of its programs never end.
SECONDS = {"pocl": 3, "oclgrind": 60, "cruller": 300}


PAST_LIMIT = "past the limit on private memory"


def launch(build: Path, program: Path, driver: str, gpu: str) -> str | None:
    """Each work-item's checksum."""
    command = ["prlimit", f"--cpu={SECONDS[driver]}", "--core=0"]
    command += [*suite.Setting(driver, gpu).launcher(), str(build / "cl_launcher")]
    command += ["-f", program.name, "-p", "0", "-d", "0", "---debug"]
    command += ["---disable_opts"] * (driver != "cruller")
    variables = {"POCL_KERNEL_CACHE": "0", "POCL_WORK_GROUP_METHOD": "loops"}
    variables["CRULLER_DEBUG"] = "validate,nocache"

    result = subprocess.run(
        command,
        cwd=program.parent,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    if "private memory" in result.stdout + result.stderr:
        return PAST_LIMIT

    sums = result.stdout.strip().rpartition("\n")[2]
    return sums if result.returncode == 0 and "0x" in sums else None


def judge(build: Path, seed: int, folder: Path) -> str:
    program, gpu = folder / "program.cl", GPUS[seed % len(GPUS)]
    generate = [str(build / "CLSmith"), "--seed", str(seed), *MODES[seed % len(MODES)]]
    if subprocess.run([*generate, "-o", str(program)], cwd=folder).returncode:
        return "skipped"

    for header in (*build.glob("*.h"), build.parent / "runtime/CLSmith.h"):
        (folder / header.name).symlink_to(header)

    expected = launch(build, program, "pocl", gpu)
    if not expected:
        return "skipped"

    ours = launch(build, program, "cruller", gpu)
    if ours == expected:
        return "passed"
    if ours == PAST_LIMIT:
        return PAST_LIMIT

    confirmed = launch(build, program, "oclgrind", gpu) == expected
    print(
        f"seed {seed}: {'another' if ours else 'no'} result on {gpu};",
        f"Oclgrind {'confirms' if confirmed else 'does not confirm'} PoCL's",
        flush=True,
    )
    return "failed" if confirmed else "skipped"


def run_all(build: Path, seeds: range) -> Counter[str]:
    counts: Counter[str] = Counter()
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            counts[judge(build.resolve(), seed, Path(folder))] += 1
    return counts
