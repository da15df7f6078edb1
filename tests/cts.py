# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""The tests of a built Khronos OpenCL CTS, for suite.py to run and judge."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import suite


@dataclass(frozen=True)
class Program:
    path: str
    args: tuple[str, ...] = ()

    # Which of its tests make up the CTS's own quick run.
    only: str = ""

    # It has one test, and its arguments name parts of that.
    is_single: bool = False


# The long ones are in their quick ("wimpy") modes.
PROGRAMS = {
    "allocations": Program("allocations/test_allocations", ("single", "5", "all")),
    "api": Program("api/test_api"),
    "atomics": Program("atomics/test_atomics"),
    "basic": Program("basic/test_basic"),
    "buffers": Program("buffers/test_buffers"),
    "commonfns": Program("commonfns/test_commonfns"),
    "compiler": Program("compiler/test_compiler"),
    "computeinfo": Program("computeinfo/test_computeinfo"),
    "contractions": Program("contractions/test_contractions"),
    "conversions": Program("conversions/test_conversions", ("-w",), is_single=True),
    "device_timer": Program("device_timer/test_device_timer"),
    "events": Program("events/test_events"),
    "geometrics": Program("geometrics/test_geometrics"),
    "half": Program("half/test_half", ("-w",)),
    "image_copy": Program("images/clCopyImage/test_cl_copy_images"),
    "image_fill": Program("images/clFillImage/test_cl_fill_images"),
    "image_info": Program("images/clGetInfo/test_cl_get_info"),
    "image_kernels": Program("images/kernel_read_write/test_image_streams"),
    "image_methods": Program("images/kernel_image_methods/test_kernel_image_methods"),
    "image_read_write": Program("images/clReadWriteImage/test_cl_read_write_images"),
    "image_samplerless": Program("images/samplerlessReads/test_samplerless_reads"),
    "integer_ops": Program("integer_ops/test_integer_ops", only="^(integer|quick)_"),
    "math_brute_force": Program("math_brute_force/test_bruteforce", ("-w",)),
    "mem_host_flags": Program("mem_host_flags/test_mem_host_flags"),
    "non_uniform_work_group": Program(
        "non_uniform_work_group/test_non_uniform_work_group"
    ),
    "printf": Program("printf/test_printf"),
    "profiling": Program("profiling/test_profiling"),
    "relationals": Program("relationals/test_relationals"),
    "select": Program("select/test_select", ("-w",)),
    "thread_dimensions": Program(
        "thread_dimensions/test_thread_dimensions", only="^quick"
    ),
    "vectors": Program("vectors/test_vectors"),
}

# All run on skl, and these on the oldest and the newest addressing too.
ON_MORE_GPUS = ("api", "basic", "compiler", "math_brute_force")


def parse_result(status: int, output: str) -> str:
    if status < 0:
        return "crash"
    if status == 0 and re.search(r"^SKIPPED|test not supported$", output, re.M):
        return "skip"
    return "pass" if status == 0 and re.search("^PASSED", output, re.M) else "fail"


def tests_of(build: Path, name: str) -> list[suite.Test]:
    """Each test has a process of its own, so that a crash hides no other."""
    program = PROGRAMS[name]
    path = build.resolve() / "test_conformance" / program.path
    if not path.exists():
        return []

    listing = subprocess.run([path, "--list"], capture_output=True, text=True).stdout
    return [
        suite.Test(
            f"cts@{name}@{test}",
            (str(path), *program.args, *([] if program.is_single else [test])),
            verdict=parse_result,
        )
        for test in re.findall(r"^\t(\w+)$", listing, re.M)
        if re.search(program.only, test)
    ]
