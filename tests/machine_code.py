# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Has iga64 and Mesa's validators judge the code of the suites' kernels."""

import os
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import programs
import suite

JUDGE = "src/cruller/isa/check_code"


def check(build: Path, gpu: str, count: int | None) -> Counter[str]:
    expected = suite.Expectations(suite.Setting("cruller", gpu))
    corpus = [
        program
        for program in programs.all_programs(("program@execute@", "cases@"))
        if expected.of(program.name) == "pass"
    ]

    def check_program(program: programs.Program) -> str:
        with tempfile.NamedTemporaryFile() as code:
            emit: list[str | Path] = ["cruller-cc", "--gpu", gpu, "--emit", "isa"]
            emit += ["-o", code.name, program.path, "--", *program.options]
            judge: list[str | Path] = [build / JUDGE, "--gpu", gpu, code.name]
            for command in (emit, judge):
                result = subprocess.run(command, capture_output=True, text=True)
                if result.returncode:
                    complaint = (result.stdout + result.stderr)[:2000]
                    print(f"{gpu}: {program.name}:\n{complaint}", flush=True)
                    return "failed"
        return "passed"

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        counts = Counter(pool.map(check_program, suite.sample(corpus, count, gpu)))
    print(f"{gpu}: {counts['passed']} programs accepted, {counts['failed']} not")
    return counts
