# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""coverage.py, on hand-made records."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[1] / "coverage.py"
OURS = "gen90 opcode add\ngen75 opcode add\ngen90 opcode mov\ngen90 opcode add\n"
PEERS = "gen90 opcode add\ngen90 opcode mov\ngen90 opcode mad\n"


def write_page(ours: str, peers: str, sources: str) -> tuple[int, str, str]:
    """The exit status, the output, and the page if it was written."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in {"ours": ours, "peers": peers, "sources": sources}.items():
            (folder / file).write_text(text)
        options = ["--sources", "sources", "--page", "page"]
        result = subprocess.run(
            [sys.executable, SCRIPT, "write", "ours", "peers", *options],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        page = folder / "page"
        return (
            result.returncode,
            result.stdout,
            page.read_text() if page.exists() else "",
        )


class Coverage(unittest.TestCase):
    def test_an_entry_with_no_source_fails(self) -> None:
        status, output, page = write_page(OURS, PEERS, "opcode mov: elsewhere\n")
        self.assertEqual((status, page), (1, ""))
        self.assertIn("opcode add: no peer ran it on Gen 7.5,", output)

    def test_the_table_has_only_what_no_peer_ran(self) -> None:
        status, _, page = write_page(OURS, PEERS, "# note\nopcode mov add: EU p.1\n")
        self.assertEqual(status, 0)
        self.assertTrue(page.endswith("---|\n| opcode | `add` | 7.5 | 9 | EU p.1 |\n"))

    def test_an_empty_record_fails(self) -> None:
        self.assertEqual(write_page("", PEERS, "")[0], 1)


if __name__ == "__main__":
    unittest.main()
