# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""The few OpenCL calls that the tests and the benchmarks make from Python."""

import ctypes
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p, sizeof
from typing import Any

BUILD_PROGRAM_FAILURE = -11
DEVICE_TYPE_ALL = 0xFFFFFFFF
DEVICE_GLOBAL_MEM_SIZE = 0x101F
MEM_COPY_HOST_PTR = 1 << 5
PROGRAM_BUILD_LOG = 0x1183
KERNEL_LOCAL_MEM_SIZE = 0x11B2


class Error(Exception):
    def __init__(self, call: str, code: int, log: str = ""):
        super().__init__(f"{call} gave {code}\n{log}")
        self.code = code
        self.log = log


class Device:
    """The first device of the first platform, with a context and a queue."""

    def __init__(self) -> None:
        self.library = ctypes.CDLL("libOpenCL.so.1")
        platform, self.id = c_void_p(), c_void_p()
        self.call("clGetPlatformIDs", 1, byref(platform), None)
        kind = c_uint64(DEVICE_TYPE_ALL)
        self.call("clGetDeviceIDs", platform, kind, 1, byref(self.id), None)
        self.context = self.create("Context", None, 1, byref(self.id), None, None)
        self.queue = self.create("CommandQueue", self.context, self.id, c_uint64(0))

    def call(self, name: str, *args: Any) -> None:
        if code := getattr(self.library, name)(*args):
            raise Error(name, code)

    def text(self, query: int) -> str:
        text = ctypes.create_string_buffer(1 << 16)
        self.call("clGetDeviceInfo", self.id, query, c_size_t(len(text)), text, None)
        return text.raw.rstrip(b"\0").decode("latin-1")

    def memory_size(self) -> int:
        size = c_uint64()
        query = (DEVICE_GLOBAL_MEM_SIZE, c_size_t(sizeof(size)), byref(size), None)
        self.call("clGetDeviceInfo", self.id, *query)
        return size.value

    def create(self, kind: str, *args: Any) -> c_void_p:
        function = getattr(self.library, "clCreate" + kind)
        function.restype = c_void_p
        code = c_int()
        result = function(*args, byref(code))
        if code:
            raise Error("clCreate" + kind, code.value)
        return c_void_p(result)

    def build(self, source: str, name: str, options: str = "") -> c_void_p:
        """Gives the named kernel."""
        return self.create("Kernel", self.build_program(source, options), name.encode())

    def build_program(self, source: str, options: str = "") -> c_void_p:
        text = c_char_p(source.encode())
        program = self.create("ProgramWithSource", self.context, 1, byref(text), None)
        return self.finish_build(program, options)

    def finish_build(self, program: c_void_p, options: str = "") -> c_void_p:
        try:
            self.call("clBuildProgram", program, 0, None, options.encode(), None, None)
        except Error as error:
            log = ctypes.create_string_buffer(1 << 20)
            query = (PROGRAM_BUILD_LOG, c_size_t(len(log)), log, None)
            self.call("clGetProgramBuildInfo", program, self.id, *query)
            raise Error("clBuildProgram", error.code, log.value.decode()) from None
        return program

    def local_size(self, kernel: c_void_p) -> int:
        size = c_uint64()
        query = (KERNEL_LOCAL_MEM_SIZE, c_size_t(sizeof(size)), byref(size), None)
        self.call("clGetKernelWorkGroupInfo", kernel, self.id, *query)
        return size.value

    def buffer(self, data: bytes) -> c_void_p:
        flags, size = c_uint64(MEM_COPY_HOST_PTR), c_size_t(len(data))
        return self.create("Buffer", self.context, flags, size, data)

    def read(self, buffer: c_void_p, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        span = (c_size_t(0), c_size_t(size), data)
        self.call("clEnqueueReadBuffer", self.queue, buffer, 1, *span, 0, None, None)
        return data.raw

    def run(
        self,
        kernel: c_void_p,
        args: Sequence[Any],
        size: Sequence[int],
        group: Sequence[int] | None = None,
    ) -> None:
        """Launches with ctypes values as the arguments, and waits."""
        for index, arg in enumerate(args):
            self.call(
                "clSetKernelArg", kernel, index, c_size_t(sizeof(arg)), byref(arg)
            )

        sizes = c_size_t * len(size)
        grid = (len(size), None, sizes(*size), sizes(*group) if group else None)
        event = c_void_p()
        self.call(
            "clEnqueueNDRangeKernel", self.queue, kernel, *grid, 0, None, byref(event)
        )
        self.call("clWaitForEvents", 1, byref(event))
        self.call("clReleaseEvent", event)
