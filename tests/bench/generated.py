# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Kernels of any length, in the three shapes that make compilers quadratic."""

from collections.abc import Callable, Iterable


def kernel(statements: Iterable[str]) -> str:
    return "\n".join(
        (
            "kernel void generated(global float *p, global uint *q) {",
            "int id = get_global_id(0);",
            "float a = p[id], b = p[id + 1];",
            "uint x = q[id], y = q[id + 1];",
            *statements,
            "p[id] = a + b; q[id] = x + y; }\n",
        )
    )


def straight_line(length: int) -> str:
    steps = (
        "a = a * b + {i}.5f; b = fmax(b - a, 1.0f) * a;",
        "x = (x ^ y) + {i}; y = rotate(y, {i}u) + (x & 0x5{i});",
        "a += p[id + 64 * {i}] * b;",
        "q[id + 64 * {i}] = x += (uint)a;",
    )
    return kernel(steps[i % len(steps)].format(i=i) for i in range(length))


def many_blocks(length: int) -> str:
    steps = (
        "if (x & {i}1) {{ a = a * b + p[id + {i}]; x += y; }} else q[id + {i}] = y;",
        "if (a > {i}.0f) p[id + {i}] = a = a * b + 1;",
        "y ^= x > {i} ? q[x] : {i};",
        "for (uint j = 0; j < y; j++) a = a * b + p[j + {i}];",
    )
    return kernel(steps[i % len(steps)].format(i=i + 1) for i in range(length))


def live_values(length: int) -> str:
    return kernel(
        (
            *(f"float v{i} = p[id + {64 * i}] * a;" for i in range(length)),
            "barrier(CLK_GLOBAL_MEM_FENCE);",
            *(f"a = a * v{i} + v{length - 1 - i};" for i in range(length)),
        )
    )


# Each with the shorter of its two lengths.
SHAPES: dict[Callable[[int], str], int] = {
    straight_line: 1000,
    many_blocks: 400,
    live_values: 300,
}
