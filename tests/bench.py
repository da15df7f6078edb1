# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Measures Cruller beside its peers, in one run, and checks every result.

  compile     CPU time and instruction counts, against Intel's ocloc
  simulate    CPU time of a launch on the simulator, against PoCL
  cycles      modelled cycles of a launch, against NEO and Beignet
  clpeak      clpeak under NEO in modelled time, against real GPUs

Each figure is a geometric mean of Cruller's value over the peer's.
"""

import argparse
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import clpeak
import programs
import suite
from run_kernel import read_launch

KERNELS = sorted((suite.ROOT / "tests/kernels").glob("*.cl"))


@dataclass(frozen=True)
class Measurement:
    figure: str
    name: str
    ours: float
    peer: float

    @property
    def ratio(self) -> float:
        return self.ours / self.peer


def run(command: Sequence[str | Path], debug: str = "") -> tuple[str, float]:
    """Gives the output, and the CPU time of the whole process."""
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            command,
            env=os.environ | {"CRULLER_DEBUG": "nocache," + debug},
            stdout=output,
            stderr=output,
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        text = output.read()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command, text)
    return text, usage.ru_utime + usage.ru_stime


def count_instructions(code: bytes) -> int:
    """Leaves out the padding, which is zeros or nop."""
    count = offset = 0
    while offset + 8 <= len(code):
        count += code[offset] & 0x7F not in (0, 0x7E)
        offset += 8 if code[offset + 3] & 0x20 else 16
    return count


def read_ocloc_kernels(binary: Path, gpu: str) -> dict[str, tuple[int, int]]:
    """Each kernel's SIMD width and instruction count."""
    folder = binary.with_name("heaps")
    run(["ocloc", "disasm", "-file", binary, "-device", gpu, "-dump", folder])

    # Token 23 is the execution environment, whose fourth dword is the width.
    pattern = r"KernelName (\w+).*?Token 23\n[^\n]*\n\s*Hex(?: \w+){12} (\w+)"
    return {
        name: (
            int(width, 16),
            count_instructions((folder / f"{name}_KernelHeap.dat").read_bytes()),
        )
        for name, width in re.findall(pattern, (folder / "PTM.txt").read_text(), re.S)
    }


def measure_program(
    program: programs.Program, gpu: str, folder: Path
) -> Iterator[Measurement]:
    ocloc: list[str | Path] = ["ocloc", "compile", "-q", "-device", gpu]
    ocloc += ["-file", program.path, "-options", " ".join(program.options)]
    ocloc += ["-out_dir", folder, "-output", "peer", "-output_no_suffix"]
    try:
        peer_time = run(ocloc)[1]
    except subprocess.CalledProcessError:
        print(f"ocloc cannot compile {program.name}", file=sys.stderr)
        return

    ours: list[str | Path] = ["cruller-cc", "--gpu", gpu, "--stats"]
    ours += ["-o", folder / "ours", program.path, "--", *program.options]
    yield Measurement("Compile time / ocloc", program.name, run(ours)[1], peer_time)

    kernels = read_ocloc_kernels(folder / "peer", gpu)
    for width in sorted({width for width, _ in kernels.values()}):
        for line in re.findall(r"^\{.*", run(ours, f"simd{width}")[0], re.M):
            stats = json.loads(line)
            peer_width, peer_count = kernels[stats["kernel"]]
            if stats["simd"] == width == peer_width:
                yield Measurement(
                    "Instructions at equal width / ocloc",
                    f"{program.name}: {stats['kernel']}",
                    stats["instructions"],
                    peer_count,
                )


def measure_compiler(args: argparse.Namespace) -> Iterator[Measurement]:
    corpus = programs.all_programs(("program@execute@",))
    corpus = [program for program in corpus if re.search(args.filter, program.name)]
    for program in suite.sample(corpus, args.sample, "bench"):
        with tempfile.TemporaryDirectory() as folder:
            yield from measure_program(program, args.gpu, Path(folder))


@dataclass(frozen=True)
class Launch:
    seconds: float
    result: bytes

    # If they were asked for, over all dispatches: a long launch is split.
    cycles: int


def launch(kernel: Path, driver: str, gpu: str, model: bool = False) -> Launch:
    with tempfile.TemporaryDirectory() as folder:
        result, stats = Path(folder, "result"), Path(folder, "stats")
        *launcher, dashes = suite.Setting(driver, gpu).launcher()
        launcher += ["--stats", str(stats), dashes] if model else [dashes]
        script = suite.ROOT / "tests/run_kernel.py"
        launches = "1" if model else "4"
        output = run([*launcher, sys.executable, script, kernel, result, launches])[0]
        dispatches = stats.read_text().splitlines() if model else []
        return Launch(
            float(output.splitlines()[-1]),
            result.read_bytes(),
            sum(json.loads(line)["cycles"] for line in dispatches),
        )


def check_result(kernel: Path, driver: str, actual: Launch, pocl: Launch) -> None:
    if "float" in read_launch(kernel)["args"][0]:
        pairs = zip(array("f", actual.result), array("f", pocl.result), strict=True)
        agree = all(math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-5) for a, b in pairs)
    else:
        agree = actual.result == pocl.result
    if not agree:
        sys.exit(f"{kernel.name}: {driver} and PoCL disagree")


def chosen_kernels(args: argparse.Namespace) -> list[Path]:
    return [kernel for kernel in KERNELS if re.search(args.filter, kernel.stem)]


def measure_simulator(args: argparse.Namespace) -> Iterator[Measurement]:
    for kernel in chosen_kernels(args):
        ours, pocl = (launch(kernel, name, args.gpu) for name in ("cruller", "pocl"))
        check_result(kernel, "cruller", ours, pocl)
        yield Measurement(
            "Simulation time / PoCL", kernel.stem, ours.seconds, pocl.seconds
        )


def measure_cycles(args: argparse.Namespace) -> Iterator[Measurement]:
    peers = [peer for peer, gpus in suite.PEER_GPUS.items() if args.gpu in gpus]
    for kernel in chosen_kernels(args):
        pocl = launch(kernel, "pocl", args.gpu)
        cycles = {}
        for driver in ("cruller", *peers):
            modelled = launch(kernel, driver, args.gpu, model=True)
            check_result(kernel, driver, modelled, pocl)
            cycles[driver] = modelled.cycles
        for peer in peers:
            yield Measurement(
                f"Modelled cycles / {peer}",
                kernel.stem,
                cycles["cruller"],
                cycles[peer],
            )


def measure_clpeak(args: argparse.Namespace) -> Iterator[Measurement]:
    for name, modelled, real in clpeak.compare():
        yield Measurement("Modelled clpeak / real GPUs", name, modelled, real)


PARTS: dict[str, Callable[[argparse.Namespace], Iterator[Measurement]]] = {
    "compile": measure_compiler,
    "simulate": measure_simulator,
    "cycles": measure_cycles,
    "clpeak": measure_clpeak,
}


def print_table(measurements: Sequence[Measurement]) -> None:
    print("| Figure | Geometric mean | Over | Worst |\n|---|---|---|---|")
    for figure in dict.fromkeys(each.figure for each in measurements):
        rows = [each for each in measurements if each.figure == figure]
        mean = statistics.geometric_mean(row.ratio for row in rows)
        worst = max(rows, key=lambda row: row.ratio)
        name = worst.name.split("@")[-1]
        print(f"| {figure} | {mean:.2f} | {len(rows)} | {worst.ratio:.2f} ({name}) |")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="bin/bench",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="default: all")
    add("--gpu", default="skl")
    add("--sample", type=int, metavar="N", help="only N of piglit's programs")
    add("--filter", default="", metavar="REGEX", help="only programs that match")
    add("--json", type=Path, metavar="FILE", help="save every measurement")
    add("-v", "--verbose", action="store_true", help="print every measurement")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"unknown part '{unknown.pop()}'")

    measurements = []
    try:
        for part in args.parts or PARTS:
            for each in PARTS[part](args):
                measurements.append(each)
                if args.verbose:
                    values = f"{each.ours:10.4g} {each.peer:10.4g} {each.ratio:6.2f}"
                    print(values, each.figure, each.name, sep="  ", flush=True)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.output}\n{error}")

    if args.json:
        args.json.write_text(json.dumps([asdict(each) for each in measurements]))
    print_table(measurements)


if __name__ == "__main__":
    main()
