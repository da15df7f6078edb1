# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Runs the tests, stage by stage, and ends on one line of totals."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cts
import fuzz
import sanitizers
import spirv
import suite
from clients import CLIENTS
from suite import Test

# One for each kind of machine code and of addressing. The other names of
# cruller-run differ from these only in their size.
GPUS = ("ivb", "byt", "hsw", "bdw", "chv", "skl", "bxt", "icl")
ALL_GPUS = (*GPUS, "kbl", "glk", "cfl", "ehl")

MODES = ("spill", "simd8", "simd16", "simd32", "noopt,nosched,nocompact")

Counts = Iterator[Counter[str]]


@dataclass(frozen=True)
class Run:
    build: Path
    full: bool
    cts: Path | None
    only: str

    def suite(
        self,
        driver: str,
        gpus: Sequence[str],
        *args: str,
        sample: int | None = None,
    ) -> Counter[str]:
        """The sample applies only to a quick run."""
        side = "ours" if driver in suite.FRONTS else "peer"
        argv = ["--results", str(self.build / "results"), "--driver", driver]
        argv += ["--gpu", ",".join(gpus), *args]
        argv += ["--dump-code", str(self.code())]
        if self.full:
            argv += ["--coverage", str(self.coverage(side))]
        elif sample:
            argv += ["--sample", str(sample)]
        return suite.run_all(suite.parse_arguments(argv))

    def long_tests(self, tests: Sequence[Test], gpu: str) -> Counter[str]:
        """Programs that are not piglit's, on our own front."""
        chosen = [test for test in tests if re.search(self.only, test.name)]
        if not chosen:
            return Counter()
        argv = ["--results", str(self.build / "results"), "--timeout", "7200"]
        setting = suite.Setting("cruller", gpu)
        return suite.run_setting(chosen, setting, suite.parse_arguments(argv))

    def flavour(self) -> str:
        return self.build.name.partition("-")[0]

    def code(self) -> Path:
        return self.build / "results/code"

    def coverage(self, side: str) -> Path:
        return self.build / "results" / f"coverage-{side}.txt"


def command(*args: str | Path) -> Counter[str]:
    """One test."""
    status = subprocess.run(args, cwd=suite.ROOT).returncode
    return Counter(["failed" if status else "passed"])


def python_tests(launcher: Sequence[str], *names: str) -> Counter[str]:
    result = subprocess.run(
        [*launcher, sys.executable, "-m", "unittest", *names],
        cwd=suite.ROOT / "tests",
        env=os.environ | {"CRULLER_DEBUG": "validate,nocache"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    ran = sum(map(int, re.findall(r"^Ran (\d+) test", result.stdout, re.M)))
    if result.returncode == 0:
        return Counter(passed=ran)

    print(*launcher, result.stdout)
    failed = len(set(re.findall(r"^(?:FAIL|ERROR): (\w+)", result.stdout, re.M)))
    return Counter(passed=max(ran - failed, 0), failed=max(failed, 1))


def unit(run: Run) -> Counts:
    """each component's own tests, through Meson"""
    log = run.build / "meson-logs/testlog.json"
    log.unlink(missing_ok=True)
    args = ["meson", "test", "-C", str(run.build), "--no-rebuild", "--print-errorlogs"]
    args += ["--no-suite", "mesa", *([] if run.full else ["--no-suite", "full"])]
    if run.flavour() in SANITIZED:
        args += ["--no-suite", "peers"]
    if run.flavour() == "threads":
        args += ["--suite", "stress"]
    subprocess.run(args)
    results = [json.loads(line) for line in log.read_text().splitlines()]
    yield Counter(
        "passed" if result["result"] in ("OK", "EXPECTEDFAIL") else "failed"
        for result in results
        if result["result"] != "SKIP"
    )


def commands(run: Run) -> Counts:
    """cruller-run, --check, and bad input to each front"""
    yield python_tests([], "test_commands")
    for front in suite.FRONTS:
        yield python_tests(suite.Setting(front, "skl").launcher(), "test_application")
    yield python_tests(["cruller-run", "--gpu", "skl", "--check", "--"], "test_check")


def fronts(run: Run) -> Counts:
    """piglit and the cases on both fronts and every GPU"""
    yield run.suite("clover", ["skl"])
    yield run.suite("clover", [gpu for gpu in GPUS if gpu != "skl"], sample=15)
    yield run.suite("cruller", GPUS, "^(?!program@(execute|build))")
    yield run.suite("cruller", GPUS, "^program@(execute|build)", sample=25)
    yield run.suite("cruller", ALL_GPUS[len(GPUS) :], "^cases", sample=5)


def modes(run: Run) -> Counts:
    """the cases with spilling forced, at each SIMD width, and unoptimised"""
    debug = [f"--debug={mode}" for mode in MODES]
    yield run.suite("clover", ["skl"], "^cases", *debug)
    others = [gpu for gpu in GPUS if gpu != "skl"]
    yield run.suite("cruller", others, "^cases", *debug, sample=2)
    if run.full:
        yield run.suite("cruller", ["skl"], "^program@execute", *debug)


def translator(run: Run) -> Counts:
    """hand-made LLVM IR, run as machine code"""
    for gpu in GPUS:
        yield python_tests(suite.Setting("cruller", gpu).launcher(), "test_translator")


def sub_groups(run: Run) -> Counts:
    """sub-group and work-group functions, and Intel's extensions under NEO too"""
    sizes = ["env", f"ALL_SUB_GROUP_SIZES={'1' * run.full}"]
    for gpu in GPUS:
        launcher = suite.Setting("cruller", gpu).launcher()
        strict = ["CRULLER_SIM_RULES=strict", f"CRULLER_CODE_DUMP_PATH={run.code()}"]
        strict += [f"CRULLER_SIM_COVERAGE={run.coverage('ours')}"] * run.full
        yield python_tests([*sizes, *strict, *launcher], "test_sub_groups")

    # Read as text, since importing it opens a device.
    source = (suite.ROOT / "tests/test_sub_groups.py").read_text()
    intel_tests = source.partition("class IntelTest")[2].partition("\nclass ")[0]

    # NEO has no blocks at 32 lanes.
    neo = [*sizes, "MAX_SUB_GROUP_SIZE=16"]
    neo += [f"CRULLER_SIM_COVERAGE={run.coverage('peer')}"] * run.full
    for gpu in suite.PEER_GPUS["neo"] if run.full else ["skl"]:
        setting = suite.Setting("neo", gpu)
        expected = suite.Expectations(setting)
        names = [
            f"test_sub_groups.IntelTest.{name}"
            for name in re.findall(r"def (test_\w+)", intel_tests)
            if expected.of(f"sub-groups@{name}") == "pass"
        ]
        yield python_tests([*neo, *setting.launcher()], *names)


def spirv_stage(run: Run) -> Counts:
    """SPIR-V and SPIR through our front, and NIR through Gallium"""
    folder = "src/gallium/drivers/cruller/tests"
    kernels = (suite.ROOT / folder / "nir_kernels.cl").read_bytes()
    args = suite.parse_arguments(["--results", str(run.build / "results")])

    with tempfile.NamedTemporaryFile(suffix=".spv") as file:
        Path(file.name).write_bytes(spirv.compile_source(kernels))
        for gpu in GPUS:
            launcher = suite.Setting("cruller", gpu).launcher()
            yield command(*launcher, run.build / folder / "test_nir", file.name)
            yield python_tests(launcher, "test_il" + (gpu != "skl") * ".EveryGpu")

    for gpu in GPUS:
        cases = spirv.tests(run.build, gpu, "cases@")
        piglit = spirv.tests(run.build, gpu, "program@execute@")
        if not run.full:
            chosen = suite.sample(cases, 1, gpu) + suite.sample(piglit, 1, gpu)
        elif gpu == "skl":
            chosen = cases + suite.sample(piglit, 40, gpu)
        else:
            chosen = suite.sample(cases, 2, gpu) + suite.sample(piglit, 3, gpu)
        yield suite.run_setting(chosen, suite.Setting("cruller", gpu), args)


def features(run: Run) -> Counts:
    """docs/features.md has what Cruller reports"""
    yield command(sys.executable, "tests/features.py", "--check")


def fuzz_stage(run: Run) -> Counts:
    """random kernels give the results that they give on PoCL or Oclgrind"""
    argv = ["--results", str(run.build / "results"), "--reduce", "0"]
    argv += ["--count", "200", "--settings", "2"]
    if run.full:
        yield fuzz.run_all(fuzz.parse_arguments([*argv, "--seed", "1000"]))
    yield fuzz.run_all(fuzz.parse_arguments([*argv, "--oracle", "oclgrind"]))


def peers(run: Run) -> Counts:
    """NEO and Beignet on the simulator"""
    for peer, gpus in suite.PEER_GPUS.items():
        yield run.suite(peer, gpus, "^(program|cases)@", sample=8)


def coverage(run: Run) -> Counts:
    """a source for whatever we emit that no peer ran; after fronts and peers"""
    # The suites do not make our driver use tiled or planar surfaces.
    meson = ["meson", "test", "-C", str(run.build), "--no-rebuild", "--quiet"]
    for side, names in (("ours", "dma-buf-*"), ("peer", "*-kernels-neo-*")):
        record = f"CRULLER_SIM_COVERAGE={run.coverage(side).resolve()}"
        yield command("env", record, *meson, names)

    script = suite.ROOT / "src/cruller/sim/model/coverage.py"
    yield command(sys.executable, script, "check", *map(run.coverage, ("ours", "peer")))


def machine_code(run: Run) -> Counts:
    """iga64 and Mesa's validators, on all that fronts and modes compiled"""
    folder = "src/cruller/isa/tests"
    script, inspect = suite.ROOT / folder / "check_code.py", run.build / folder
    yield command(sys.executable, script, inspect / "isa_inspect", run.code())


def code_size(run: Run) -> Counts:
    """no kernel of a fixed set takes more instructions or spills than on record"""
    if "-llvm" in run.build.name:
        print("skipped: the record is of the default LLVM")
    else:
        yield command(sys.executable, "tests/code_size.py")


def clients(run: Run) -> Counts:
    """real programs from Debian"""
    install = ". build-aux/setup.sh && install_packages clients"
    subprocess.run(["bash", "-ec", install], cwd=suite.ROOT, check=True)
    tests = [
        Test(
            f"clients@{name}",
            (str(suite.ROOT / "tests/clients.py"), name),
            verdict=lambda status, _: "fail" if status else "pass",
        )
        for name in CLIENTS
    ]
    compiles = [test for test in tests if test.name.endswith("-kernels")]
    for gpu in ALL_GPUS:
        yield run.long_tests(tests if gpu in ("skl", "hsw") else compiles, gpu)


def cts_stage(run: Run) -> Counts:
    """the Khronos OpenCL CTS that is built in the folder of --cts"""
    if not run.cts or not (run.cts / "test_conformance").is_dir():
        sys.exit("--cts takes the folder in which CMake built the CTS")
    for name in cts.PROGRAMS:
        for gpu in ("skl", "hsw", "icl") if name in cts.ON_MORE_GPUS else ("skl",):
            tests = cts.tests_of(run.cts, name, gpu)
            print(f"-- {name}: {len(tests) or 'not built, so no'} tests", flush=True)
            yield run.long_tests(tests, gpu)


def reports(run: Run) -> Counts:
    """in a build with sanitizers: they have found nothing of ours"""
    found = sanitizers.findings(run.build)
    print(*found, sep="\n")
    yield Counter(failed=len(found), passed=not found)


def lines(run: Run) -> Counts:
    """with CRULLER_BUILD=sanitize: nine in ten of the compiler's lines have run"""
    for part in sanitizers.PARTS:
        counts = sanitizers.line_counts(run.build, part)
        share = counts["run"] / counts.total()
        print(f"{part}: {share:.1%} of {counts.total()} lines")
        yield Counter(["passed" if share >= sanitizers.LEAST_SHARE else "failed"])


def graft(run: Run) -> Counts:
    """a fresh Mesa tree with bin/graft builds, and passes a sample"""
    yield command("tests/graft.sh")


def package(run: Run) -> Counts:
    """the .deb works outside the checkout"""
    yield command("tests/package.sh")


def lint(run: Run) -> Counts:
    """bin/lint"""
    yield command("bin/lint")


STAGES: dict[str, Callable[[Run], Counts]] = {
    "unit": unit,
    "commands": commands,
    "fronts": fronts,
    "modes": modes,
    "translator": translator,
    "sub-groups": sub_groups,
    "spirv": spirv_stage,
    "fuzz": fuzz_stage,
    "peers": peers,
    "machine-code": machine_code,
    "code-size": code_size,
    "package": package,
    "coverage": coverage,
    "features": features,
    "clients": clients,
    "cts": cts_stage,
    "reports": reports,
    "lines": lines,
    "graft": graft,
    "lint": lint,
}
ONLY_IN_FULL = ("coverage", "features", "clients", "graft")

# What a build with sanitizers runs: no peers, and nothing that is installed.
SUITES = ("unit", "commands", "fronts", "modes", "translator", "sub-groups", "spirv")
SANITIZED = {
    "sanitize": [*SUITES, "fuzz", "reports", "lines"],
    "threads": ["unit", "reports"],
}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bin/test",
        description=__doc__,
        epilog="stages:\n"
        + "\n".join(f"  {name:14}{stage.__doc__}" for name, stage in STAGES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("stages", nargs="*", metavar="STAGE", help="only these")
    add("--full", action="store_true", help="whole suites, and the slow stages too")
    add("--lint", action="store_true", help="the lint stage too")
    add("--cts", type=Path, metavar="DIR", help="run the CTS that is built there")
    add("--only", default="", metavar="REGEX", help="of the clients and the CTS")
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.stages) - set(STAGES):
        parser.error(f"unknown stage '{unknown.pop()}'")

    run = Run(args.build, args.full, args.cts, args.only)
    left_out = {"lint", "cts", "reports", "lines", *(() if args.full else ONLY_IN_FULL)}
    usual = [name for name in STAGES if name not in left_out]
    usual = SANITIZED.get(run.flavour(), usual)
    names = args.stages or (["cts"] if args.cts else usual)
    names += ["lint"] if args.lint else []
    if run.flavour() in SANITIZED and "unit" in names:
        for old in (*run.build.glob("results/reports/*"), *run.build.glob("**/*.gcda")):
            old.unlink()
    if "fronts" in names:
        shutil.rmtree(run.code(), ignore_errors=True)
    if {"fronts", "peers"} <= set(names):
        for side in ("ours", "peer"):
            run.coverage(side).unlink(missing_ok=True)

    total: Counter[str] = Counter()
    for name in names:
        print(f"== {name}: {STAGES[name].__doc__}", flush=True)
        start = time.monotonic()
        counts = sum(STAGES[name](run), Counter[str]())
        verdict = f"{counts['failed']} FAILED" if counts["failed"] else "ok"
        print(f"== {name}: {verdict} ({time.monotonic() - start:.0f} s)", flush=True)
        total += counts

    print(f"{total['passed']} passed, {total['failed']} failed")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
