# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Writes a call of every builtin of OpenCL C 1.2, as Clang's header lists them."""

import re
import subprocess
import sys
from pathlib import Path

EXTENSIONS = [
    "byte_addressable_store",
    "global_int32_base_atomics",
    "global_int32_extended_atomics",
    "local_int32_base_atomics",
    "local_int32_extended_atomics",
    "int64_base_atomics",
    "int64_extended_atomics",
    "3d_image_writes",
    "depth_images",
    "fp16",
    "fp64",
]

DECLARATION = re.compile(r"^\s*(\w+)\s+(\w+)\s*\(([^()]*)\)\s*$")
ATTRIBUTE = re.compile(r"__attribute__\s*\(\(\w+\)\)")
PARAMETER_NAME = re.compile(
    r"(?<=[\s*])(?!(u?(char|short|int|long)|half|float|double)\d*$|\w+_t$)\w+$"
)


def main() -> None:
    clang, output = sys.argv[1:]
    enabled = ",".join(f"+cl_khr_{name}" for name in EXTENSIONS)
    header = subprocess.run(
        [
            clang,
            *["-target", "spir64", "-cl-std=CL1.2", "-cl-no-stdinc", "-U__SPIR__"],
            *("-Xclang", f"-cl-ext=-all,{enabled}"),
            *["-include", "opencl-c.h", "-E", "-P", "-x", "cl", "/dev/null"],
        ],
        stdout=subprocess.PIPE,
        check=True,
        text=True,
    ).stdout

    lines = ["#pragma OPENCL EXTENSION cl_khr_fp16 : enable"]
    for statement in re.sub(r"#pragma.*", "", header).split(";"):
        match = DECLARATION.match(ATTRIBUTE.sub("", statement))
        if not match:
            continue

        _, name, parameters = match.groups()
        types = [
            PARAMETER_NAME.sub("", parameter.strip())
            for parameter in parameters.split(",")
            if parameter.strip() != "void"
        ]
        declared = ", ".join(f"{type_} a{i}" for i, type_ in enumerate(types))
        passed = ", ".join(f"a{i}" for i in range(len(types)))
        lines.append(f"void f{len(lines)}({declared}) {{ (void){name}({passed}); }}")

    Path(output).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
