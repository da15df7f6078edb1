# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""The kernel files of the suites, for tools that compile and do not run them."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import suite


@dataclass(frozen=True)
class Program:
    name: str
    path: Path
    options: tuple[str, ...]
    extensions: frozenset[str]


def read_program(name: str, path: Path) -> Program | None:
    """Gives nothing for what needs more than OpenCL C 1.2, or has no file."""
    config = dict(
        re.findall(
            r"^\s*(\w+)\s*:\s*([^#\n]*?)\s*(?:#.*)?$",
            path.read_text(errors="replace").partition("[test]")[0],
            re.MULTILINE,
        )
    )
    if (
        int(config.get("clc_version_min", 10)) > 12
        or "device_regex" in config
        or "platform_regex" in config
    ):
        return None

    if "program_source_file" in config:
        path = path.parent / config["program_source_file"]
    elif path.suffix != ".cl":
        return None

    return Program(
        name,
        path,
        tuple(shlex.split(config.get("build_options", ""))),
        frozenset(config.get("require_device_extensions", "").split()),
    )


def all_programs(prefixes: tuple[str, ...]) -> list[Program]:
    programs = (
        read_program(test.name, test.program)
        for test in suite.all_tests()
        if test.program and test.name.startswith(prefixes)
    )
    return [program for program in programs if program]
