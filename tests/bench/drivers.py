# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Compiles the corpus with each driver's compiler, and launches it.

Results are kept beside the recording, so that a driver compiles a file once in
a run, however many figures need it.
"""

import json
import re
import shutil
import sys
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import suite

from . import process
from .process import Outcome
from .record import Launch, Program

BEIGNET = suite.PEERS["beignet"].parent
BEIGNET_FILES = {
    "OCL_BITCODE_LIB_PATH": BEIGNET / "beignet.bc",
    "OCL_PCH_PATH": BEIGNET / "beignet.pch",
    "OCL_BITCODE_LIB_20_PATH": BEIGNET / "beignet_20.bc",
    "OCL_PCH_20_PATH": BEIGNET / "beignet_20.pch",
    "OCL_HEADER_FILE_DIR": BEIGNET / "include",
}
PCI_IDS = {"skl": "0x1912", "hsw": "0x0412"}

COUNTS = ("cycles", "instructions", "lane_instructions", "message_bytes", "threads")
TIMED_REPEATS = 3


def compiler_command(
    driver: str, gpu: str, source: Path, options: str, binary: Path
) -> process.Command:
    if driver == "neo":
        return (
            *("ocloc", "compile", "-q", "-device", gpu, "-file", source),
            *("-options", options, "-out_dir", binary.parent),
            *("-output", binary.name, "-output_no_suffix"),
        )
    if driver == "beignet":
        tool = (process.built("beignet_cc"), BEIGNET / "libgbe.so", PCI_IDS[gpu])
        return (*tool, source, options, binary)
    return ("cruller-cc", "--gpu", gpu, "--stats", "-o", binary, source, "--", options)


def kernel_stats(output: str) -> dict[str, Any]:
    """What cruller-cc --stats printed, by kernel."""
    lines = map(json.loads, re.findall(r'^\{"kernel".*', output, re.M))
    return {line["kernel"]: line for line in lines}


@dataclass(frozen=True)
class Run:
    """A launch that a driver finished."""

    folder: Path
    seconds: float

    # With the cycle model on. A long launch is split into several dispatches.
    counts: Counter[str]
    simd: int

    def spills(self) -> int:
        """Instructions of the kernel that write registers to scratch."""
        listing = (self.folder / "printed.txt").read_text().split("Profile of ")[1]
        return listing.count("// scratch_write")


@dataclass(frozen=True)
class Driver:
    name: str
    gpu: str = "skl"

    # Whether launches are modelled. Otherwise they are timed.
    model: bool = True

    def __str__(self) -> str:
        return f"{self.name}-{self.gpu}"

    def folder(self, program: Program) -> Path:
        return program.source.parent / str(self) / program.source.stem

    def forget(self, program: Program) -> None:
        shutil.rmtree(self.folder(program), ignore_errors=True)

    def compile(self, program: Program) -> Outcome:
        folder = self.folder(program)
        saved = folder / "compile.json"
        if not saved.exists():
            folder.mkdir(parents=True, exist_ok=True)
            command = compiler_command(
                self.name, self.gpu, program.source, program.options, folder / "binary"
            )
            outcome = process.run(command, BEIGNET_FILES, folder)
            saved.write_text(json.dumps(asdict(outcome)))
        return Outcome(**json.loads(saved.read_text()))

    def replay(self, program: Program, launches: list[Launch], output: Path) -> str:
        # Nothing measures PoCL's compiler, so its cache may last.
        variables: dict[str, object] = {
            "POCL_CACHE_DIR": program.source.parents[1] / "pocl-cache"
        }
        if self.model:
            (output / "stats").write_text("")
            variables["CRULLER_SIM_STATS"] = output / "stats"
            variables["CRULLER_SIM_PROFILE"] = 1

        binary = self.folder(program) / "binary"
        command: process.Command = (
            *(sys.executable, "-m", "bench.replay", output),
            "1" if self.model else str(TIMED_REPEATS),
            *(program.source if self.name == "pocl" else binary, program.options),
            *(launch.folder for launch in launches),
        )
        command = process.on_driver(self.name, self.gpu, command)
        return process.run(command, variables).output

    def launch(self, program: Program) -> dict[Launch, Run | str]:
        """Each launch's run, or why there is none."""
        if self.name != "pocl" and self.compile(program).failed:
            return dict.fromkeys(program.launches, "cannot build it")

        output = self.folder(program) / ("modelled" if self.model else "timed")
        output.mkdir(parents=True, exist_ok=True)
        folders = {each: output / each.folder.name for each in program.launches}

        # A launch that takes the process down costs no other its run.
        while left := [each for each, path in folders.items() if not path.exists()]:
            printed = self.replay(program, left, output)
            if not folders[left[0]].exists():
                for each in left:
                    folders[each].mkdir()
                    (folders[each] / "printed.txt").write_text(printed)
        return {each: read_run(path) for each, path in folders.items()}


def read_run(folder: Path) -> Run | str:
    if not (folder / "result.json").exists():
        return "cannot run it"

    result = json.loads((folder / "result.json").read_text())
    dispatches = result["dispatches"]
    counts = Counter({key: sum(each[key] for each in dispatches) for key in COUNTS})
    simd = dispatches[0]["simd"] if dispatches else 0
    return Run(folder, result["seconds"], counts, simd)


OURS, NEO, BEIGNET_SKL = Driver("cruller"), Driver("neo"), Driver("beignet")
OURS_HSW, BEIGNET_HSW = Driver("cruller", "hsw"), Driver("beignet", "hsw")
OURS_TIMED, POCL = Driver("cruller", model=False), Driver("pocl", model=False)
ALL = (OURS, NEO, BEIGNET_SKL, OURS_HSW, BEIGNET_HSW, POCL)
