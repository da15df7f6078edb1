# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Runs random kernels on PoCL and on Cruller, and reduces those that differ.

Each batch of kernels runs on the next few of all the combinations of GPU and
mode. A reduced kernel is written as a case for tests/cases/.
"""

import argparse
import functools
import itertools
import json
import os
import random
import re
import select
import signal
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import fuzz_kernels as kernels
import suite
from fuzz_reduce import reduce

GPUS = "ivb,byt,hsw,bdw,chv,skl,bxt,icl"

# Flags of CRULLER_DEBUG, or a build option.
MODES = ("", "simd8", "simd16", "simd32", "spill", "-cl-opt-disable")

BATCH_SIZE = 5

WITHOUT_DOUBLES = ("icl", "ehl")

# The limit on CPU time catches endless loops; this one, deadlocks.
WALL_SECONDS = 600

# A kernel's output, or why there is none.
Result = list[int] | str


class Worker:
    """A process with one driver, started again if it dies."""

    def __init__(self, driver: str, gpu: str, mode: str, timeout: float):
        self.options = mode if mode.startswith("-") else ""
        self.setting = suite.Setting(driver, gpu, "" if self.options else mode)
        self.timeout = timeout
        self.process: subprocess.Popen[str] | None = None
        self.errors = tempfile.TemporaryFile("a+")  # noqa: SIM115

    def __str__(self) -> str:
        return f"{self.setting}{self.options}"

    def start(self) -> subprocess.Popen[str]:
        script = Path(__file__).with_name("fuzz_worker.py")
        flags = ",".join(filter(None, ("validate,nocache", self.setting.debug)))
        variables = {"CRULLER_DEBUG": flags, "POCL_KERNEL_CACHE": "0"}
        variables["POCL_WORK_GROUP_METHOD"] = "loops"
        return subprocess.Popen(
            [*self.setting.launcher(), sys.executable, script],
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            text=True,
            start_new_session=True,
        )

    def stop(self) -> None:
        if self.process:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
            self.process = None

    def ask(self, sources: dict[int, str]) -> list[list[int]] | str:
        self.process = self.process or self.start()
        assert self.process.stdin and self.process.stdout
        self.errors.truncate(0)
        source = kernels.PRELUDE + "".join(sources.values())
        request = {
            "source": source,
            "options": f"-w {self.options}",
            "seeds": list(sources),
            "seconds": self.timeout,
        }
        print(json.dumps(request), file=self.process.stdin, flush=True)

        ready = select.select([self.process.stdout], [], [], WALL_SECONDS)[0]
        line = self.process.stdout.readline() if ready else ""
        answer: list[list[int]] | str = json.loads(line) if line else "crash or hang"
        if isinstance(answer, list):
            return answer

        # Only a refused build leaves the driver fit to go on.
        if not answer.startswith("clBuildProgram"):
            self.stop()
        self.errors.seek(0)
        return f"{answer if ready else 'deadlock'}\n{self.errors.read(2000)}"

    def run(self, sources: dict[int, str]) -> list[Result]:
        answer = self.ask(sources)
        if isinstance(answer, list):
            return list(answer)
        if len(sources) == 1:
            return [answer]
        return [self.run({seed: text})[0] for seed, text in sources.items()]

    def run_supported(self, sources: dict[int, str]) -> dict[int, Result]:
        if self.setting.gpu in WITHOUT_DOUBLES:
            sources = {s: text for s, text in sources.items() if "double" not in text}
        return dict(zip(sources, self.run(sources), strict=True))


def symptom(result: Result, expected: Result) -> str:
    """What must stay the same while a kernel is reduced; empty if all is well."""
    if isinstance(result, str):
        return re.sub(r"0x\w+|\d+", "N", " ".join(result.split("\n")[:2]))[:100]
    return "wrong result" if isinstance(expected, list) and result != expected else ""


def format_case(seed: int, source: str, worker: Worker, expected: list[int]) -> str:
    def words(prefix: str, values: Sequence[int]) -> str:
        text = f"{prefix} {' '.join(map(hex, values))}"
        return " \\\n        ".join(textwrap.wrap(text, 90))

    data, struct = kernels.inputs(seed)
    output = f"0 buffer uint[{len(expected)}]"
    lines = [
        f"// Reduced from the fuzzer's seed {seed}, which failed on {worker}.",
        f"/*!\n[config]\nname: fuzz-{seed}\nclc_version_min: 12",
        f"build_options: -w {worker.options}".rstrip(),
        f"[test]\nname: reduced\nkernel_name: k{seed}\ndimensions: 1",
        f"global_size: {kernels.GLOBAL_SIZE} 0 0",
        f"local_size: {kernels.GROUP_SIZE} 0 0",
        f"arg_in: {output} repeat 0",
        words(f"arg_out: {output}", expected),
        words(f"arg_in: 1 buffer uint[{len(data)}]", data),
        words("arg_in: 2 uint16", struct),
        "!*/",
    ]
    return "\n".join(lines) + "\n" + kernels.PRELUDE + source


def shrink(seed: int, worker: Worker, oracle: Worker, wanted: str) -> str:
    tree = kernels.generate(seed)

    @functools.cache
    def fails(source: str) -> bool:
        result = worker.run({seed: source})[0]
        needs_oracle = wanted == "wrong result" and isinstance(result, list)
        expected = oracle.run({seed: source})[0] if needs_oracle else ""
        return symptom(result, expected) == wanted

    reduce(tree, lambda: fails(str(tree)))
    return str(tree)


class Fuzzer:
    def __init__(self, args: argparse.Namespace):
        self.args = args
        self.counts: Counter[str] = Counter()

        # Unoptimised it is quicker, and shares fewer of LLVM's passes with us.
        self.pocl = Worker("pocl", "skl", "-cl-opt-disable", 10 * args.timeout)

        settings = list(itertools.product(args.gpu.split(","), args.mode or MODES))
        random.Random(args.seed).shuffle(settings)
        self.num_settings = min(args.settings, len(settings))
        self.settings = itertools.cycle(settings)

    def report(
        self, seed: int, worker: Worker, wanted: str, passing: Sequence[Worker]
    ) -> None:
        """A setting of ours that passes is a much quicker oracle than PoCL."""
        for oracle in (*passing[:1], self.pocl):
            source = shrink(seed, worker, oracle, wanted)
            expected = self.pocl.run({seed: source})[0]
            confirmed = symptom(worker.run({seed: source})[0], expected) == wanted
            if confirmed or isinstance(expected, str):
                break

        self.args.results.mkdir(parents=True, exist_ok=True)
        path = self.args.results / f"fuzz-{seed}.cl"
        known = expected if isinstance(expected, list) else []
        path.write_text(format_case(seed, source, worker, known))
        print(f"seed {seed}: reduced to {path}", flush=True)

    def judge(self, seed: int, expected: Result, results: dict[Worker, Result]) -> None:
        """Where PoCL gives nothing, our settings must still agree."""
        outputs = (
            out for out in (expected, *results.values()) if isinstance(out, list)
        )
        reference = next(outputs, expected)
        symptoms = {worker: symptom(results[worker], reference) for worker in results}
        failing = [worker for worker in results if symptoms[worker]]
        if isinstance(expected, str):
            print(
                f"seed {seed}: PoCL gives no result: {expected[:300].strip()}",
                flush=True,
            )
        for worker in failing:
            print(f"seed {seed}: {worker}: {symptoms[worker]}", flush=True)

        verdict = "passed" if results and isinstance(expected, list) else "unchecked"
        self.counts["failed" if failing else verdict] += 1
        if failing and self.counts["failed"] <= self.args.reduce:
            passing = [worker for worker in results if worker not in failing]
            self.report(seed, failing[0], symptoms[failing[0]], passing)

    def run_batch(self, seeds: Sequence[int]) -> None:
        sources = {seed: str(kernels.generate(seed)) for seed in seeds}
        workers = [
            Worker("cruller", gpu, mode, self.args.timeout)
            for gpu, mode in itertools.islice(self.settings, self.num_settings)
        ]
        try:
            expected = self.pocl.run(sources)
            results = {worker: worker.run_supported(sources) for worker in workers}
            for seed, wanted in zip(seeds, expected, strict=True):
                own = {w: results[w][seed] for w in workers if seed in results[w]}
                self.judge(seed, wanted, own)
        finally:
            for worker in workers:
                worker.stop()


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bin/fuzz", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="of the first kernel")
    add("--count", type=int, default=100, help="how many kernels")
    add("--gpu", default=GPUS, help="names separated by commas")
    add("--mode", action="append", help="debug flags or a build option; repeatable")
    add("--settings", type=int, default=4, help="GPUs and modes for each kernel")
    add("--reduce", type=int, default=3, help="how many failures to reduce")
    add("--timeout", type=float, default=5, help="CPU seconds for one batch")
    add("--show", action="store_true", help="only print the first kernel")
    add("--results", type=Path, required=True, help="where reduced kernels go")
    return parser.parse_args(argv)


def run_all(args: argparse.Namespace) -> Counter[str]:
    fuzzer = Fuzzer(args)
    seeds = range(args.seed, args.seed + args.count)
    try:
        for start in range(0, len(seeds), BATCH_SIZE):
            fuzzer.run_batch(seeds[start : start + BATCH_SIZE])
    finally:
        fuzzer.pocl.stop()
    return fuzzer.counts


def main() -> int:
    args = parse_arguments(sys.argv[1:])
    if args.show:
        print(kernels.PRELUDE, kernels.generate(args.seed), sep="", end="")
        return 0

    counts = run_all(args)
    print(
        *(f"{counts[key]} {key}" for key in ("passed", "failed", "unchecked")), sep=", "
    )
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
