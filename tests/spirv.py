# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""usage: spirv.py LIBRARY LEVEL FILE.cl COMMAND...

Runs a command whose OpenCL source is that file, with SPIR-V in its place.
Clang optimises at the level, such as -O2, and llvm-spirv translates. LIBRARY
is substitute_il, which makes the exchange.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import opencl
import suite

DEVICE_EXTENSIONS = 0x1030
DEVICE_OPENCL_C_FEATURES = 0x106F


def pipe(command: Sequence[str], data: bytes) -> bytes:
    return subprocess.run(
        command, input=data, stdout=subprocess.PIPE, check=True
    ).stdout


def assemble(text: str, version: str = "1.0") -> bytes:
    command = ["spirv-as", "--target-env", f"spv{version}", "-o", "-", "-"]
    return pipe(command, text.encode())


def compile_source(source: bytes, *options: str, keep_types: bool = False) -> bytes:
    clang = ["clang-15", "-cc1", "-triple", "spir64", "-emit-llvm-bc", "-x", "cl"]
    clang += ["-no-opaque-pointers", "-finclude-default-header", "-w"]
    clang += ["-fdeclare-opencl-builtins", "-ffp-contract=on", "-fgnu89-inline"]
    clang += ["-cl-std=CL1.2", "-D__OPENCL_VERSION__=300", "-D__IMAGE_SUPPORT__=1"]
    bitcode = pipe([*clang, *options, "-o", "-", "-"], source)
    translator = ["llvm-spirv-15", "--spirv-ext=+SPV_INTEL_subgroups"]
    if keep_types:
        translator += ["--preserve-ocl-kernel-arg-type-metadata-through-string"]
    return pipe([*translator, "-o", "-", "-"], bitcode)


def device_options(device: opencl.Device) -> list[str]:
    """Just what the device has, but for Intel's, which Clang does not declare."""
    names = re.findall(r"cl_khr_\w+", device.text(DEVICE_EXTENSIONS))
    features = re.findall(r"__opencl_c_\w+", device.text(DEVICE_OPENCL_C_FEATURES))
    switches = "".join(f",+{name}" for name in names + features)
    return [f"-cl-ext=-all{switches}"]


def tests(build: Path, gpu: str, prefix: str, level: str = "O0") -> list[suite.Test]:
    """The suites' programs that pass from source, as spirv@LEVEL@NAME."""
    expected = suite.Expectations(suite.Setting("cruller", gpu))
    library = build / "src/cruller/spirv/tests/libsubstitute_il.so"
    launcher = (sys.executable, __file__, str(library), f"-{level}")
    return [
        suite.Test(
            f"spirv@{level}@{test.name}",
            (*launcher, str(test.program), *test.command),
            test.program,
        )
        for test in suite.all_tests()
        if test.program
        and test.name.startswith(prefix)
        and expected.of(test.name) == "pass"
        and test.program.suffix == ".cl"
        # Only our own Clang declares the functions of Intel's extensions.
        and "cl_intel_" not in test.program.read_text()
    ]


def main() -> int:
    library, level, name, *command = sys.argv[1:]
    path = Path(name)
    source = path.read_bytes()
    given = re.findall(r"^build_options\s*:([^#\n]*)", source.decode(), re.M)

    options = [level, *device_options(opencl.Device()), f"-I{path.parent}"]

    # The command gives all of them to clBuildProgram too.
    options += [word for word in shlex.split(" ".join(given)) if "denorms" not in word]

    with tempfile.NamedTemporaryFile(suffix=".spv") as file:
        file.write(compile_source(source, *options))
        file.flush()
        preload = f"{os.environ.get('LD_PRELOAD', '')} {library}"
        variables = {"LD_PRELOAD": preload, "CRULLER_TEST_IL": file.name}
        return subprocess.run(command, env=os.environ | variables).returncode


if __name__ == "__main__":
    sys.exit(main())
