# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Random OpenCL C kernels whose results are fully defined.

A kernel is a tree of text. It stays valid and defined when any statement is
dropped or replaced by statements inside it, and when any expression is replaced
by a constant or by an operand of its own type. That is all a reducer must know.
"""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")

GROUP_SIZE = 20
GLOBAL_SIZE = 2 * GROUP_SIZE
INPUT_WORDS = 128
WORDS_PER_ITEM = 8

# Each work-item's own words, then one for each atomic operation.
ATOMICS = ("add", "xor", "or", "max")
OUTPUT_WORDS = GLOBAL_SIZE * WORDS_PER_ITEM + len(ATOMICS)

BITS = {"char": 8, "short": 16, "int": 32, "long": 64}

PRELUDE = """\
#pragma OPENCL FP_CONTRACT OFF
typedef struct { char a; short b[3]; uint c[6]; long d; uchar e[8]; int4 f; } params;
typedef struct { uchar a; uint b[3]; short c; } record;
typedef union { uint words[2]; ushort halves[4]; uchar bytes[8]; ulong all; } overlay;
constant ushort table[8] = {2, 65535, 19, 32768, 0, 777, 255, 40000};
constant float edges[8] = {0.0f, -0.0f, 1, -1, -0.25f, INFINITY, -INFINITY, 0.0f / 0};
uint digest(float x) { return isnan(x) ? 7 : as_uint(x) >> 24 ^ as_uint(x) >> 16; }
"""


@dataclass(frozen=True)
class Type:
    base: str
    signed: bool
    length: int = 1

    def __str__(self) -> str:
        length = self.length if self.length > 1 else ""
        return f"{'' if self.signed else 'u'}{self.base}{length}"

    @property
    def bits(self) -> int:
        return BITS[self.base]

    def like(self, *, signed: bool | None = None, length: int = 0) -> "Type":
        keep = self.signed if signed is None else signed
        return Type(self.base, keep, length or self.length)


UINT = Type("int", False)
INT = Type("int", True)
ULONG = Type("long", False)


@dataclass(eq=False)
class Node:
    """Text with a $ for each child. A block has only children."""

    text: str | None
    children: list["Node"] = field(default_factory=list)

    # Of an expression.
    type: Type | None = None

    def __str__(self) -> str:
        if self.text is None:
            return "".join(f"{child}\n" for child in self.children)
        first, *rest = self.text.split("$")
        pairs = zip(self.children, rest, strict=True)
        return first + "".join(f"{child}{text}" for child, text in pairs)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class Place:
    """What a statement may do where it stands."""

    depth: int = 0

    # Every work-item of the group comes here, equally often.
    uniform: bool = True

    # Statements that leave it.
    jumps: tuple[str, ...] = ()

    def inside(self, *jumps: str) -> "Place":
        return Place(self.depth + 1, False, (*self.jumps, *jumps))


class Generator:
    def __init__(self, seed: int):
        self.random = random.Random(seed)
        self.labels = 0
        self.has_doubles = seed % 5 == 0
        self.writes_struct = seed % 7 == 0
        self.has_barriers = self.chance(0.35)

        # PoCL often crashes on irreducible loops in a kernel with barriers.
        self.has_mazes = not self.has_barriers or self.chance(0.2)
        self.statements_left = self.random.randint(8, 40)

        # Some kernels keep to a few kinds of values, as real ones do.
        self.bases = self.pick(["int"], ["int", "long"], list(BITS), list(BITS))
        self.lengths = self.pick([1], [1, 1, 1, 2, 4], [1, 1, 1, 2, 3, 4, 8])
        self.variables = [self.any_type() for _ in range(self.random.randint(3, 10))]
        self.variables += [UINT, INT]
        self.array_type = self.any_type().like(length=1)

        # More than the registers hold, even at SIMD8.
        if self.chance(0.25):
            self.variables += [Type("int", False, 16)] * 8

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def any_type(self) -> Type:
        base, length = self.pick(*self.bases), self.pick(*self.lengths)
        return Type(base, self.chance(0.5), length)

    def any_scalar(self) -> Type:
        return self.any_type().like(length=1)

    def literal(self, kind: Type) -> str:
        top = 1 << (kind.bits - 1)
        small, any_value = self.random.randrange(40), self.random.randrange(2 * top)
        value = self.pick(0, 1, small, small, any_value, top, top - 1, 2 * top - 1)
        return f"({kind})(({kind.like(length=1)}){value:#x}UL)"

    def cast(self, kind: Type, node: Node) -> Node:
        assert node.type
        if node.type == kind:
            return node
        if node.type.length == 1:
            return Node(f"({kind})(({kind.like(length=1)})$)", [node], kind)
        if node.type.length == kind.length:
            return Node(f"convert_{kind}($)", [node], kind)
        lanes = (self.random.randrange(node.type.length) for _ in range(kind.length))
        swizzle = "".join(f"{lane:x}" for lane in lanes)
        return Node(f"convert_{kind}(($).s{swizzle})", [node], kind)

    def leaf(self, kind: Type) -> Node:
        if self.chance(0.15):
            return Node(self.literal(kind), [], kind)
        if self.chance(0.2):
            text = self.pick(
                "get_global_id(0)",
                "get_local_id(0)",
                "get_group_id(0)",
                "p.a",
                "p.b[2]",
                "p.d",
                "p.f.z",
                "r.c",
                "fuel",
            )
            return self.cast(kind, Node(f"(ulong){text}", [], ULONG))
        index = self.random.randrange(len(self.variables))
        return self.cast(kind, Node(f"v{index}", [], self.variables[index]))

    def load(self, kind: Type, depth: int) -> Node:
        scalar, count = kind.like(length=1), INPUT_WORDS * 32 // kind.bits
        pointer = f"(global const {scalar} *)in"
        if kind.length > 1:
            text = f"vload{kind.length}(0, {pointer} + $ % {count - 16})"
            return Node(text, [self.value(UINT, depth)], kind)

        text = self.pick(
            f"({pointer})[$ % {count}]",
            f"({pointer})[get_global_id(0) + (uniform & 7)]",
            f"({pointer})[uniform % {count}]",
            f"({pointer} + 40)[(int)($ & 15) - (int)get_local_id(0)]",
            "($ & 1 ? in + 3 : mine)[2]",
            "table[$ % 8]",
            "array[$ % 7]",
            "p.c[$ % 6]",
            "p.e[$ % 8]",
            "r.b[$ % 3]",
            "u.halves[$ % 4]",
            "mine[$ % 6]",
        )
        operands = [self.value(UINT, depth)] if "$" in text else []
        return Node(f"({kind})({text})", operands, kind)

    def arithmetic(self, kind: Type, depth: int) -> Node:
        """Whatever could overflow is done without a sign."""
        unsigned = kind.like(signed=False)
        if kind.length > 1:
            x, result = f"as_{unsigned}($)", f"as_{kind}"
        else:
            x, result = "(ulong)$" if kind.bits == 64 else "(uint)$", f"({kind})"

        one, two = f"({kind})(1)", f"({kind})(2)"
        count = self.random.randrange(kind.bits)
        divisor = f"({kind})({self.pick(2, 3, 7, 16, 100)})"
        text = self.pick(
            *(f"{result}({x} {op} {x})" for op in ("+", "+", "-", "*", "*", "<<")),
            *(f"({kind})($ {op} $)" for op in ("&", "|", "^", "^", ">>")),
            f"{result}({x} * {x} + {x})",
            f"{result}({x} << {count})",
            f"{result}(-{x})",
            f"({kind})($ >> {count})",
            f"({kind})(~$)",
            f"({kind})($ {self.pick('/', '%')} {divisor})",
            f"({kind})($ {self.pick('/', '%')} (($ & ~{one}) | {two}))",
        )
        return self.filled(text, kind, depth)

    def builtin(self, kind: Type, depth: int) -> Node:
        binary = [
            "min",
            "max",
            "add_sat",
            "sub_sat",
            "hadd",
            "rhadd",
            "mul_hi",
            "rotate",
        ]

        # One oracle must be right. Oclgrind saturates longs wrongly; PoCL shares
        # a written struct among work-items, and miscompiles some barriers.
        if kind.bits == 64 and (self.writes_struct or self.has_barriers):
            binary = [name for name in binary if not name.endswith("_sat")]

        text = self.pick(
            *(f"{name}($, $)" for name in binary),
            "clz($)",
            "popcount($)",
            "bitselect($, $, $)",
            "select($, $, $)",
            f"as_{kind}(abs(({kind})($ | ({kind})(1))))",
        )
        return self.filled(text, kind, depth)

    def real(self, kind: Type, depth: int) -> Node:
        """Only operations that OpenCL rounds correctly, far from any limit."""
        real = "float" + (str(kind.length) if kind.length > 1 else "")
        x = f"convert_{real}($)"
        text = self.pick(
            f"{x} * 0.375f + {x}",
            f"fma({x}, ({real})(-0.01f), {x})",
            f"fmax({x} - 0.5f, fabs({x}) * 0.3f)",
            f"{self.pick('floor', 'rint', 'ceil', 'round')}({x} * 0.25f) - {x}",
            f"({x} < {x} * 1.5f ? {x} : -{x})",
        )
        source = Type(self.pick("char", "short", "int"), self.chance(0.5), kind.length)
        operands = [self.value(source, depth) for _ in range(text.count("$"))]
        limited = f"clamp({text}, -1e9f, 1e9f)"
        result = Node(f"convert_{INT.like(length=kind.length)}({limited})", operands)
        result.type = INT.like(length=kind.length)
        return self.cast(kind, result)

    def double(self, kind: Type, depth: int) -> Node:
        """Never a NaN, whose bits would be the driver's choice."""
        length = kind.length if kind.length > 1 else ""
        x = f"convert_double{length}($)"
        text = self.pick(
            f"{x} * 0.3 + {x}",
            f"fma({x}, -{x}, (double{length})(0.1))",
            f"{x} / (fabs({x}) + 0.7)",
            f"sqrt(fabs({x}))",
            f"{self.pick('floor', 'rint', 'ceil', 'trunc')}({x} * 0.37) - {x}",
            f"({x} < {x} * 1.5 ? {x} : -{x})",
            f"convert_double{length}(convert_float{length}({x} * 1.1))",
            f"convert_double{length}(convert_float{length}($))",
        )
        sources = [self.any_type().like(length=kind.length) for _ in range(4)]
        operands = [self.value(source, depth) for source in sources[: text.count("$")]]
        bits = ULONG.like(length=kind.length)
        if self.chance(0.5):
            return self.cast(kind, Node(f"as_{bits}({text})", operands, bits))
        return Node(f"convert_{kind}_sat({text})", operands, kind)

    def edge_formula(self, real: str, depth: int) -> str:
        """Exact at every step. Two variables recur, as in a compiler's identities."""
        if depth <= 0 or self.chance(0.2):
            a, b = "edges[get_global_id(0) % 8]", "edges[get_global_id(0) / 5]"
            constant = self.pick("0.0f", "-0.0f", "1", "-1", "0.0f", "2", "INFINITY")
            return f"({real}){self.pick(a, a, b, constant, constant)}"

        test = f"$ {self.pick('<', '<=', '>', '>=', '==', '!=')} $"
        text = self.pick(
            *(f"($ {op} $)" for op in "+-*"),
            *(f"({negation}({test}) ? $ : $)" for negation in ("", "", "!")),
            f"({real})({test})",
            f"({real})({test} {self.pick('&&', '||')} $ < $)",
            f"{self.pick('floor', 'ceil', 'trunc', 'rint')}($)",
            "fma($, $, $)",
            "fabs($)",
            "(-$)",
        )
        return re.sub(r"\$", lambda _: self.edge_formula(real, depth - 1), text)

    def edge(self, kind: Type, depth: int) -> Node:
        """The bits of arithmetic on signed zeros, infinities and NaNs."""
        double = self.has_doubles and self.chance(0.5)
        formula = self.edge_formula(
            "double" if double else "float", self.random.randint(1, 3)
        )
        return self.cast(kind, Node(f"digest({formula})", [], UINT))

    def converted(self, kind: Type, depth: int) -> Node:
        source = self.any_type()
        if self.chance(0.3):
            operand = self.value(source.like(length=kind.length), depth)
            return Node(f"convert_{kind}_sat($)", [operand], kind)

        length, rest = divmod(kind.bits * kind.length, source.bits)
        if self.chance(0.4) and not rest and length in (1, 2, 4, 8, 16):
            operand = self.value(source.like(length=length), depth)
            return Node(f"as_{kind}($)", [operand], kind)
        return self.cast(kind, self.value(source, depth))

    def chosen(self, kind: Type, depth: int) -> Node:
        if kind.length > 1 and self.chance(0.5):
            return self.filled("select($, $, $ < $)", kind, depth)
        operands = [self.value(kind, depth), self.value(kind, depth)]
        return Node(f"({kind})($ ? $ : $)", [self.condition(depth), *operands], kind)

    def filled(self, text: str, kind: Type, depth: int) -> Node:
        operands = [self.value(kind, depth) for _ in range(text.count("$"))]
        return Node(text, operands, kind)

    def value(self, kind: Type, depth: int) -> Node:
        if depth <= 0 or self.chance(0.15):
            return self.leaf(kind)
        makers = [self.arithmetic] * 7 + [self.builtin, self.load] * 2
        makers += [self.converted, self.chosen, self.real, self.edge]
        makers += [self.double] * 2 * self.has_doubles
        return self.pick(*makers)(kind, depth - 1)

    def condition(self, depth: int = 2) -> Node:
        if depth > 0 and self.chance(0.3):
            operands = [self.condition(depth - 1), self.condition(depth - 1)]
            return Node(f"($ {self.pick('&&', '||')} $)", operands, INT)
        if self.chance(0.15):
            return Node(f"((uniform >> {self.random.randrange(32)} & 1) != 0)", [], INT)

        kind = self.any_scalar()
        text = self.pick("($ < $)", "($ >= $)", "(($ & 3) != 0)", "(($ & 5) == 1)")
        node = self.filled(text, kind, depth - 1)
        node.type = INT
        return node

    def assignment(self, place: Place) -> Node:
        index = self.random.randrange(len(self.variables))
        kind, target = self.variables[index], f"v{index}"
        if kind.length > 1 and self.chance(0.25) or kind.length == 16:
            target += f".s{self.random.randrange(kind.length):x}"
            kind = kind.like(length=1)
        return Node(f"{target} {self.pick('=', '^=')} $;", [self.value(kind, 3)])

    def store(self, place: Place) -> Node:
        text = self.pick(
            "array[$ % 7] = $;",
            "array[$ % 7] ^= $;",
            "mine[$ % 6] ^= $;",
            "((global uchar *)mine)[$ % 24] = $;",
            "vstore3((uchar3)((uchar)$), 0, (global uchar *)mine + $ % 22);",
            "u.bytes[$ % 8] = $;",
            "{ uint x = $; u.all += x * (ulong)$; }",
            "{ record s = r; s.b[$ % 3] = $; s.c ^= r.a; r = s; }",
            "*($ & 1 ? &r.b[1] : &u.words[0]) += $;",
            "p.c[$ % 6] += $;" if self.writes_struct else "r.a += $ & $;",
        )
        return Node(text, [self.value(UINT, 1), self.value(UINT, 2)])

    def atomic(self, place: Place) -> Node:
        index = self.random.randrange(len(ATOMICS))
        target = f"out + {GLOBAL_SIZE * WORDS_PER_ITEM + index}"
        if self.has_barriers and self.chance(0.5):
            return Node("atomic_add(&total, $);", [self.value(UINT, 2)])
        return Node(f"atomic_{ATOMICS[index]}({target}, $);", [self.value(UINT, 2)])

    def branch(self, place: Place) -> Node:
        parts = [self.condition(), self.block(place.inside())]
        if self.chance(0.5):
            return Node("if ($) {\n$}", parts)
        return Node("if ($) {\n$} else {\n$}", [*parts, self.block(place.inside())])

    def loop(self, place: Place) -> Node:
        body = self.block(place.inside("break;", "continue;"))
        counter = f"i{place.depth}"
        kind = self.pick("int", "uint", "size_t", "uchar")
        bound = self.pick("$ % 5", "uniform % 4", "3")
        if self.chance(0.3):
            return Node("do {\n$} while ($ && fuel-- > 0);", [body, self.condition()])
        return Node(
            f"for ({kind} {counter} = 0, end = {bound}; {counter} < end; {counter}++)"
            f" {{\nv{self.variables.index(UINT)} += {counter};\n$}}",
            [self.value(UINT, 1), body] if "$" in bound else [body],
        )

    def switch(self, place: Place) -> Node:
        keys = self.random.sample(range(12), self.random.randint(1, 7))
        labels = [f"case {key}" for key in keys] + ["default"] * self.chance(0.6)
        self.random.shuffle(labels)
        text = "".join(
            f"{label}:;\n${self.pick('break;', 'break;', '')}\n" for label in labels
        )
        cases = [self.block(place.inside("break;"), 1) for _ in labels]
        return Node(f"switch ($ % 12) {{\n{text}}}", [self.value(UINT, 1), *cases])

    def maze(self, place: Place) -> Node:
        """Labels to which anything in it may jump, while there is fuel."""
        count = self.random.randint(2, 4)
        labels = [f"label{self.labels + i}" for i in range(count)]
        self.labels += count
        inner = place.inside(*(f"if (fuel-- > 0) goto {label};" for label in labels))
        parts = [self.block(inner, 1) for _ in range(count + 1)]
        for part in parts:
            jump = self.pick(*inner.jumps[-count:])
            part.children.append(Node(f"if ($) {{ {jump} }}", [self.condition(1)]))
        return Node("{\n$" + "".join(f"{label}:;\n$" for label in labels) + "}", parts)

    def jump(self, place: Place) -> Node:
        jumps = place.jumps + (() if self.has_barriers else ("goto done;",))
        if not jumps:
            return self.assignment(place)
        return Node(f"if ($) {{ {self.pick(*jumps)} }}", [self.condition()])

    def exchange(self, place: Place) -> Node:
        kind = self.any_scalar()
        slots = f"((local {kind} *)shared)"
        barrier = "barrier(CLK_LOCAL_MEM_FENCE);\n"
        return Node(
            f"{{\n{slots}[get_local_id(0)] = $;\n{barrier}"
            f"v{self.variables.index(UINT)} += {slots}[$ % {GROUP_SIZE}];\n{barrier}}}",
            [self.value(kind, 2), self.value(UINT, 1)],
        )

    def together(self, place: Place) -> Node:
        """A loop of gotos, which no break that a reducer lays bare can leave."""
        body = self.block(Place(place.depth + 1))
        body.children.append(self.exchange(place))
        if self.chance(0.4):
            bit = self.random.randrange(32)
            return Node(f"if (uniform >> {bit} & 1) {{\n$}}", [body])

        self.labels += 1
        label = f"label{self.labels - 1}"
        again = f"if (pass++ < uniform % 3) goto {label};"
        return Node(f"{{\nuint pass = 0;\n{label}:;\n${again}\n}}", [body])

    def statement(self, place: Place) -> Node:
        makers: list[Callable[[Place], Node]] = [self.assignment] * 8
        makers += [self.store] * 3 + [self.jump] * 2 + [self.atomic]
        self.statements_left -= 1
        if place.depth < 4 and self.statements_left > 0:
            makers += [self.branch] * 3 + [self.loop] * 2 + [self.switch]
            makers += [self.maze] * self.has_mazes
            if place.uniform and self.has_barriers:
                makers += [self.exchange, self.exchange, self.together]
        return self.pick(*makers)(place)

    def block(self, place: Place, most: int = 3) -> Node:
        count = self.random.randint(1, most)
        return Node(None, [self.statement(place) for _ in range(count)])

    def initial(self, kind: Type) -> Node:
        """Differs from lane to lane, or is uniform."""
        start = self.random.randrange(16)
        offset = f"{start}" if self.chance(0.25) else f"get_global_id(0) + {start}"
        pointer = f"(global const {kind.like(length=1)} *)in + ({offset}) % 48"
        text = (
            f"vload{kind.length}(0, {pointer})" if kind.length > 1 else f"*({pointer})"
        )
        return Node(text, [], kind)

    def digest(self) -> Node:
        values = ["r.a", "r.c", "r.b[1]", "u.all", "p.c[3]", "array[0]", "array[5]"]
        for index, kind in enumerate(self.variables):
            if kind.length == 1:
                values.append(f"v{index}")
            else:
                lanes = (f"(ulong)v{index}.s{lane:x}" for lane in range(kind.length))
                values.append(" - ".join(lanes))
        return Node(None, [Node(f"hash = hash * 33 + ({value});") for value in values])

    def kernel(self, name: str) -> Node:
        body = Node(None)
        while self.statements_left > 0:
            body.children.append(self.statement(Place()))

        opening = closing = ""
        if self.has_barriers:
            opening = (
                f"local ulong shared[{GROUP_SIZE}];\nlocal uint total;\n"
                "if (get_local_id(0) == 0) total = 0;\n"
                "barrier(CLK_LOCAL_MEM_FENCE);\n"
            )
            closing = "barrier(CLK_LOCAL_MEM_FENCE);\nhash += total;\n"

        declarations = "".join(
            f"{kind} v{index} = $;\n" for index, kind in enumerate(self.variables)
        )
        return Node(
            f"kernel void {name}(global uint *out, global const uint *in, params p)\n"
            f"{{\n{opening}"
            f"global uint *mine = out + get_global_id(0) * {WORDS_PER_ITEM};\n"
            "uint uniform = in[get_group_id(0)] * 2654435761u + p.f.x;\n"
            "int fuel = 12;\nulong hash = 0;\n"
            "record r = {1, {2, 3, 4}, 5};\noverlay u = {{6, 7}};\n"
            f"{self.array_type} array[7] = {{1, 2, 3}};\n{declarations}"
            f"$done:;\n{closing}$"
            "mine[6] = hash;\nmine[7] = hash >> 32;\n}\n",
            [*map(self.initial, self.variables), body, self.digest()],
        )


def generate(seed: int) -> Node:
    """The kernel's name is k and its seed. Its program starts with PRELUDE."""
    return Generator(seed).kernel(f"k{seed}")


def inputs(seed: int) -> tuple[list[int], list[int]]:
    """The words of the input buffer and of the struct."""
    source = random.Random(-seed)
    edges = (0, 1, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)
    words = [
        source.choice(edges) if source.random() < 0.15 else source.getrandbits(32)
        for _ in range(INPUT_WORDS + 16)
    ]
    return words[:INPUT_WORDS], words[INPUT_WORDS:]
