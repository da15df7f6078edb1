# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""SPIR-V and SPIR through the OpenCL API, under cruller-run.

Expected values follow from the specifications of the instructions.
"""

import ctypes
import functools
import json
import os
import random
import struct
import subprocess
import tempfile
import unittest
from array import array
from collections.abc import Callable
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import opencl
import spirv
import suite

FOLDER = suite.ROOT / "src/cruller/spirv/tests"

INVALID_VALUE = -30
INVALID_PROGRAM = -44
INVALID_SPEC_ID = -71
BINARY_TYPE_INTERMEDIATE = 0x40E1

device: opencl.Device


def setUpModule() -> None:
    global device
    device = opencl.Device()


def module(name: str, version: str = "1.4", **changes: str) -> bytes:
    text = (FOLDER / f"{name}.spvasm").read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return spirv.assemble(text, version)


def from_il(il: bytes) -> c_void_p:
    return device.create("ProgramWithIL", device.context, il, c_size_t(len(il)))


def from_binary(binary: bytes) -> c_void_p:
    pointers = map(byref, (device.id, c_size_t(len(binary)), c_char_p(binary)))
    return device.create("ProgramWithBinary", device.context, 1, *pointers, None)


def from_source(source: str) -> c_void_p:
    text = c_char_p(source.encode())
    return device.create("ProgramWithSource", device.context, 1, byref(text), None)


def query(call: str, *args: Any) -> bytes:
    data, size = ctypes.create_string_buffer(1 << 16), c_size_t()
    device.call(f"clGet{call}Info", *args, c_size_t(len(data)), data, byref(size))
    return data.raw[: size.value]


def link(programs: list[c_void_p], options: str = "") -> c_void_p:
    for program in programs:
        nothing = (0, None, None, None, None)
        device.call("clCompileProgram", program, 0, None, options.encode(), *nothing)

    function = device.library.clLinkProgram
    function.restype = c_void_p
    inputs = (len(programs), (c_void_p * len(programs))(*programs))
    return c_void_p(function(device.context, 0, None, None, *inputs, None, None, None))


def kernel(program: c_void_p) -> c_void_p:
    return device.create("Kernel", program, b"test")


def run(program: c_void_p, words: list[int], *args: Any, size: int = 1) -> list[int]:
    """The kernel's first argument holds the words, and is read back."""
    data = array("i", words).tobytes()
    buffer = device.buffer(data)
    device.run(kernel(program), [buffer, *args], [size], [size])
    return array("i", device.read(buffer, len(data))).tolist()


def built(il: bytes, options: str = "") -> c_void_p:
    return device.finish_build(from_il(il), options)


def specialise(program: c_void_p, number: int, value: bytes) -> None:
    size = c_size_t(len(value))
    device.call("clSetProgramSpecializationConstant", program, number, size, value)


def output_of(work: Callable[[], Any], descriptor: int) -> bytes:
    with tempfile.TemporaryFile() as file:
        saved = os.dup(descriptor)
        os.dup2(file.fileno(), descriptor)
        try:
            work()
        finally:
            os.dup2(saved, descriptor)
        file.seek(0)
        return file.read()


def image(texels: list[float], code: str = "f") -> c_void_p:
    """One row of CL_R, in the type that has that code in an array."""
    kinds = {"f": 0x10DE, "b": 0x10D7, "h": 0x10D8, "i": 0x10D9}
    kinds |= {"B": 0x10DA, "H": 0x10DB, "I": 0x10DC}
    flags = c_uint64(opencl.MEM_COPY_HOST_PTR)
    layout = struct.pack("2I", 0x10B0, kinds[code])
    sizes = map(c_size_t, (len(texels), 1, 0))
    data = array(code, texels).tobytes()
    return device.create("Image2D", device.context, flags, layout, *sizes, data)


class EveryGpu(unittest.TestCase):
    def test_instructions_that_clang_does_not_make(self) -> None:
        result = run(built(module("instructions")), [-7, 3, *[0] * 12])
        self.assertEqual(result[2:], [2, -4, 1, -1, 2, 1, 1, 0, 20, 2, 0, 3])

    def test_constants_that_hold_addresses(self) -> None:
        source = b"""
            constant int a[] = {1, 2, 3}, b[] = {40, 50};
            constant struct { char c; constant int *p; } rows[] = {{7, a + 1}, {8, b}};
            kernel void test(global int *out) {
               int i = get_global_id(0);
               out[i] = rows[i].c * 100 + rows[i].p[out[i]];
            }"""
        program = built(spirv.compile_source(source))
        self.assertEqual(run(program, [1, 1], size=2), [703, 850])

    def test_features_of_opencl_c_3(self) -> None:
        source = b"""
            global int steps[] = {5, 6}, *global chosen = &steps[1];
            int add(int *p) { return atomic_fetch_add((atomic_int *)p, *chosen); }
            kernel void test(global int *out) {
               local int shared;
               int i = get_local_id(0), *p = out[i] ? &shared : (int *)&out[i];
               shared = 10;
               work_group_barrier(CLK_LOCAL_MEM_FENCE);
               out[2 + i] = add(p) + (to_local(p) ? 100 : 0) + get_fence(p) * 1000;
               atomic_store((global atomic_int *)&out[4 + i], steps[0]);
            }"""
        program = built(spirv.compile_source(source, "-cl-std=CL2.0"))
        result = run(program, [0, 1, 0, 0, 0, 0], size=2)
        self.assertEqual(result, [6, 1, 2000, 1110, 5, 5])

    def test_read_write_images_keep_their_sign(self) -> None:
        """llvm-spirv 15 makes the same instructions of the i and ui builtins."""
        source = b"""kernel void test(global int *out, read_write image2d_t row) {
            write_imageui(row, (int2)(1, 0), (uint4)out[1]);
            atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel,
                                   memory_scope_work_item);
            for (int i = 0; i < 2; i++)
               out[i] = read_imageui(row, (int2)(i, 0)).x;
        }"""
        unsigned = built(spirv.compile_source(source, "-cl-std=CL2.0"))
        source = source.replace(b"imageui", b"imagei").replace(b"uint4", b"int4")
        signed = built(spirv.compile_source(source, "-cl-std=CL2.0"))
        for program, code, first, written, expected in (
            (unsigned, "B", 200, 300, [200, 255]),
            (unsigned, "H", 40000, 50000, [40000, 50000]),
            (unsigned, "I", 2**32 - 2, -3, [-2, -3]),
            (signed, "b", -56, -300, [-56, -128]),
            (signed, "h", -7, 50000, [-7, 32767]),
            (signed, "i", -2, -3, [-2, -3]),
        ):
            result = run(program, [0, written], image([first, 0], code))
            self.assertEqual(result, expected, code)

    def test_groups(self) -> None:
        source = b"""
            __attribute__((overloadable)) uint intel_sub_group_shuffle_xor(uint, uint);
            __attribute__((overloadable)) uint intel_sub_group_block_read(
               const global uint *);

            __attribute__((intel_reqd_sub_group_size(8)))
            kernel void test(global uint *data) {
               uint i = get_local_id(0), x = intel_sub_group_block_read(data);
               global uint *out = data + 8 + 7 * i;
               out[0] = sub_group_scan_inclusive_add(x) + get_sub_group_id();
               out[1] = sub_group_broadcast(x, 2) + get_sub_group_local_id();
               out[2] = work_group_reduce_max(x - 2) + work_group_any(i == 9);
               out[3] = sub_group_ballot(x & 1).x + sub_group_elect();
               out[4] = sub_group_clustered_reduce_add(x, 2);
               out[5] = intel_sub_group_shuffle_xor(x, 1);
               out[6] = work_group_broadcast(i, 11);
            }"""
        program = built(spirv.compile_source(source, "-cl-std=CL2.0"))
        result = run(program, [*range(1, 9), *[0] * 7 * 16], size=16)
        for i in range(16):
            x = i % 8 + 1
            expected = [x * (x + 1) // 2 + i // 8, 2 + x, 0, 0x55 + (x == 1)]
            expected += [(x + 1) // 2 * 4 - 1, (x - 1 ^ 1) + 1, 11]
            self.assertEqual(result[8 + 7 * i :][:7], expected)

    def test_printf(self) -> None:
        source = b"""kernel void test(global int *in) {
            printf("%s %d %v2hlf\\n", "got", *in, (float2)(1, 2.5f));
        }"""
        program = built(spirv.compile_source(source, "-cl-ext=-cl_khr_fp64"))
        text = output_of(lambda: run(program, [-3]), 1)
        self.assertEqual(text, b"got -3 1.000000,2.500000\n")

    def test_spir(self) -> None:
        bitcode = spirv.pipe(["llvm-as-15"], (FOLDER / "spir.ll").read_bytes())
        program = from_binary(bitcode)
        kind = query("ProgramBuild", program, device.id, 0x1184)
        self.assertEqual(kind, struct.pack("I", BINARY_TYPE_INTERMEDIATE))

        options = "-x spir -spir-std=1.2"
        to_edge = device.create("Sampler", device.context, 0, 0x1131, 0x1140)
        for whole in (
            device.finish_build(program, options),
            link([from_binary(bitcode)], options),
        ):
            result = run(whole, [0, 0, 5, 6], image([3, 4]), to_edge)
            self.assertEqual(result, [4, 0, 5, 11])
            self.assertEqual(query("KernelArg", kernel(whole), 2, 0x119A), b"given\0")


class OneGpu(unittest.TestCase):
    def assert_error(self, code: int, work: Callable[[], Any], log: str = "") -> None:
        with self.assertRaises(opencl.Error) as caught:
            work()
        self.assertEqual(caught.exception.code, code)
        self.assertIn(log, caught.exception.log)

    def test_specialisation(self) -> None:
        il = module("specialisation")
        self.assertEqual(run(built(il), [0] * 4), [3, 6, 24, 0])

        # The second build must not be the first one's, from the disk cache.
        for count, flag, expected in ((5, 1, [5, 10, 40, 9]), (4, 0, [4, 8, 32, 0])):
            program = from_il(il)
            specialise(program, 1, struct.pack("i", count))
            specialise(program, 2, bytes([flag]))
            specialise(program, 3, struct.pack("q", 9 << 32))
            self.assertEqual(run(device.finish_build(program), [0] * 4), expected)
            self.assertEqual(query("Program", program, 0x1169), il)

        self.assert_error(INVALID_SPEC_ID, lambda: specialise(program, 4, bytes(4)))
        self.assert_error(INVALID_VALUE, lambda: specialise(program, 3, bytes(4)))
        source = from_source("")
        self.assert_error(INVALID_PROGRAM, lambda: specialise(source, 1, bytes(4)))

    def test_each_version_and_byte_order(self) -> None:
        versions = device.text(0x105B).replace("SPIR-V_", "").split()
        self.assertIn("1.0", versions)
        for version in versions:
            words = array("I", module("specialisation", version))
            words.byteswap()
            self.assertEqual(run(built(words.tobytes()), [0] * 4), [3, 6, 24, 0])

    def test_what_llvm_spirv_gets_wrong(self) -> None:
        """A block before its dominator, and a loop's hint in the middle of one."""
        blocks = """OpBranch %first
            %late = OpLabel
            OpLoopMerge %first %late None
            OpStore %out %result
            OpReturn
            %first = OpLabel
            %second = """
        ending = "OpStore %out %result\n               OpReturn"
        il = module(
            "specialisation", **{ending: "OpBranch %late", "%second = ": blocks}
        )
        self.assertEqual(run(built(il), [0] * 4), [3, 6, 24, 0])

    def test_what_llvm_spirv_makes_of_optimised_code(self) -> None:
        reverse = """x = (x & 0xf0) >> 4 | (x & 0x0f) << 4;
                     x = (x & 0xcc) >> 2 | (x & 0x33) << 2;
                     x = (x & 0xaa) >> 1 | (x & 0x55) << 1;"""
        for body, given, expected in (
            # A phi that names its parent three times.
            (
                "int t = 7; if (*p != 2 && *p != 5 && *p != 100) t = p[1]++; *p = t;",
                [5, 1],
                [7, 1],
            ),
            # A cast before a variable.
            (
                "int w[4]; for (int i = 0; i < 4; i++) w[i] = p[i]; *p = w[*p];",
                [2, 5, 6, 7],
                [6, 5, 6, 7],
            ),
            # A constant before its operand.
            (
                """static constant int t[4] = {1};
                   static constant ulong z[] = {(ulong)&t[2], (ulong)&t[1]};
                   *p = z[*p] - (ulong)t;""",
                [0],
                [8],
            ),
            # A shader's instruction, in control flow that no shader may have.
            (
                f"for (; *p; p++) {{ uchar x = *p; {reverse} *p = x; }}",
                [0x01, 0x35, 0],
                [0x80, 0xAC, 0],
            ),
        ):
            source = f"kernel void test(global int *p) {{ {body} }}".encode()
            program = built(spirv.compile_source(source, "-O2", "-cl-std=CL2.0"))
            self.assertEqual(run(program, given), expected, body)

    def test_store_to_a_component_spares_the_others(self) -> None:
        source = b"""
            __attribute__((noinline)) void put(int4 *p, size_t i) {
               ((int *)p)[i] = i + 1;
            }
            kernel void test(global int4 *out) { put(out, get_global_id(0)); }"""
        il = spirv.compile_source(source, "-O2", "-cl-std=CL2.0")
        text = spirv.pipe(["spirv-dis"], il).decode().replace(" Aligned 4", "")
        program = built(spirv.assemble(text, "1.4"))
        self.assertEqual(run(program, [0] * 4, size=4), [1, 2, 3, 4])

    def test_choice_of_image_and_sampler(self) -> None:
        source = b"""
            kernel void test(global int *out, image2d_t a, image2d_t b,
                             sampler_t to_edge, sampler_t to_border) {
               int i = get_global_id(0);
               int2 at = (int2)(2, 0);
               float4 texel;
               if (i & 1)
                  texel = read_imagef(a, (int2)0);
               else
                  texel = read_imagef(b, (int2)0);
               out[i] = texel.x;
               if (i & 2)
                  texel = read_imagef(a, to_edge, at);
               else
                  texel = read_imagef(a, to_border, at);
               out[4 + i] = texel.x;
            }"""
        il = spirv.compile_source(source, "-O2")
        self.assertEqual(spirv.pipe(["spirv-dis"], il).count(b"OpSelect "), 2)

        samplers = [
            device.create("Sampler", device.context, 0, addressing, 0x1140)
            for addressing in (0x1131, 0x1132)
        ]
        images = image([3, 4]), image([5, 6])
        result = run(built(il), [0] * 8, *images, *samplers, size=4)
        self.assertEqual(result, [5, 3, 5, 3, 0, 0, 4, 4])

    def test_entry_point_that_passes_on_its_struct(self) -> None:
        """The function that it calls takes a pointer, so it is no mere wrapper."""
        value = (ctypes.c_int32 * 2)(5, 6)
        self.assertEqual(run(built(module("entry_point")), [0], value), [6])

    def test_unsigned_reduction_of_a_vector(self) -> None:
        il = module(
            "specialisation",
            **{
                "Int64": "Int64\nOpCapability Groups",
                "%count = ": "%scope = OpConstant %int 3\n%count = ",
                "OpStore %out %result": """%own = OpLoad %int4 %out
                    %least = OpGroupUMin %int4 %scope ExclusiveScan %own
                    OpStore %out %least""",
            },
        )
        self.assertEqual(run(built(il), [1, 2, 3, 4]), [-1] * 4)

    def test_pipes(self) -> None:
        source = b"""
            kernel void test(global int *out, write_only pipe int to,
                             read_only pipe int from) {
               reserve_id_t room = work_group_reserve_write_pipe(to, 2);
               if (is_valid_reserve_id(room)) {
                  write_pipe(to, room, 1, &out[0]);
                  write_pipe(to, room, 0, &out[1]);
                  work_group_commit_write_pipe(to, room);
               }
               out[2] = get_pipe_num_packets(from) + 10 * get_pipe_max_packets(to);
               read_pipe(from, &out[3]);
            }"""
        program = built(spirv.compile_source(source, "-cl-std=CL2.0"))
        first, second = (
            device.create("Pipe", device.context, c_uint64(0), 4, 4, None) for _ in "12"
        )
        self.assertEqual(run(program, [7, 8, 0, 0], first, second), [7, 8, 40, 0])
        self.assertEqual(run(program, [1, 2, 0, 0], second, first), [1, 2, 42, 8])

    def test_link_with_source(self) -> None:
        shared = "typedef struct { char c; int2 v; } pair; extern constant int base;"
        caller = f"""{shared} pair twice(pair p, global int *q);
            kernel void test(global int *out) {{
               pair p = {{1, (int2)(2, 3)}}, r = twice(p, out + 1);
               *out = base + r.c + r.v.y + p.v.y;
            }}"""
        callee = f"""{shared} constant int base = 100;
            pair twice(pair p, global int *q) {{ p.v *= 2; *q = p.v.x; return p; }}"""
        for il, source in ((caller, callee), (callee, caller)):
            parts = [from_il(spirv.compile_source(il.encode())), from_source(source)]
            self.assertEqual(run(link(parts), [0, 0]), [110, 4])

    def test_binary_from_the_offline_compiler(self) -> None:
        with tempfile.NamedTemporaryFile(suffix=".spv") as file:
            Path(file.name).write_bytes(module("specialisation"))
            command = ["cruller-cc", "--gpu", "ivb", "-o", "-", file.name]
            binary = subprocess.run(command, stdout=subprocess.PIPE).stdout
        program = device.finish_build(from_binary(binary))
        self.assertEqual(run(program, [0] * 4), [3, 6, 24, 0])

    def test_argument_info(self) -> None:
        source = b"""__attribute__((reqd_work_group_size(4, 2, 1)))
            kernel void test(global const float4 *restrict in, write_only image3d_t out,
                             local ushort *room, sampler_t how) {}"""
        test = kernel(built(spirv.compile_source(source, "-cl-kernel-arg-info")))

        def each(name: int) -> list[bytes]:
            return [query("KernelArg", test, i, name).rstrip(b"\0") for i in range(4)]

        self.assertEqual(each(0x119A), [b"in", b"out", b"room", b"how"])
        self.assertEqual(each(0x1198), b"float4* image3d_t short* sampler_t".split())
        self.assertEqual([code[0] for code in each(0x1196)], [0x9B, 0x9B, 0x9C, 0x9E])
        self.assertEqual([code[0] for code in each(0x1197)], [0xA3, 0xA1, 0xA3, 0xA3])
        self.assertEqual(each(0x1199), [b"\x02", b"", b"", b""])
        size = query("KernelWorkGroup", test, device.id, 0x11B1)
        self.assertEqual(size, struct.pack("3Q", 4, 2, 1))

        # Signs and const are lost, unless the translator is asked to keep them.
        il = spirv.compile_source(source, "-cl-kernel-arg-info", keep_types=True)
        test = kernel(built(il))
        self.assertEqual(each(0x1198)[2], b"ushort*")
        self.assertEqual(each(0x1199)[0], b"\x03")

    def test_code_is_as_short_as_that_of_source(self) -> None:
        def count(path: Path | str) -> dict[str, int]:
            command = ["cruller-cc", "--stats", str(path)]
            return dict(json.loads(spirv.pipe(command, b"")))

        for path in sorted((suite.ROOT / "tests/kernels").glob("*.cl"))[::3]:
            with tempfile.NamedTemporaryFile(suffix=".spv") as file:
                Path(file.name).write_bytes(spirv.compile_source(path.read_bytes()))
                ours, source = count(file.name), count(path)
            self.assertEqual(ours["sends"], source["sends"], path)
            self.assertLess(ours["instructions"], 1.1 * source["instructions"], path)

    def test_what_is_no_module(self) -> None:
        il = module("specialisation")
        later = il[:5] + b"\x07" + il[6:]
        for data in (b"", il[:20], il[:-2], il[:-12], il[4:], later, il + bytes(4)):
            self.assert_error(INVALID_VALUE, functools.partial(from_il, data))

    def test_logs_name_the_cause(self) -> None:
        nest = "%t0 = OpTypeArray %int %one\n" + "".join(
            f"%t{i + 1} = OpTypeArray %t{i} %one\n" for i in range(1024)
        )
        for changes, log in (
            ({"Physical64": "Physical32"}, "Physical64"),
            ({"Int64": "Int64\nOpCapability DeviceEnqueue"}, "DeviceEnqueue"),
            ({"OpReturn": ""}, "not valid"),
            ({"IMul": "FMul"}, "OpSpecConstantOp"),
            ({"%long 64": "%long 4294967296"}, "2^31 members"),
            ({"%unused = ": f"{nest}%unused = "}, "nested more than 1024"),
            ({"%null %one": "%null %initial"}, "OpPtrAccessChain"),
        ):
            il = module("specialisation", **changes)
            work = functools.partial(built, il)
            self.assert_error(opencl.BUILD_PROGRAM_FAILURE, work, log)

    def test_operands_on_which_the_validator_would_crash(self) -> None:
        imports = '%std = OpExtInstImport "OpenCL.std"\nOpMemoryModel'
        for operands in ("%entry %half %out", "%out %half %out", "%int %half %out"):
            store = f"%no = OpExtInst %void %std vstore_half {operands}\nOpReturn"
            il = module("specialisation", OpMemoryModel=imports, OpReturn=store)
            work = functools.partial(built, il)
            self.assert_error(opencl.BUILD_PROGRAM_FAILURE, work, "wrong operand")

    def test_damaged_modules_are_refused_in_silence(self) -> None:
        generator = random.Random(1)
        modules = [module("instructions"), module("specialisation")]
        logs = []

        def build_damaged() -> None:
            for _ in range(int(os.environ.get("CRULLER_TEST_DAMAGE", 300))):
                words = array("I", generator.choice(modules))
                index = generator.randrange(5, len(words))
                words[index] = words[index] & ~0xFF | generator.randrange(words[3])
                try:
                    device.call("clReleaseProgram", built(words.tobytes()))
                except opencl.Error as error:
                    if error.code != INVALID_VALUE:
                        logs.append(error.log)

        self.assertEqual(output_of(build_damaged, 2), b"")
        self.assertGreater(len(logs), 100)
        self.assertEqual([log for log in logs if "error: " not in log], [])
