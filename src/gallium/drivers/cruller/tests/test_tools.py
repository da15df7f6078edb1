#!/usr/bin/env python3
# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""The self-test, capture and replay.

usage: test_tools.py CRULLER_RUN CRULLER_REPLAY PART [TEST...]

The part is a GPU's name, or a value for CRULLER_SIM_GPU.
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RUN, REPLAY, PART = sys.argv[1:4]
GPU = PART[:3]


def run(*command: object, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [str(word) for word in command],
        env={**os.environ, "CRULLER_SIM_RULES": "strict", **environment},
        capture_output=True,
        text=True,
        check=False,
    )


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.report = self.folder / "a report"

    def expect(
        self, result: subprocess.CompletedProcess[str], status: int, text: str
    ) -> None:
        output = result.stdout + result.stderr
        self.assertEqual(result.returncode, status, output[-2000:])
        self.assertTrue(text in output, output[-2000:])


class EveryGpu(InFolder):
    def test_selftest_passes_replays_and_decodes(self) -> None:
        capture = self.folder / "capture"
        selftest: list[object] = ["--selftest"]
        if PART != GPU:
            program = Path(REPLAY).with_name("cruller-selftest")
            selftest = ["env", f"CRULLER_SIM_GPU={PART}", program]

        result = run(RUN, "--gpu", GPU, "--capture", capture, *selftest, self.report)
        self.expect(result, 0, "All passed")
        self.assertEqual(result.stdout, (self.report / "report.txt").read_text())
        self.expect(run(RUN, "--replay", capture), 0, ": 0 differ, 0 could not")

        decoded = run(REPLAY, "--decode", capture)
        self.expect(decoded, 0, ": 0 have bits of no known field")

        # The pointer to this state is cleared on purpose.
        text = decoded.stdout.replace("COLOR_CALC_STATE state unavailable", "")
        for part in "GPGPU_WALKER", "kernel check:", "Surface Format":
            self.assertTrue(part in text, part)
        for complaint in "unknown", "unavailable", "not valid", "invalid binding":
            self.assertFalse(complaint in text, complaint)


class OneGpu(InFolder):
    def failed_check(self) -> Path:
        """The folder of the second check, which was made to hang."""
        result = run(
            RUN, "--gpu", GPU, "--selftest", self.report, CRULLER_SIM_FAULT="hang@2"
        )
        self.expect(result, 1, "1 failed")
        self.assertRegex(result.stdout, r"\nstore .*FAILED\n +the GPU hung")
        return self.report / "store"

    def test_replay_shows_what_differs_and_refuses_damage(self) -> None:
        capture = self.failed_check()
        (job,) = capture.glob("*.job")
        data = job.read_bytes()

        # The fill's first dword, in the last copy of its buffer.
        filled = (0x11).to_bytes(4, "little") + (0x2200).to_bytes(4, "little")
        start = data.rindex((filled + bytes.fromhex("0000330000000044")) * 16)
        job.write_bytes(data[:start] + b"\xef" + data[start + 1 :])
        result = run(RUN, "--replay", capture)
        self.expect(result, 1, "Kernels: cruller.fill16")
        self.assertRegex(result.stdout, r" 0 +\w{8} +000000ef +00000011\n +1 dwords")

        # A reserved bit of PIPELINE_SELECT.
        select = data.index(bytes.fromhex("02030469"))
        job.write_bytes(data[:select] + b"\x82" + data[select + 1 :])
        self.expect(run(REPLAY, "--decode", capture), 1, "unknown bits 00000080")

        for size in 0, 20, 100, len(data) - 1:
            job.write_bytes(data[:size])
            self.expect(run(RUN, "--replay", capture), 2, "cut short")

    def test_walkers_are_short_and_share_batches(self) -> None:
        dump = self.folder / "dump"
        result = run(
            RUN, "--gpu", GPU, "--selftest", self.report, CRULLER_SIM_DUMP=str(dump)
        )
        self.expect(result, 0, "All passed")

        dispatches = [json.loads(line) for line in dump.read_text().splitlines()]
        threads = [
            (walker["last_column"] + 1)
            * walker["end_x"]
            * walker["end_y"]
            * walker["end_z"]
            for walker in (dispatch["walker"] for dispatch in dispatches)
        ]
        starts_batch = "".join(
            "S" if any(c["name"] == "PIPELINE_SELECT" for c in d["commands"]) else "."
            for d in dispatches
        )

        # One range has 131,072 threads, and Skylake GT2 runs 168 at once.
        self.assertEqual(max(threads), 168 * 128)
        self.assertIn("S" + "." * 15, starts_batch)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[4:]])
