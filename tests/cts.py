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

    # The simulated machine's memory in MiB, if its work grows with that.
    memory: int | None = None

    # Further arguments for hsw, whose doubles take the longest to simulate.
    on_hsw: tuple[str, ...] = ()

    # Arguments that it looks for only after the name of the test.
    last: tuple[str, ...] = ()


def images(name: str, path: str, pitches: bool = True) -> dict[str, Program]:
    """With random sizes, with padded rows, and with the largest sizes."""
    path = f"images/{path}"
    padded = {f"{name}_pitch": Program(path, ("use_pitches",))}
    return {
        name: Program(path),
        **(padded if pitches else {}),
        f"{name}_max": Program(path, ("max_images",), memory=768),
    }


IMAGE_KERNELS = "images/kernel_read_write/test_image_streams"
NEAREST = "CL_FILTER_NEAREST"

# The arguments are those of the CTS's opencl_conformance_tests_quick.csv, but
# for the differences that docs/opencl.md lists.
PROGRAMS = {
    **{
        f"allocations_{kind}": Program(
            "allocations/test_allocations", (kind, "1"), memory=768
        )
        for kind in ("single", "multiple")
    },
    "api": Program("api/test_api"),
    "atomics": Program("atomics/test_atomics"),
    # At some sizes, such as 1024, bufferreadwriterect draws a copy that overlaps
    # itself and expects no error.
    "basic": Program("basic/test_basic", memory=768),
    "buffers": Program("buffers/test_buffers"),
    "c11_atomics": Program(
        "c11_atomics/test_c11_atomics",
        last=("-internalIterations", "10", "-maxDeviceThreads", "64"),
    ),
    "commonfns": Program("commonfns/test_commonfns"),
    "compiler": Program("compiler/test_compiler"),
    "computeinfo": Program("computeinfo/test_computeinfo"),
    "contractions": Program("contractions/test_contractions"),
    "conversions": Program("conversions/test_conversions", ("-w",), is_single=True),
    "device_execution": Program("device_execution/test_device_execution"),
    "device_timer": Program("device_timer/test_device_timer"),
    "events": Program("events/test_events"),
    "generic_address_space": Program(
        "generic_address_space/test_generic_address_space"
    ),
    "geometrics": Program("geometrics/test_geometrics"),
    "half": Program("half/test_half", ("-w",)),
    **images("image_copy", "clCopyImage/test_cl_copy_images", pitches=False),
    **images("image_fill", "clFillImage/test_cl_fill_images"),
    "image_info": Program("images/clGetInfo/test_cl_get_info"),
    "image_kernels": Program(IMAGE_KERNELS, (NEAREST,)),
    "image_kernels_max": Program(
        IMAGE_KERNELS, ("max_images", NEAREST), only=r"^\dD", memory=128
    ),
    "image_kernels_pitch": Program(
        IMAGE_KERNELS,
        ("use_pitches", NEAREST, "CL_ADDRESS_CLAMP_TO_EDGE", "UNNORMALIZED"),
        only=r"^\dD",
    ),
    "image_methods": Program("images/kernel_image_methods/test_kernel_image_methods"),
    **images("image_read_write", "clReadWriteImage/test_cl_read_write_images"),
    **images("image_samplerless", "samplerlessReads/test_samplerless_reads"),
    "integer_ops": Program("integer_ops/test_integer_ops", only="^(integer|quick)_"),
    "math_brute_force": Program(
        "math_brute_force/test_bruteforce", ("-w",), on_hsw=("-[128]",)
    ),
    "mem_host_flags": Program("mem_host_flags/test_mem_host_flags"),
    "non_uniform_work_group": Program(
        "non_uniform_work_group/test_non_uniform_work_group"
    ),
    "pipes": Program("pipes/test_pipes"),
    "printf": Program("printf/test_printf"),
    "profiling": Program("profiling/test_profiling"),
    "relationals": Program("relationals/test_relationals"),
    "select": Program("select/test_select", ("-w",)),
    "spirv_new": Program("spirv_new/test_spirv_new"),
    "subgroups": Program("subgroups/test_subgroups"),
    "svm": Program("SVM/test_svm"),
    "thread_dimensions": Program(
        "thread_dimensions/test_thread_dimensions", only="^quick_[12]d"
    ),
    "thread_dimensions_3d": Program(
        "thread_dimensions/test_thread_dimensions", ("-n", "512"), only="^quick_3d"
    ),
    "vectors": Program("vectors/test_vectors"),
    "workgroups": Program("workgroups/test_workgroups"),
}

# All run on skl, and these on the oldest and the newest addressing too.
ON_MORE_GPUS = (
    "api",
    "basic",
    "c11_atomics",
    "compiler",
    "device_execution",
    "generic_address_space",
    "math_brute_force",
    "non_uniform_work_group",
    "pipes",
    "spirv_new",
    "subgroups",
    "svm",
    "workgroups",
)


def parse_result(status: int, output: str) -> str:
    if status < 0:
        return "crash"
    if status == 0 and re.search(r"^SKIPPED|test not supported$", output, re.M):
        return "skip"
    return "pass" if status == 0 and re.search("^PASSED", output, re.M) else "fail"


def tests_of(build: Path, name: str, gpu: str) -> list[suite.Test]:
    """Each test has a process of its own, so that a crash hides no other."""
    program = PROGRAMS[name]
    path = build.resolve() / "test_conformance" / program.path
    if not path.exists():
        return []

    listing = subprocess.run([path, "--list"], capture_output=True, text=True).stdout
    command = (str(path), *program.args, *(program.on_hsw if gpu == "hsw" else ()))
    if (path.parent / "spirv_bin").is_dir():
        command += ("--spirv-binaries-path", str(path.parent / "spirv_bin"))
    if program.memory:
        command = ("env", f"CRULLER_SIM_MEMORY={program.memory}", *command)
    return [
        suite.Test(
            f"cts@{name}@{test}",
            command if program.is_single else (*command, test, *program.last),
            verdict=parse_result,
        )
        for test in re.findall(r"^\t(\w+)$", listing, re.M)
        if re.search(program.only, test)
    ]
