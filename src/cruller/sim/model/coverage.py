#!/usr/bin/env python3
# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Finds what our driver runs on the simulator and no peer does.

There the driver and the simulator could share a mistake, so each such opcode,
message or command needs a source that vouches for it, in vouched.txt. The
records are the files that CRULLER_SIM_COVERAGE names.
"""

import argparse
import collections
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCES = HERE / "vouched.txt"
PAGE = HERE.parents[3] / "docs" / "unexercised.md"

HEADING = """\
# What only our driver runs

Intel's driver and Beignet prove the simulator right on all that they use. This
table has the rest: what our driver ran on a generation and neither peer did.
`src/cruller/sim/model/coverage.py write OURS PEERS` makes it from the records of
`bin/suite --coverage`. `bin/test --full` fails on an entry with no source.

| Kind | Name | Generations | Peers ran it on | Source |
|---|---|---|---|---|
"""

# The generations, as verx10, for each kind and name.
Record = dict[tuple[str, str], set[int]]


def read_record(path: Path) -> Record:
    record: Record = collections.defaultdict(set)
    for line in set(path.read_text().splitlines()):
        generation, kind, name = line.split()
        record[kind, name].add(int(generation.removeprefix("gen")))
    return record


def read_sources(path: Path) -> dict[tuple[str, str], str]:
    sources = {}
    for line in path.read_text().splitlines():
        if line and not line.startswith("#"):
            entries, source = line.split(": ", 1)
            kind, *names = entries.split()
            sources.update({(kind, name): source for name in names})
    return sources


def listed(generations: set[int]) -> str:
    return ", ".join(f"{verx10 / 10:g}" for verx10 in sorted(generations)) or "none"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["check", "write"])
    parser.add_argument("ours", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--sources", type=Path, default=SOURCES)
    parser.add_argument("--page", type=Path, default=PAGE)
    arguments = parser.parse_args()

    ours, peers = read_record(arguments.ours), read_record(arguments.peers)
    sources = read_sources(arguments.sources)
    if not ours or not peers:
        print("a record of coverage is empty")
        return 1

    rows = []
    unvouched = 0
    for (kind, name), generations in sorted(ours.items()):
        proven = peers[kind, name]
        if generations <= proven:
            continue

        where = listed(generations - proven)
        if source := sources.get((kind, name)):
            rows.append(
                f"| {kind} | `{name}` | {where} | {listed(proven)} | {source} |\n"
            )
        else:
            print(f"{kind} {name}: no peer ran it on Gen {where}, and it has no source")
            unvouched += 1

    print(
        f"{len(rows) + unvouched} of {len(ours)} entries are ours alone, {unvouched} unvouched"
    )
    if arguments.action == "write" and not unvouched:
        arguments.page.write_text(HEADING + "".join(rows))
    return int(unvouched > 0)


if __name__ == "__main__":
    sys.exit(main())
