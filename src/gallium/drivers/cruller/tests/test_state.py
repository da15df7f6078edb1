#!/usr/bin/env python3
# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Compares the hardware state that we set with a peer's, field by field.

Both drivers run the same dispatches on the simulator, which decodes their
state. Every difference needs a reason in state-differences.txt, and every
reason there must be needed wherever it says.

usage: test_state.py CRULLER_RUN DISPATCHES PEER GPU
"""

import fnmatch
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PEERS = {
    "neo": Path("/etc/OpenCL/vendors/intel.icd"),
    "beignet": Path("/usr/lib/x86_64-linux-gnu/beignet/libcl.so"),
}
SKIPPED = 77

# By their numbers of groups in dispatches.c.
KERNELS = {13: "plain", 11: "local_memory", 7: "images"}

# Where things lie in memory is not compared.
PLACES = {"address"} | {
    f"{thing}_offset"
    for thing in ("binding", "border", "data", "kernel", "sampler", "scratch")
}

SURFACE_BUFFER = 4

# Each field's values, over all that is dispatched.
State = dict[str, set[object]]


def fields(prefix: str, structure: dict[str, int]) -> Iterator[tuple[str, object]]:
    for name, value in structure.items():
        if name not in PLACES:
            yield f"{prefix}.{name}", value


def command_facts(command: dict[str, Any]) -> Iterator[tuple[str, object]]:
    name, dwords = command["name"], command["dwords"]
    yield f"command.{name}", True
    if name == "PIPE_CONTROL":
        for bit in range(32):
            if dwords[1] >> bit & 1:
                yield f"command.PIPE_CONTROL.bit{bit}", True
    elif name == "PIPELINE_SELECT":
        yield "command.PIPELINE_SELECT.dword", hex(dwords[0])


def dispatch_facts(dispatch: dict[str, Any]) -> Iterator[tuple[str, object]]:
    for structure in "vfe", "descriptor", "walker":
        yield from fields(structure, dispatch[structure])
    for offset, value in dispatch["registers"].items():
        yield f"register.{offset}", hex(value)
    for name, heap in dispatch["heaps"].items():
        yield f"heap.{name}.has_base", bool(heap["base"])
        yield f"heap.{name}.limit", hex(heap["limit"])
        yield f"heap.{name}.mocs", heap["mocs"]
    yield "heap.stateless.mocs", dispatch["stateless_mocs"]
    for surface in dispatch["surfaces"].values():
        is_buffer = surface["type"] == SURFACE_BUFFER
        yield from fields("buffer" if is_buffer else "image", surface)
    for sampler in dispatch["samplers"].values():
        yield from fields("sampler", sampler)


def record(command: list[str], rules: str) -> State:
    with tempfile.NamedTemporaryFile("r") as dump:
        settings = {"CRULLER_SIM_DUMP": dump.name, "CRULLER_SIM_RULES": rules}
        subprocess.run(command, env={**os.environ, **settings}, check=True)
        dispatches = [json.loads(line) for line in dump]

    state: State = defaultdict(set)
    for dispatch in dispatches:
        for issued in dispatch["commands"]:
            for name, value in command_facts(issued):
                state[name].add(value)

    for groups, kernel in KERNELS.items():
        (dispatch,) = (d for d in dispatches if d["walker"]["end_x"] == groups)
        for name, value in dispatch_facts(dispatch):
            state[name].add((kernel, value))
    return state


def read_reasons() -> dict[str, list[str]]:
    """For each pattern of fields, the patterns of PEER-GPU that it excuses."""
    reasons: dict[str, list[str]] = defaultdict(list)
    text = Path(__file__).with_name("state-differences.txt").read_text()
    for paragraph in text.split("\n\n"):
        lines = paragraph.splitlines()
        entries = [line.split() for line in lines if not line.startswith("#")]
        if entries and not lines[0].startswith("#"):
            sys.exit(f"{entries[0][0]} has no reason")
        for pattern, *pairs in entries:
            reasons[pattern] += pairs
    return reasons


def main() -> int:
    run, program, peer, gpu = sys.argv[1:]
    if not PEERS[peer].exists():
        print(f"{peer} is not installed")
        return SKIPPED

    ours = record([run, "--gpu", gpu, program], "strict")
    theirs = record([run, "--gpu", gpu, "--icd", str(PEERS[peer]), program], "")
    names = sorted({*ours, *theirs})
    differing = [name for name in names if ours[name] != theirs[name]]
    reasons = read_reasons()
    expected = [
        pattern
        for pattern, pairs in reasons.items()
        if any(fnmatch.fnmatchcase(f"{peer}-{gpu}", pair) for pair in pairs)
    ]
    excused = expected + [pattern for pattern in reasons if not reasons[pattern]]

    problems = [
        f"{name}: ours {sorted(ours[name], key=str)}, "
        f"{peer}'s {sorted(theirs[name], key=str)}"
        for name in differing
        if not any(fnmatch.fnmatchcase(name, pattern) for pattern in excused)
    ]
    problems += [
        f"{pattern}: has a reason, but does not differ"
        for pattern in expected
        if not fnmatch.filter(differing, pattern)
    ]
    print(*problems, f"{len(names)} fields, {len(differing)} differ", sep="\n")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
