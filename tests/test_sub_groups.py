"""The sub-group and work-group functions, against their specifications.

Runs under cruller-run, on any driver. Each test takes one of the GPU's sub-group
sizes in turn, or all of them if ALL_SUB_GROUP_SIZES is set. Sizes above
MAX_SUB_GROUP_SIZE are left out.
"""

import functools
import itertools
import math
import operator
import os
import random
import struct
import unittest
import zlib
from collections.abc import Callable, Iterator, Sequence
from ctypes import Structure, byref, c_size_t, c_uint, c_uint64, c_void_p
from ctypes import create_string_buffer as text_buffer
from dataclasses import dataclass
from typing import Any

import opencl

DEVICE_NAME, DEVICE_EXTENSIONS, DEVICE_SUB_GROUP_SIZES = 0x102B, 0x1030, 0x4108
MAX_SIZE_FOR_RANGE, COUNT_FOR_RANGE, RANGE_FOR_COUNT = 0x2033, 0x2034, 0x11B8
REQUIRED_SIZE = 0x410A
INVALID_VALUE = -30

FORMATS = {
    **{"char": "b", "uchar": "B", "short": "h", "ushort": "H"},
    **{"int": "i", "uint": "I", "long": "q", "ulong": "Q"},
    **{"half": "e", "float": "f", "double": "d"},
}
NEEDS = {"half": "cl_khr_fp16", "double": "cl_khr_fp64"}
BLOCK_TYPES = {"uc": "uchar", "us": "ushort", "ui": "uint"}

device = opencl.Device()


def device_info(name: int) -> bytes:
    value, size = text_buffer(1 << 14), c_size_t()
    query = (c_size_t(len(value)), value, byref(size))
    device.call("clGetDeviceInfo", device.id, name, *query)
    return value.raw[: size.value]


EXTENSIONS = device_info(DEVICE_EXTENSIONS).decode().replace("\0", "").split()
SIZES = [s for (s,) in struct.iter_unpack("N", device_info(DEVICE_SUB_GROUP_SIZES))]
SIZES = [s for s in SIZES if s <= int(os.environ.get("MAX_SUB_GROUP_SIZE", s))]
TYPES = [name for name in FORMATS if name not in NEEDS or NEEDS[name] in EXTENSIONS]
HEADER = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" * ("half" in TYPES)

turn = itertools.count(zlib.crc32(device_info(DEVICE_NAME)))


def sizes() -> list[int]:
    if os.environ.get("ALL_SUB_GROUP_SIZES"):
        return SIZES
    return [SIZES[next(turn) % len(SIZES)]]


def build(size: int, parameters: str, body: str, options: str = "") -> c_void_p:
    attribute = f"__attribute__((intel_reqd_sub_group_size({size})))" * bool(size)
    source = f"{HEADER}{attribute} kernel void k({parameters}) {{\n{body}\n}}"
    return device.build(source, "k", options)


def pack(type_: str, values: Sequence[Any]) -> bytes:
    return struct.pack(f"{len(values)}{FORMATS[type_]}", *values)


def size_of(type_: str) -> int:
    return struct.calcsize(FORMATS[type_])


def read(buffer: c_void_p, type_: str, count: int) -> list[Any]:
    data = device.read(buffer, count * size_of(type_))
    return list(struct.unpack(f"{count}{FORMATS[type_]}", data))


def is_float(type_: str) -> bool:
    return FORMATS[type_] in "efd"


def limits(type_: str) -> tuple[Any, Any]:
    if is_float(type_):
        return -math.inf, math.inf
    span = 1 << 8 * size_of(type_)
    return (0, span - 1) if type_[0] == "u" else (-span // 2, span // 2 - 1)


def wrap(type_: str, value: Any) -> Any:
    low, high = limits(type_)
    return value if is_float(type_) else (value - low) % (high - low + 1) + low


@dataclass
class Item:
    """A work-item, with the values of those that make the call with it."""

    type: str
    size: int
    lane: int
    x: dict[int, Any]
    y: dict[int, Any]

    # Below the size, and different in each lane.
    index: int


# An expression in x, y, index and the uniform `three`, and its value or None.
Case = tuple[str, Callable[[Item], Any]]

OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    **{"add": operator.add, "min": min, "max": max, "mul": operator.mul},
    **{"and": operator.and_, "or": operator.or_, "xor": operator.xor},
}


def fold(name: str, counts: Callable[[int, int], bool], item: Item) -> Any:
    """Of the values of the lanes that count for this one."""
    low, high = limits(item.type)
    identity = {"mul": 1, "min": high, "max": low, "and": -1}.get(name, 0)
    values = item.y if name == "mul" else item.x
    chosen = [value for lane, value in values.items() if counts(lane, item.lane)]
    return wrap(item.type, functools.reduce(OPERATIONS[name], chosen, identity))


def reductions(prefix: str, names: Sequence[str]) -> Iterator[Case]:
    kinds: dict[str, Callable[[int, int], bool]] = {
        "reduce": lambda lane, own: True,
        "scan_inclusive": operator.le,
        "scan_exclusive": operator.lt,
    }
    for (kind, counts), name in itertools.product(kinds.items(), names):
        call = f"{prefix}{kind}_{name}({'y' if name == 'mul' else 'x'})"
        yield call, functools.partial(fold, name, counts)


class Test(unittest.TestCase):
    def check_cases(
        self,
        type_: str,
        size: int,
        cases: Sequence[Case],
        *,
        skips: bool = False,
        whole_group: bool = False,
        options: str = "",
    ) -> None:
        """Runs two groups, each with a short last sub-group."""
        group = 4 * size + 5 if whole_group else size + 5
        count, rng = 2 * group, random.Random(size)

        def numbers(floats: Sequence[float]) -> list[Any]:
            if is_float(type_):
                return rng.choices(floats, k=count)
            return [rng.randint(*limits(type_)) for _ in range(count)]

        # Floats are such that no order of operations rounds.
        x, y = numbers(range(-12, 13)), numbers([1, 1, -1, 2, 0.5])
        y = y if is_float(type_) else [value | 1 for value in y]
        index = [rng.randrange(size) for _ in range(count)]
        active = [i for i in range(count) if not skips or index[i] % 3]

        kernel = build(
            size,
            f"global {type_} *in, global uint *indices, global {type_} *out, uint three",
            f"""uint i = get_global_id(0), index = indices[i];
                {type_} x = in[i], y = in[{count} + i];
                if ({"index % 3" if skips else 1}) {{"""
            + "\n".join(f"out[{n * count} + i] = {c[0]};" for n, c in enumerate(cases))
            + "}",
            options,
        )
        inputs = [device.buffer(pack(type_, x + y)), device.buffer(pack("uint", index))]
        out = device.buffer(bytes(len(cases) * count * size_of(type_)))
        device.run(kernel, [*inputs, out, c_uint(3)], [count], [group])
        results = read(out, type_, len(cases) * count)

        span = group if whole_group else size
        for i in active:
            first = i - i % group % span
            end = min(first + span, i - i % group + group)
            peers = [j for j in active if first <= j < end]
            values = [{j - first: data[j] for j in peers} for data in (x, y)]
            item = Item(type_, size, i - first, values[0], values[1], index[i])

            for n, (call, reference) in enumerate(cases):
                expected = reference(item)
                if expected is not None and results[n * count + i] != expected:
                    self.fail(
                        f"{call} on {type_} at size {size} gives item {i} "
                        f"{results[n * count + i]}, not {expected}"
                    )


def bits(lanes: Iterator[int]) -> int:
    return sum(1 << lane for lane in lanes)


def odd(item: Item) -> list[int]:
    return [lane for lane, value in item.x.items() if value & 1]


class KhronosTest(Test):
    def test_ids(self) -> None:
        names = ["sub_group_id", "sub_group_local_id", "sub_group_size"]
        names += ["max_sub_group_size", "num_sub_groups", "enqueued_num_sub_groups"]
        body = "if (get_local_linear_id() % 8 == 0) return;"
        body += "out += 6 * (45 * get_group_id(2) + get_local_linear_id());"
        body += "".join(f"out[{i}] = get_{name}();" for i, name in enumerate(names))

        for size in SIZES:
            out = device.buffer(bytes(4 * 6 * 90))
            kernel = build(size, "global uint *out", body, "-cl-std=CL3.0")
            device.run(kernel, [out], [5, 3, 4], [5, 3, 3])
            results = read(out, "uint", 6 * 90)

            for start, total in ((0, 45), (45, 15)):
                for i in (i for i in range(total) if i % 8):
                    own = min(size, total - i // size * size)
                    counts = [math.ceil(total / size), math.ceil(45 / size)]
                    self.assertEqual(
                        results[6 * (start + i) :][:6],
                        [i // size, i % size, own, size, *counts],
                    )

    def test_each_type_under_a_mask(self) -> None:
        for type_ in TYPES:
            names = list(OPERATIONS)[: 4 if is_float(type_) else None]
            cases: list[Case] = [
                *reductions("sub_group_non_uniform_", names),
                (
                    "sub_group_clustered_reduce_max(x, 4)",
                    functools.partial(fold, "max", lambda a, b: a // 4 == b // 4),
                ),
                ("sub_group_broadcast_first(x)", lambda i: i.x[min(i.x)]),
                ("sub_group_non_uniform_broadcast(x, three)", lambda i: i.x.get(3)),
                ("sub_group_shuffle(x, index)", lambda i: i.x.get(i.index)),
                ("sub_group_shuffle_xor(x, 5)", lambda i: i.x.get(i.lane ^ 5)),
                ("sub_group_shuffle_up(x, three)", lambda i: i.x.get(i.lane - 3)),
                ("sub_group_shuffle_down(x, 1)", lambda i: i.x.get(i.lane + 1)),
                ("sub_group_rotate(x, 6)", lambda i: i.x.get((i.lane + 6) % i.size)),
                (
                    "sub_group_clustered_rotate(x, three, 4)",
                    lambda i: i.x.get(i.lane & ~3 | (i.lane + 3) % 4),
                ),
                (
                    "!!sub_group_non_uniform_all_equal(x)",
                    lambda i: len(set(i.x.values())) == 1,
                ),
                (f"!!sub_group_non_uniform_all_equal(({type_})three)", lambda i: 1),
            ]
            for size in sizes():
                with self.subTest(type=type_, size=size):
                    self.check_cases(type_, size, cases, skips=True)

    def test_votes_and_ballots(self) -> None:
        ballot = "sub_group_ballot(x & 1)"
        cases: list[Case] = [
            (f"{ballot}.x", lambda i: bits(iter(odd(i)))),
            (f"{ballot}.y | {ballot}.w", lambda i: 0),
            ("sub_group_ballot(1).x", lambda i: bits(iter(i.x))),
            ("!!sub_group_elect()", lambda i: i.lane == min(i.x)),
            ("!!sub_group_non_uniform_any(x & 1)", lambda i: bool(odd(i))),
            ("!!sub_group_non_uniform_all(x & 1)", lambda i: odd(i) == list(i.x)),
            ("!!sub_group_non_uniform_all(index % 3)", lambda i: 1),
            ("!!sub_group_non_uniform_any(index % 3 == 0)", lambda i: 0),
            (f"!!sub_group_inverse_ballot({ballot})", lambda i: i.lane in odd(i)),
            (
                f"!!sub_group_ballot_bit_extract({ballot}, index)",
                lambda i: i.index in odd(i),
            ),
            (f"sub_group_ballot_bit_count({ballot})", lambda i: len(odd(i))),
            (
                f"sub_group_ballot_inclusive_scan({ballot})",
                lambda i: sum(lane <= i.lane for lane in odd(i)),
            ),
            (
                f"sub_group_ballot_exclusive_scan({ballot})",
                lambda i: sum(lane < i.lane for lane in odd(i)),
            ),
            (
                f"sub_group_ballot_find_lsb({ballot})",
                lambda i: min(odd(i), default=None),
            ),
            (
                f"sub_group_ballot_find_msb({ballot})",
                lambda i: max(odd(i), default=None),
            ),
            ("sub_group_ballot_bit_count((uint4)-1)", lambda i: i.size),
            (
                "!!sub_group_clustered_reduce_logical_or((int)x & 1, 4)",
                lambda i: any(lane // 4 == i.lane // 4 for lane in odd(i)),
            ),
            ("get_sub_group_eq_mask().x", lambda i: 1 << i.lane),
            ("get_sub_group_lt_mask().x", lambda i: (1 << i.lane) - 1),
            ("get_sub_group_ge_mask().x", lambda i: (1 << i.size) - (1 << i.lane)),
            (
                "!!sub_group_non_uniform_scan_inclusive_logical_xor((int)x & 1)",
                lambda i: sum(lane <= i.lane for lane in odd(i)) % 2,
            ),
        ]
        for size in SIZES:
            self.check_cases("uint", size, cases, skips=True)

    def test_work_group_functions(self) -> None:
        cases: list[Case] = [
            *reductions("work_group_", ["add", "min", "max"]),
            ("work_group_broadcast(x, 9 + three)", lambda i: i.x[12]),
            ("work_group_broadcast(y, 2, 0, 0)", lambda i: i.y[2]),
            ("!!work_group_any(get_local_id(0) == 33)", lambda i: 1),
            ("!!work_group_any(index > 32)", lambda i: 0),
            ("!!work_group_all(get_local_id(0) != 33)", lambda i: 0),
            ("!!work_group_all(index + 1)", lambda i: 1),
        ]
        for type_ in (name for name in TYPES if size_of(name) > 2 or is_float(name)):
            for size in sizes():
                with self.subTest(type=type_, size=size):
                    self.check_cases(
                        type_, size, cases, whole_group=True, options="-cl-std=CL3.0"
                    )

    def test_a_broadcast_outlives_its_lane_s_value(self) -> None:
        """Each side of the branch overwrites x before the other reads lane 2 or 5."""
        body = """uint i = get_global_id(0), x = data[i];
            for (uint n = 0; n < turns; n++) {
               uint a = sub_group_broadcast(x, 2), b = sub_group_broadcast(x, 5);
               if (i & 1)
                  x = data[a % 64] + 1;
               else
                  x = data[b % 64] + 2;
            }
            out[i] = x;"""
        data = random.Random(1).sample(range(1000), 64)

        for size in SIZES:
            out = device.buffer(bytes(4 * size))
            kernel = build(
                size, "global uint *data, global uint *out, uint turns", body
            )
            args = [device.buffer(pack("uint", data)), out, c_uint(3)]
            device.run(kernel, args, [size], [size])

            x = data[:size]
            for _ in range(3):
                x = [data[x[5] % 64] + 2, data[x[2] % 64] + 1] * (size // 2)
            self.assertEqual(read(out, "uint", size), x)

    def sub_group_info(
        self, kernel: c_void_p, name: int, given: Sequence[int], count: int = 1
    ) -> list[int]:
        value = (c_size_t * count)()
        data = struct.pack(f"{len(given)}N", *given)
        device.call(
            "clGetKernelSubGroupInfo",
            *(kernel, device.id, name, c_size_t(len(data)), data or None),
            *(c_size_t(8 * count), value, None),
        )
        return list(value)

    def test_kernel_queries(self) -> None:
        for size in SIZES:
            kernel = build(size, "global uint *out", "*out = 1;")
            info = functools.partial(self.sub_group_info, kernel)

            self.assertEqual(info(REQUIRED_SIZE, []), [size])
            self.assertEqual(info(MAX_SIZE_FOR_RANGE, [64]), [size])
            self.assertEqual(info(COUNT_FOR_RANGE, [11, 3]), [math.ceil(33 / size)])
            self.assertEqual(info(RANGE_FOR_COUNT, [3], 2), [3 * size, 1])
            self.assertEqual(info(RANGE_FOR_COUNT, [257], 3), [0, 0, 0])
            for given in ([], [1, 1, 1, 1]):
                with self.assertRaises(opencl.Error) as caught:
                    info(COUNT_FOR_RANGE, given)
                self.assertEqual(caught.exception.code, INVALID_VALUE)

    def test_sub_groups_follow_the_rows_of_a_required_group(self) -> None:
        for width, size in ((8, 8), (16, 16), (24, 8), (64, 16)):
            source = f"""__attribute__((reqd_work_group_size({width}, 4, 1)))
                kernel void k(global uint *p) {{ *p = get_max_sub_group_size(); }}"""
            kernel = device.build(source, "k")
            info = self.sub_group_info(kernel, MAX_SIZE_FOR_RANGE, [width, 4])
            self.assertEqual(info, [size])

    def test_a_kernel_that_is_short_of_registers_sees_its_narrower_size(self) -> None:
        body = """uint i = get_global_id(0), x[80], sum = 0;
            _Pragma("unroll") for (int n = 0; n < 80; n++) x[n] = data[i + n];
            barrier(CLK_GLOBAL_MEM_FENCE);
            _Pragma("unroll") for (int n = 0; n < 80; n++) sum = sum * data[n] + x[n];
            data[128 + i] = sub_group_reduce_add(sum);"""
        kernel = build(0, "global uint *data", body)
        data = device.buffer(pack("uint", [1] * 160))
        device.run(kernel, [data], [32], [32])
        self.assertEqual(self.sub_group_info(kernel, MAX_SIZE_FOR_RANGE, [32]), [8])
        self.assertEqual(read(data, "uint", 160)[128:], [80 * 8] * 32)

    def test_what_cannot_be_built_is_named(self) -> None:
        media = "*p = intel_sub_group_media_block_read_ui((int2)0, %s, image);"
        for size, body, cause in (
            (4, "", "requires sub-groups of 4"),
            (2 * SIZES[-1], "", f"from 8 to {SIZES[-1]}"),
            (8, "*p = sub_group_clustered_reduce_add(*p, 3);", "power of two"),
            (8, media % "*p, 1", "must be constant"),
            (8, media % "9, 1", "width must be"),
            (8, media % "8, 9", "1 to 8 rows"),
            (8, "*p = intel_sub_group_block_read3(p);", "undeclared"),
        ):
            with self.assertRaises(opencl.Error) as caught:
                build(size, "global uint *p, read_only image2d_t image", body)
            self.assertIn(cause, caught.exception.log)


class ImageDescription(Structure):
    _fields_ = [
        *[(name, c_size_t) for name in ("type", "width", "height")],
        ("rest", c_size_t * 6),
    ]


class Image:
    """Rows of bytes, as one channel of 8 bits."""

    WIDTH, HEIGHT = 192, 68

    def __init__(self, data: bytes):
        image2d, red, unsigned_int8 = 0x10F1, 0x10B0, 0x10DA
        self.handle = device.create(
            "Image",
            *(device.context, c_uint64(opencl.MEM_COPY_HOST_PTR)),
            (c_uint * 2)(red, unsigned_int8),
            *(byref(ImageDescription(image2d, self.WIDTH, self.HEIGHT)), data),
        )

    def read(self) -> bytes:
        data, triple = text_buffer(self.WIDTH * self.HEIGHT), c_size_t * 3
        device.call(
            "clEnqueueReadImage",
            *(device.queue, self.handle, 1, triple()),
            *(triple(self.WIDTH, self.HEIGHT, 1), c_size_t(0), c_size_t(0), data),
            *(0, None, None),
        )
        return data.raw


@dataclass
class Block:
    """How a call moves its elements: in rows of `width`, or in one run."""

    suffix: str
    length: int
    width: int = 0
    height: int = 0

    @property
    def element(self) -> str:
        return BLOCK_TYPES[self.suffix]

    @property
    def ending(self) -> str:
        return f"_{self.suffix}{self.length if self.length > 1 else ''}"

    @property
    def type(self) -> str:
        return self.element + self.ending[3:]

    def places(self, size: int) -> Iterator[tuple[int, int, int]]:
        """Each byte's offset in the work-items' vectors, its column and its row."""
        bytes_ = size_of(self.element)
        for lane, k, byte in itertools.product(
            *map(range, (size, self.length, bytes_))
        ):
            row, column = divmod(k * size + lane, self.width or size * self.length)
            if row < (self.height or 1):
                yield (
                    (lane * self.length + k) * bytes_ + byte,
                    column * bytes_ + byte,
                    row,
                )


def blocks(longest: dict[str, int]) -> list[Block]:
    return [
        Block(suffix, length)
        for suffix, most in longest.items()
        for length in (1, 2, 4, 8, 16)
        if length <= most
    ]


class IntelTest(Test):
    """Intel's own driver runs these too."""

    # The room that each block's vectors have.
    SLOT = 1024

    def test_shuffles_and_reductions(self) -> None:
        def joined(lane: int, item: Item) -> Any:
            return (
                item.x.get(lane) if lane < item.size else item.y.get(lane - item.size)
            )

        for type_ in TYPES:
            prefix = "" if size_of(type_) > 2 or is_float(type_) else "intel_"
            vector = "float4" if size_of(type_) == 8 or type_ == "half" else f"{type_}4"
            down, up = "intel_sub_group_shuffle_down", "intel_sub_group_shuffle_up"
            cases: list[Case] = [
                *reductions(f"{prefix}sub_group_", ["add", "min", "max"]),
                (f"{prefix}sub_group_broadcast(x, three)", lambda i: i.x[3]),
                ("intel_sub_group_shuffle(x, 4)", lambda i: i.x[4]),
                ("intel_sub_group_shuffle(x, index)", lambda i: i.x.get(i.index)),
                ("intel_sub_group_shuffle_xor(x, 6)", lambda i: i.x.get(i.lane ^ 6)),
                (f"{down}(x, y, 3)", lambda i: joined(i.lane + 3, i)),
                (f"{down}(x, y, index)", lambda i: joined(i.lane + i.index, i)),
                (f"{up}(x, y, 3)", lambda i: joined(i.size + i.lane - 3, i)),
                (f"{up}(x, y, index)", lambda i: joined(i.size + i.lane - i.index, i)),
            ]
            if vector == f"{type_}4":
                call = f"intel_sub_group_shuffle(({vector})(x, x, y, x), index).z"
                cases.append((call, lambda i: i.y.get(i.index)))

            for size in sizes():
                with self.subTest(type=type_, size=size):
                    self.check_cases(type_, size, cases)

    def vector(self, block: Block, slot: int) -> str:
        return f"((global {block.type} *)(vectors + {slot * self.SLOT}))[lane]"

    def check_buffer_blocks(self, size: int, pointer: str) -> None:
        """Reads at a multiple of 4 bytes, and writes at one of 16."""
        chosen = blocks({"uc": 16, "us": 8, "ui": 8})
        total = (len(chosen) + 1) * self.SLOT
        data = random.Random(size).randbytes(total)
        body = "uint lane = get_sub_group_local_id();"
        body += f"global uchar *from = {pointer % 'in'}, *to = {pointer % 'out'};"

        for n, block in enumerate(chosen):
            cast, start = f"(global {block.element} *)", n * self.SLOT
            body += f"""{self.vector(block, n)} =
                intel_sub_group_block_read{block.ending}({cast}(from + {start + 4}));
                intel_sub_group_block_write{block.ending}({cast}(to + {start + 16}),
                   ((global {block.type} *)(in + {start}))[lane]);"""

        parameters = (
            "global uchar *in, global uchar *out, global uchar *vectors, int no"
        )
        buffers = [device.buffer(bytes_) for bytes_ in (data, *[bytes(total)] * 2)]
        device.run(build(size, parameters, body), [*buffers, c_uint(0)], [size], [size])

        written, vectors = bytearray(total), bytearray(total)
        for n, block in enumerate(chosen):
            start = n * self.SLOT
            for offset, column, _ in block.places(size):
                vectors[start + offset] = data[start + 4 + column]
                written[start + 16 + column] = data[start + offset]

        self.assertTrue(device.read(buffers[2], total) == vectors, f"reads at {size}")
        self.assertTrue(device.read(buffers[1], total) == written, f"writes at {size}")

    def test_buffer_blocks(self) -> None:
        for size in SIZES:
            self.check_buffer_blocks(size, "%s")

    def test_blocks_through_pointers_that_cannot_be_traced(self) -> None:
        for size in sizes():
            self.check_buffer_blocks(size, "no ? vectors : %s")

    def test_a_block_write_keeps_its_order_among_loads(self) -> None:
        """The last lane writes element 7, whose neighbour it has loaded before."""
        body = """uint lane = get_sub_group_local_id(), before = data[8];
            intel_sub_group_block_write(data, 1000 + lane);
            data[16 + lane] = before + data[7];"""
        data = device.buffer(pack("uint", range(24)))
        device.run(build(8, "global uint *data", body), [data], [8], [8])
        self.assertEqual(read(data, "uint", 24)[23], 8 + 1007)

    def check_image_blocks(self, size: int, chosen: list[Block], media: bool) -> None:
        """Each block is read at (4, 2), and is then written to (8, 3) in turn."""
        data = random.Random(size).randbytes(Image.WIDTH * Image.HEIGHT)
        body = "uint lane = get_sub_group_local_id();"

        for n, block in enumerate(chosen):
            name = f"intel_sub_group_{'media_' * media}block_%s{block.ending}"
            region, vector = f"{block.width}, {block.height}", self.vector(block, n)
            reads, writes = (
                (f"(int2)(4, 2), {region}, in", f"(int2)(8, 3), {region}, value, out")
                if media
                else ("in, (int2)(4, 2)", "out, (int2)(8, 3), value")
            )
            body += f"""if (which == {n}) {{
                {block.type} value = {vector} = {name % "read"}({reads});
                {name % "write"}({writes}); }}"""

        images = "read_only image2d_t in, write_only image2d_t out"
        kernel = build(size, f"{images}, global uchar *vectors, uint which", body)
        source, buffer = Image(data), device.buffer(bytes(len(chosen) * self.SLOT))

        for n, block in enumerate(chosen):
            target, written = Image(bytes(len(data))), bytearray(len(data))
            args = [source.handle, target.handle, buffer, c_uint(n)]
            device.run(kernel, args, [size], [size])
            vectors = device.read(buffer, len(chosen) * self.SLOT)[n * self.SLOT :]

            for offset, column, row in block.places(size):
                expected = data[(2 + row) * Image.WIDTH + 4 + column]
                written[(3 + row) * Image.WIDTH + 8 + column] = expected
                if vectors[offset] != expected:
                    self.fail(f"{block} at size {size} reads byte {offset} wrongly")
            self.assertTrue(target.read() == written, f"{block} writes at size {size}")

    def test_image_blocks(self) -> None:
        for size in sizes():
            chosen = blocks({"uc": 16, "us": 8, "ui": 8})
            for block in chosen:
                block.width, block.height = size, block.length
            self.check_image_blocks(size, chosen, media=False)

    def test_media_blocks(self) -> None:
        """As wide and as narrow as can be, and with elements to spare."""
        for size in sizes():
            chosen = []
            for block in blocks({"uc": 16, "us": 16, "ui": 8}):
                element = size_of(block.element)
                total = min(size * block.length * element, 256)
                for width in {4, min(total, 32)}:
                    height = max(total // width - (width == 4), 1)
                    shape = (width // element, height)
                    chosen.append(Block(block.suffix, block.length, *shape))
            self.check_image_blocks(size, chosen, media=True)
