# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Runs piglit's cl profile and our cases under cruller-run.

Each result is held against the lists in .gitlab-ci/. Any difference fails the
run, an unexpected pass too.
"""

import argparse
import ast
import gzip
import hashlib
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Protocol, TypeVar
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
PIGLIT = LIBRARIES / "piglit"

FRONTS = ("cruller", "clover")
PEERS = {
    "neo": Path("/etc/OpenCL/vendors/intel.icd"),
    "beignet": LIBRARIES / "beignet/libcl.so",
    "pocl": Path("/etc/OpenCL/vendors/pocl.icd"),
    "oclgrind": Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so"),
}
PEER_GPUS = {
    "neo": ("bdw", "skl", "bxt", "icl"),
    "beignet": ("ivb", "byt", "hsw", "bdw", "chv", "skl"),
}

# What a line of a fails list may expect. A test that is known to time out, or
# to give different results from run to run, is not run.
FAILURES = ("fail", "crash", "timeout", "flake")
NOT_RUN = ("timeout", "flake")


@dataclass(frozen=True)
class Test:
    name: str
    command: tuple[str, ...]

    # The kernel file, for a test of cl-program-tester.
    program: Path | None = None

    # Makes a result of its status and output, where they are not piglit's.
    verdict: Callable[[int, str], str] | None = None


def program_test(name: str, path: Path) -> Test:
    return Test(name, (str(PIGLIT / "bin/cl-program-tester"), str(path)), path)


def all_tests() -> list[Test]:
    tests = [
        program_test(f"cases@{path.parent.name}@{path.stem}", path)
        for path in sorted((ROOT / "tests/cases").glob("*/*.cl"))
    ]
    with gzip.open(PIGLIT / "tests/cl.xml.gz") as profile:
        for element in ElementTree.parse(profile).getroot():
            name = element.attrib["name"]
            options = {
                option.attrib["name"]: ast.literal_eval(option.attrib["value"])
                for option in element
            }
            if "filename" in options:
                tests.append(program_test(name, PIGLIT / options["filename"]))
            else:
                program, *args = options["command"]
                tests.append(Test(name, (str(PIGLIT / "bin" / program), *args)))
    return tests


class Named(Protocol):
    @property
    def name(self) -> str: ...


NamedT = TypeVar("NamedT", bound=Named)


def sample(tests: Sequence[NamedT], count: int | None, seed: str) -> list[NamedT]:
    """The same seed picks the same tests, and another seed others."""
    ranked = sorted(
        tests, key=lambda test: hashlib.sha1((seed + test.name).encode()).digest()
    )
    chosen = set(ranked[:count])
    return [test for test in tests if test in chosen]


@dataclass(frozen=True)
class Setting:
    driver: str
    gpu: str
    debug: str = ""

    def __str__(self) -> str:
        return "-".join(filter(None, (self.driver, self.gpu, self.debug)))

    def launcher(self) -> list[str]:
        if self.driver in FRONTS:
            driver = ["--front", self.driver]
        else:
            driver = ["--icd", str(PEERS[self.driver])]
        gpu = [] if self.gpu == "real" else ["--gpu", self.gpu]
        return ["cruller-run", *gpu, *driver, "--"]

    def environment(self, args: argparse.Namespace) -> dict[str, str]:
        flags = (os.environ.get("CRULLER_DEBUG"), "validate,nocache", self.debug)
        variables = {
            "CRULLER_DEBUG": ",".join(filter(None, flags)),
            "CRULLER_SIM_COVERAGE": args.coverage,
            "CRULLER_SIM_RULES": "strict" if self.driver in FRONTS else None,
            "CRULLER_CODE_DUMP_PATH": args.dump_code,
            "PIGLIT_SOURCE_DIR": PIGLIT,
        }
        return os.environ | {name: str(to) for name, to in variables.items() if to}


class Expectations:
    """What the lists say of each test. The most specific list wins."""

    def __init__(self, setting: Setting, folder: Path = ROOT / ".gitlab-ci"):
        self.is_peer = setting.driver not in FRONTS
        prefixes = [f"{setting.driver}-{setting.gpu}", setting.driver]
        if not self.is_peer:
            prefixes += [setting.gpu, "all"]

        self.rules: list[tuple[str, str]] = []
        for prefix, kind in itertools.product(prefixes, ("fails", "skips")):
            path = folder / f"{prefix}-{kind}.txt"
            lines = path.read_text().splitlines() if path.exists() else []
            for number, line in enumerate(lines, 1):
                rule, _, reason = map(str.strip, line.partition("#"))
                if not rule:
                    continue
                if not reason:
                    sys.exit(f"{path}:{number}: no reason after '#'")
                if kind == "skips":
                    self.rules.append((rule, "skip"))
                    continue
                pattern, _, result = rule.rpartition(",")
                if result not in FAILURES:
                    sys.exit(
                        f"{path}:{number}: end the name with ,{'|'.join(FAILURES)}"
                    )
                self.rules.append((pattern, result))

    def of(self, name: str) -> str:
        matches = (result for rule, result in self.rules if fnmatchcase(name, rule))
        return next(matches, "pass")

    def allow(self, name: str, result: str) -> bool:
        # What a peer does not offer needs no reason from us.
        return result == self.of(name) or (self.is_peer and result == "skip")


def parse_result(status: int, output: str) -> str:
    if status < 0:
        return "crash"
    results = re.findall(r'PIGLIT: \{"result": "(\w+)" *\}', output)
    if status == 0 and results and results[-1] in ("pass", "skip"):
        return str(results[-1])
    return "fail"


def run_test(test: Test, setting: Setting, args: argparse.Namespace) -> tuple[str, str]:
    """Gives the result and the output."""
    variables = setting.environment(args)
    if test.program:
        # By its name, since LD_PRELOAD cannot take a path with a space.
        variables["LD_LIBRARY_PATH"] = str(args.results.parent / "tests")
        variables["LD_PRELOAD"] = "libregex_cache.so"

    with subprocess.Popen(
        [*setting.launcher(), *test.command],
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            output = process.communicate(timeout=args.timeout)[0]
        except subprocess.TimeoutExpired:
            # cruller-run passes this on, and cleans up.
            process.send_signal(signal.SIGTERM)
            return "timeout", process.communicate()[0]
    return (test.verdict or parse_result)(process.returncode, output), output


def first_complaint(output: str) -> str:
    pattern = r"^.*(cruller.*:|error|assert|could not|couldn't|expecting|fail).*$"
    match = re.search(pattern, output, re.IGNORECASE | re.MULTILINE)
    return match[0].strip()[:160] if match else ""


def run_setting(
    tests: Sequence[Test], setting: Setting, args: argparse.Namespace
) -> Counter[str]:
    """Counts the tests that passed, that failed, and that are listed."""
    expected = Expectations(setting)
    folder = args.results / str(setting)
    folder.mkdir(parents=True, exist_ok=True)
    record_path = folder / "results.json"
    record = json.loads(record_path.read_text()) if record_path.exists() else {}

    if args.failed:
        tests = [
            test
            for test in tests
            if test.name in record
            and not expected.allow(test.name, record[test.name]["result"])
        ]
    tests = sample(tests, args.sample, str(setting))

    def run(test: Test) -> str:
        if expected.of(test.name) in NOT_RUN:
            return "listed"

        start = time.monotonic()
        result, output = run_test(test, setting, args)
        seconds = round(time.monotonic() - start, 2)
        record[test.name] = {"result": result, "seconds": seconds}

        log = folder / (re.sub(r"[^\w@.-]", "_", test.name) + ".log")
        if result == "pass":
            log.unlink(missing_ok=True)
        else:
            log.write_text(output)
        if args.verbose:
            print(output, end="")

        if expected.allow(test.name, result):
            return "passed" if result == "pass" else "listed"
        print(
            f"{setting}: {test.name}: {result}, expected {expected.of(test.name)}"
            + ("" if result == "pass" else f": {first_complaint(output)}"),
            flush=True,
        )
        return "failed"

    start = time.monotonic()
    try:
        with ThreadPoolExecutor(args.jobs) as pool:
            counts = Counter(pool.map(run, tests))
    finally:
        record_path.write_text(json.dumps(record, indent=1, sort_keys=True))

    print(
        f"{setting}: {counts['passed']} pass, {counts['listed']} skip or are known "
        f"to fail, {counts['failed']} unexpected ({time.monotonic() - start:.0f} s)"
        + (f"; logs are in {folder}" if counts["failed"] else ""),
        flush=True,
    )
    return counts


def select(patterns: Sequence[str], exclude: str | None = None) -> list[Test]:
    return [
        test
        for test in all_tests()
        if any(re.search(pattern, test.name) for pattern in patterns or [""])
        and not (exclude and re.search(exclude, test.name))
    ]


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bin/suite", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="REGEX", help="only tests that match one")
    add("-x", "--exclude", metavar="REGEX", help="leave out tests that match")
    add("--driver", default="cruller", help=f"any of {','.join([*FRONTS, *PEERS])}")
    add("--gpu", default="skl", help="cruller-run's names with commas, or real")
    add(
        "--debug",
        action="append",
        metavar="FLAGS",
        help="CRULLER_DEBUG; give it again for another run",
    )
    add("--sample", type=int, metavar="N", help="N tests for each setting")
    add("--failed", action="store_true", help="only what last went against the lists")
    add("--timeout", type=float, default=300, metavar="SECONDS")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("-v", "--verbose", action="store_true", help="show the tests' output")
    add("--list", action="store_true", help="print names and commands, run nothing")
    add("--coverage", type=Path, metavar="FILE", help="append what the simulator ran")
    add("--dump-code", type=Path, metavar="DIR", help="save what Cruller compiles")
    add("--results", type=Path, required=True, help=argparse.SUPPRESS)

    args = parser.parse_intermixed_args(argv)
    for driver in args.driver.split(","):
        if driver not in (*FRONTS, *PEERS):
            parser.error(f"unknown driver '{driver}'")
    return args


def run_all(args: argparse.Namespace) -> Counter[str]:
    tests = select(args.patterns, args.exclude)
    if not tests:
        sys.exit("no test matches")

    if args.dump_code:
        args.dump_code.mkdir(parents=True, exist_ok=True)

    counts: Counter[str] = Counter()
    for driver, gpu, debug in itertools.product(
        args.driver.split(","), args.gpu.split(","), args.debug or [""]
    ):
        counts += run_setting(tests, Setting(driver, gpu, debug), args)
    return counts


def main() -> int:
    args = parse_arguments(sys.argv[1:])
    if args.list:
        for test in select(args.patterns, args.exclude):
            print(test.name, *test.command, sep="\t")
        return 0

    # So that the results so far are saved.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    counts = run_all(args)
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
