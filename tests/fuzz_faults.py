# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Plants faults in the compiler, one at a time, to see that the fuzzer finds them.

Each is built into a compiler module of its own. The source is not touched.
"""

import json
import os
import shlex
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import suite

MODULE = "src/cruller/clc/libcruller_compiler.so"

# For each file of src/cruller/: what is wrong, the right text and the wrong one.
FAULTS = {
    "translate/integers.c": (
        (
            "an arithmetic shift is logical",
            "[LLVMAShr] = {nir_op_ishr,",
            "[LLVMAShr] = {nir_op_ushr,",
        ),
        (
            "a signed >= is unsigned",
            "order(t, nir_op_ige, x, y)",
            "order(t, nir_op_uge, x, y)",
        ),
        (
            "a boolean extends without its sign",
            "is_signed ? nir_ineg(b, def) : def",
            "def",
        ),
    ),
    "translate/integer_intrinsics.c": (
        (
            "a funnel shift is one bit short",
            "entering, width - constant)",
            "entering, width - constant - 1)",
        ),
    ),
    "translate/carry_values.c": (
        (
            "an irreducible loop is always entered at its first label",
            "nir_imm_int(s->b, edge->entry)",
            "nir_imm_int(s->b, 0)",
        ),
    ),
    "translate/structurize.c": (
        (
            "a jump out of two loops leaves one",
            "&loop->state->leaving, s->yes)",
            "&loop->state->leaving, s->no)",
        ),
    ),
    "translate/pointers.c": (
        (
            "a choice of two buffers takes the first one's surface",
            "if (b.kind == BASE_ANY || same_base(a, b))",
            "if (b.kind == BASE_ANY || a.kind == b.kind)",
        ),
    ),
    "translate/synchronization.c": (
        (
            "a barrier does not wait",
            "synchronize(t, call, SCOPE_WORKGROUP,",
            "synchronize(t, call, SCOPE_NONE,",
        ),
    ),
    "compiler/gen_intervals.c": (
        (
            "a value dies at its last use in a loop",
            "end = MAX2(end, construct->end);",
            ";",
        ),
        (
            "a result is not live from the start of its branch",
            "      start = construct->start;",
            "",
        ),
    ),
    "compiler/gen_allocate.c": (
        (
            "a write leaves the spilled copy trusted",
            "place->saved &= ref != &instr->dst;",
            "",
        ),
        (
            "a spill within a branch is trusted after it",
            "p->values[entry->value].saved &= entry->saved;",
            "",
        ),
    ),
    "compiler/gen_places.c": (
        (
            "a scalar is filled from the wrong byte",
            "staging(p) + place->slot_offset, bytes)",
            "staging(p), bytes)",
        ),
        (
            "spill slots overlap",
            "p->scratch_regs += value_regs(p, value);",
            "p->scratch_regs += MIN2(value_regs(p, value), 2);",
        ),
    ),
    "isa/isa_encode.c": (
        (
            "a predicate is never inverted",
            "ISA_F_PREDICATE_NOT, inst->predicate_inverse)",
            "ISA_F_PREDICATE_NOT, false)",
        ),
        (
            "saturation is lost",
            "ISA_F_SATURATE, inst->saturate)",
            "ISA_F_SATURATE, false)",
        ),
        (
            "lanes 16 to 31 take the mask of 0 to 15",
            "ISA_F_QUARTER, inst->channel_offset / 8)",
            "ISA_F_QUARTER, inst->channel_offset / 8 % 2)",
        ),
        (
            "Gen7's second four lanes take the mask of the first",
            "layout->nibble, inst->channel_offset / 4 % 2)",
            "layout->nibble, 0)",
        ),
        (
            "a mad loses a source's negation",
            "swizzle, swizzle);\n   put(e, at->negate, src->negate);",
            "swizzle, swizzle);",
        ),
        (
            "a 64-bit immediate loses its upper half",
            "put_imm(e, 0, src0);\n      e->word.half[1] = src0->imm;",
            "put_imm(e, 0, src0);\n      e->word.half[1] = (uint32_t)src0->imm;",
        ),
    ),
}


def plant(file: str, right: str, wrong: str) -> str:
    source = (suite.ROOT / "src/cruller" / file).read_text()
    if source.count(right) != 1:
        raise ValueError(f"{file} does not have '{right}' exactly once")
    return source.replace(right, wrong)


def build_module(build: Path, file: str, source: str, folder: Path) -> Path:
    """The faulty object comes first, so the linker leaves the archive's out."""
    entries = json.loads((build / "compile_commands.json").read_text())
    entry = next(each for each in entries if each["file"].endswith(f"cruller/{file}"))
    flags = shlex.split(entry["command"].partition(" -MD ")[0])
    faulty, module = folder / "faulty.o", folder / "module.so"
    compile_it = [*flags, "-w", "-xc", "-c", "-", "-o", str(faulty)]
    subprocess.run(compile_it, cwd=build, input=source, text=True, check=True)

    steps = subprocess.check_output(
        ["ninja", "-t", "commands", "-s", MODULE], cwd=build
    )
    linker, *flags = shlex.split(steps.decode())
    subprocess.run([linker, faulty, *flags, "-o", module], cwd=build, check=True)
    return module


def run(build: Path, fuzz: Callable[[], Counter[str]]) -> int:
    total: Counter[str] = Counter()
    for file, faults in FAULTS.items():
        for name, right, wrong in faults:
            with tempfile.TemporaryDirectory() as folder:
                source = plant(file, right, wrong)
                module = build_module(build, file, source, Path(folder))
                os.environ["CRULLER_COMPILER"] = str(module)
                counts = fuzz()

            verdict = "found" if counts["failed"] else "missed"
            total[verdict] += 1
            kernels = counts["passed"] + counts["failed"]
            print(f"== {verdict} in {kernels} kernels: {name}", flush=True)

    print(f"{total['found']} found, {total['missed']} missed")
    return int(total["missed"] > total.total() // 10)
