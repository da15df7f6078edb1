# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""cruller-run, and the judgements of the suite runner."""

import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import suite

RIGHT = "16384 of 16384 values are right"


class TestInFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))


class CrullerRunTest(TestInFolder):
    def run_with(self, *args: str, **env: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["cruller-run", *args],
            env=os.environ | env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def test_example_is_right_and_nothing_else_is_printed(self) -> None:
        for front in suite.FRONTS:
            result = self.run_with("--gpu", "skl", "--front", front, "cruller-example")
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertIn(RIGHT, result.stdout)

    def test_the_front_is_the_only_platform(self) -> None:
        for front, name in (("cruller", "Cruller"), ("clover", "Clover")):
            result = self.run_with("--gpu", "hsw", "--front", front, "clinfo", "-l")
            platform, device = result.stdout.splitlines()
            self.assertIn(name, platform)
            self.assertIn("HSW", device)

    def test_icd_takes_a_vendor_file_or_a_library(self) -> None:
        for path in (suite.PEERS["pocl"], suite.LIBRARIES / "libpocl.so.2"):
            result = self.run_with("--gpu", "skl", "--icd", str(path), "clinfo", "-l")
            self.assertEqual(result.stdout.count("Platform #"), 1)
            self.assertIn("Portable Computing Language", result.stdout)

    def test_default_is_announced(self) -> None:
        no_intel_gpu = ("env", "CRULLER_SIM_GPU=other")
        result = self.run_with("--gpu", "hsw", *no_intel_gpu, "cruller-run", "true")
        self.assertIn("simulating skl", result.stderr)

    def test_a_present_gpu_is_used_in_silence(self) -> None:
        result = self.run_with("--gpu", "hsw", "cruller-run", "clinfo", "-l")
        self.assertEqual(result.stderr, "")
        self.assertIn("HSW", result.stdout)

    def test_missing_permission_is_explained(self) -> None:
        inner = ("cruller-run", "clinfo", "-l")
        result = self.run_with("--gpu", "hsw", *inner, CRULLER_SIM_FAULT="eacces")
        self.assertIn("/dev/dri/renderD128: Permission denied", result.stderr)
        self.assertNotIn("Device", result.stdout)

    def test_stats_go_where_they_were_asked_for(self) -> None:
        script = "cd / && cruller-example && cruller-example"
        self.run_with("--gpu", "skl", "--stats", "a b.json", "sh", "-c", script)
        first, second = (self.folder / "a b.json").read_text().splitlines()
        stats = json.loads(first)
        self.assertEqual(stats["simd"] * stats["threads"], 128 * 128)
        self.assertEqual(stats["instructions"], json.loads(second)["instructions"])
        self.assertGreater(min(stats["sends"], stats["cycles"]), 0)

    def test_the_gpus_memory_follows_the_simulated_machines(self) -> None:
        # Not clinfo, which overruns a buffer of its own under AddressSanitizer.
        script = "import opencl; print(opencl.Device().memory_size())"
        query = ("env", f"PYTHONPATH={Path(__file__).parent}", "python3", "-c", script)
        result = self.run_with("--gpu", "skl", *query, CRULLER_SIM_MEMORY="1024")
        self.assertEqual(int(result.stdout), 768 << 20)

    def test_exit_status_is_the_programs(self) -> None:
        for command, status in (
            (("sh", "-c", "exit 42"), 42),
            (("sh", "-c", "kill -TERM $$"), -signal.SIGTERM),
            (("no-such-program",), 127),
            (("/",), 126),
        ):
            result = self.run_with("--gpu", "skl", *command, TMPDIR=str(self.folder))
            self.assertEqual(result.returncode, status)
            self.assertEqual(list(self.folder.iterdir()), [])

    def test_options_after_the_program_are_its_own(self) -> None:
        result = self.run_with("--gpu", "skl", "echo", "--gpu", "%s  x")
        self.assertEqual(result.stdout, "--gpu %s  x\n")

    def test_bad_usage_names_the_cause(self) -> None:
        for args, word in (
            (("--gpu", "tgl", "true"), "tgl"),
            (("--gpu", "", "true"), "unknown GPU"),
            (("--gpu", "ivb byt", "true"), "unknown GPU"),
            (("--front", "rusticl", "true"), "rusticl"),
            (("--gpu", "skl", "--icd", "absent.icd", "true"), "absent.icd"),
            (("--icd", "a", "--front", "clover", "true"), "--front"),
            (("--gpu", "skl", "--stats", "no/such", "true"), "no/such"),
            (("--replay", "absent"), "absent"),
            (("--frobnicate",), "frobnicate"),
            ((), "no program"),
        ):
            with self.subTest(args):
                result = self.run_with(*args)
                self.assertEqual(result.returncode, 2)
                self.assertIn(word, result.stderr)


class SuiteTest(TestInFolder):
    def expect(self, driver: str, **lists: str) -> suite.Expectations:
        for name, text in lists.items():
            (self.folder / f"{name.replace('_', '-')}.txt").write_text(text)
        return suite.Expectations(suite.Setting(driver, "icl"), self.folder)

    def test_any_difference_from_the_lists_fails(self) -> None:
        expected = self.expect(
            "clover", all_fails="a@b c,fail # why", icl_skips="*double* # why"
        )
        for name, allowed in (("a@b c", "fail"), ("x-double", "skip"), ("y", "pass")):
            for result in ("pass", "skip", "fail", "crash", "timeout"):
                self.assertEqual(expected.allow(name, result), result == allowed)

    def test_peers_have_lists_of_their_own(self) -> None:
        expected = self.expect(
            "neo", all_fails="a,fail # why", neo_icl_fails="b,crash # why"
        )
        self.assertEqual((expected.of("a"), expected.of("b")), ("pass", "crash"))
        self.assertTrue(expected.allow("c", "skip"))

    def test_a_line_needs_a_reason(self) -> None:
        with self.assertRaisesRegex(SystemExit, "all-skips.txt:2"):
            self.expect("clover", all_skips="# A comment.\nname")

    def test_only_a_clean_exit_passes(self) -> None:
        passed = 'PIGLIT: {"result": "pass" }'
        self.assertEqual(suite.parse_result(0, passed), "pass")
        self.assertEqual(suite.parse_result(1, passed), "fail")
        self.assertEqual(suite.parse_result(-signal.SIGSEGV, passed), "crash")
        self.assertEqual(suite.parse_result(0, ""), "fail")
