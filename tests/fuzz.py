# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Runs random kernels on PoCL and on Cruller, and reduces those that differ.

Where they differ or PoCL fails, Oclgrind decides. Each batch of kernels runs
on the next few of all the combinations of GPU and mode. A reduced kernel is
written as a case for tests/cases/.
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

import clsmith
import fuzz_faults
import fuzz_kernels as kernels
import suite
from fuzz_reduce import reduce

GPUS = "ivb,byt,hsw,bdw,chv,skl,bxt,icl"

# Flags of CRULLER_DEBUG, or a build option.
MODES = ("", "simd8", "simd16", "simd32", "spill", "-cl-opt-disable")

BATCH_SIZE = 10

ORACLES = ("pocl", "oclgrind")
LAST_RESORT = "oclgrind, optimising"
WRONG = "wrong result"
UNDECIDED = "no oracle gives a result"

WITHOUT_DOUBLES = ("icl", "ehl")

# The limit on CPU time catches endless loops; this one, deadlocks.
WALL_SECONDS = 600

# What a kernel's listing shows of it. Only branches that lanes may take apart
# are if, break and while; the others are jmpi.
TRAITS = {
    "diverge": r"\b(if|break|while) \(",
    "spill": "scratch_write",
    "use barriers": "// barrier",
}
LISTING = re.compile(r"^// kernel k(\d+),.*\n((?:(?:[ (]|L\d+:).*\n)*)", re.MULTILINE)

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
        self.traits: dict[int, set[str]] = {}

    def __str__(self) -> str:
        return f"{self.setting}{self.options}"

    def start(self) -> subprocess.Popen[str]:
        script = Path(__file__).with_name("fuzz_worker.py")
        flags = ",".join(filter(None, ("validate,nocache,asm", self.setting.debug)))
        variables = {"CRULLER_DEBUG": flags, "POCL_KERNEL_CACHE": "0"}
        variables |= {"POCL_WORK_GROUP_METHOD": "loops", "POCL_DEVICES": "basic"}
        fork = ["--fork"] * (self.setting.driver == "pocl")
        return subprocess.Popen(
            [*self.setting.launcher(), sys.executable, script, *fork],
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            text=True,
            start_new_session=True,
        )

    def stop(self, kill: bool = False) -> None:
        if self.process:
            if kill:
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
            self.process = None

    def ask(self, sources: dict[int, str]) -> list[Result] | str:
        self.process = self.process or self.start()
        assert self.process.stdin and self.process.stdout
        self.errors.seek(0)
        self.errors.truncate()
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
        answer: list[Result] | str = json.loads(line) if line else "crash or hang"

        # Only a refused build leaves the driver fit to go on.
        if isinstance(answer, str) and not answer.startswith("clBuildProgram"):
            self.stop(kill=True)

        self.errors.seek(0)
        printed = self.errors.read()
        for seed, code in LISTING.findall(printed):
            found = {name for name, mark in TRAITS.items() if re.search(mark, code)}
            self.traits[int(seed)] = found

        if isinstance(answer, list):
            return answer
        return f"{answer if ready else 'deadlock'}\n{LISTING.sub('', printed)[:2000]}"

    def run(self, sources: dict[int, str]) -> list[Result]:
        answer = self.ask(sources)
        if isinstance(answer, list):
            return answer
        if len(sources) == 1:
            return [answer]
        return [self.run({seed: text})[0] for seed, text in sources.items()]

    def run_supported(self, sources: dict[int, str]) -> dict[int, Result]:
        if self.setting.gpu in WITHOUT_DOUBLES:
            sources = {s: text for s, text in sources.items() if "double" not in text}
        return dict(zip(sources, self.run(sources), strict=True))


def symptom(error: str) -> str:
    """What must stay the same while a kernel is reduced."""
    return re.sub(r"0x\w+|\d+", "N", " ".join(error.split("\n")[:2]))[:100].strip()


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


class Fuzzer:
    def __init__(self, args: argparse.Namespace):
        self.args = args
        self.counts: Counter[str] = Counter()

        # Unoptimised they are quicker, and share fewer of LLVM's passes with us.
        self.oracles = {
            name: Worker(name, "skl", "-cl-opt-disable", args.timeout)
            for name in ORACLES
        }
        self.oracles[LAST_RESORT] = Worker("oclgrind", "skl", "", args.timeout)
        self.order = sorted(ORACLES, key=lambda name: name != args.oracle)
        self.known: dict[tuple[str, str], Result] = {}

        settings = list(itertools.product(args.gpu.split(","), args.mode or MODES))
        random.Random(args.seed).shuffle(settings)
        self.num_settings = min(args.settings, len(settings))
        self.settings = itertools.cycle(settings)

    def expected(self, oracle: str, seed: int, source: str) -> Result:
        if (oracle, source) not in self.known:
            self.known[oracle, source] = self.oracles[oracle].run({seed: source})[0]

        # Oclgrind crashes on some constant expressions, which optimising folds.
        result = self.known[oracle, source]
        if oracle == "oclgrind" and isinstance(result, str):
            return self.expected(LAST_RESORT, seed, source)
        return result

    def fault(
        self, seed: int, source: str, result: Result, order: Sequence[str]
    ) -> str:
        """Empty if either oracle agrees, since each has faults of its own."""
        if isinstance(result, str):
            return symptom(result)

        answered = False
        for name in order:
            expected = self.expected(name, seed, source)
            if result == expected:
                return ""
            answered |= isinstance(expected, list)
        return WRONG if answered else UNDECIDED

    def shrink(self, seed: int, worker: Worker, wanted: str) -> None:
        tree = kernels.generate(seed)

        @functools.cache
        def fails(source: str) -> bool:
            result = worker.run({seed: source})[0]
            if isinstance(result, list) and wanted not in (WRONG, UNDECIDED):
                return False
            return self.fault(seed, source, result, ORACLES[::-1]) == wanted

        reduce(tree, lambda: fails(str(tree)))
        outputs = [self.expected(name, seed, str(tree)) for name in ORACLES]
        known = next((output for output in outputs if isinstance(output, list)), [])

        self.args.results.mkdir(parents=True, exist_ok=True)
        path = self.args.results / f"fuzz-{seed}.cl"
        path.write_text(format_case(seed, str(tree), worker, known))
        doubt = "" if outputs[0] == outputs[1] else ", on which the oracles differ"
        print(f"seed {seed}: reduced to {path}{doubt}", flush=True)

    def judge(self, seed: int, source: str, results: dict[Worker, Result]) -> None:
        faults = {
            worker: fault
            for worker, result in results.items()
            if (fault := self.fault(seed, source, result, self.order))
        }
        for worker, fault in faults.items():
            print(f"seed {seed}: {worker}: {fault}", flush=True)

        if not faults and (self.order[1], source) in self.known:
            self.counts[f"left to {self.order[1]}"] += 1
        self.counts.update(
            {trait for worker in results for trait in worker.traits.get(seed, ())}
        )

        self.counts["failed" if faults else "passed" if results else "skipped"] += 1
        if faults and self.counts["failed"] <= self.args.reduce:
            self.shrink(seed, *next(iter(faults.items())))

    def run_batch(self, seeds: Sequence[int]) -> None:
        sources = {seed: str(kernels.generate(seed)) for seed in seeds}
        first = self.order[0]
        outputs = zip(sources.values(), self.oracles[first].run(sources), strict=True)
        self.known = {(first, source): output for source, output in outputs}

        workers = [
            Worker("cruller", gpu, mode, self.args.timeout)
            for gpu, mode in itertools.islice(self.settings, self.num_settings)
        ]
        try:
            results = {worker: worker.run_supported(sources) for worker in workers}
            for seed, source in sources.items():
                own = {w: results[w][seed] for w in workers if seed in results[w]}
                self.judge(seed, source, own)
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
    add("--oracle", choices=ORACLES, default="pocl", help="the one to ask first")
    add("--settings", type=int, default=4, help="GPUs and modes for each kernel")
    add("--reduce", type=int, default=3, help="how many failures to reduce")
    add("--timeout", type=float, default=20, help="CPU seconds for one batch")
    add("--until-failure", action="store_true", help="stop at the first")
    add("--planted", action="store_true", help="count the planted faults it finds")
    add("--clsmith", type=Path, metavar="DIR", help="the CLSmith that is built there")
    add("--show", action="store_true", help="only print the first kernel")
    add("--results", type=Path, required=True, help="where reduced kernels go")
    return parser.parse_args(argv)


def run_all(args: argparse.Namespace) -> Counter[str]:
    fuzzer = Fuzzer(args)
    seeds = range(args.seed, args.seed + args.count)
    try:
        for start in range(0, len(seeds), BATCH_SIZE):
            fuzzer.run_batch(seeds[start : start + BATCH_SIZE])
            if args.until_failure and fuzzer.counts["failed"]:
                break
    finally:
        for oracle in fuzzer.oracles.values():
            oracle.stop(kill=True)
    return fuzzer.counts


def main() -> int:
    args = parse_arguments(sys.argv[1:])
    if args.show:
        print(kernels.PRELUDE, kernels.generate(args.seed), sep="", end="")
        return 0

    if args.planted:
        args.until_failure, args.reduce = True, 0
        return fuzz_faults.run(args.results.parent, lambda: run_all(args))

    seeds = range(args.seed, args.seed + args.count)
    counts = clsmith.run_all(args.clsmith, seeds) if args.clsmith else run_all(args)
    verdicts = ("passed", "failed", "skipped")
    for keys in (sorted(set(counts) - set(verdicts)), verdicts):
        print(*(f"{counts[key]} {key}" for key in keys), sep=", ")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
