# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Builds and runs the fuzzer's kernels on whatever driver it is started with.

A line of input is a JSON request: source, options, seeds and CPU seconds. The
line that answers it has each kernel's output, or the text of an error.

With --fork, each kernel runs in a child. PoCL crashes on one in twelve, and takes
longer to start again than to run ten.
"""

import ctypes
import json
import os
import signal
import sys
from array import array

import fuzz_kernels as kernels
import opencl


def run(device: opencl.Device, program: ctypes.c_void_p, seed: int) -> list[int]:
    words, struct = kernels.inputs(seed)
    size = 4 * kernels.OUTPUT_WORDS
    kernel = device.create("Kernel", program, f"k{seed}".encode())
    buffers = [device.buffer(bytes(size)), device.buffer(array("I", words).tobytes())]
    args = [*buffers, (ctypes.c_uint32 * len(struct))(*struct)]

    device.run(kernel, args, [kernels.GLOBAL_SIZE], [kernels.GROUP_SIZE])
    output = array("I", device.read(buffers[0], size)).tolist()

    device.call("clReleaseKernel", kernel)
    for buffer in buffers:
        device.call("clReleaseMemObject", buffer)
    return output


def run_in_child(
    device: opencl.Device, program: ctypes.c_void_p, seed: int
) -> list[int] | str:
    seconds = signal.getitimer(signal.ITIMER_PROF)[0]
    reader, writer = os.pipe()
    if not os.fork():
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)
            os.write(writer, array("I", run(device, program, seed)))
        finally:
            os._exit(0)

    os.close(writer)
    with open(reader, "rb") as pipe:
        output = array("I", pipe.read()).tolist()
    os.wait()
    return output or "crash or hang"


def main() -> None:
    device = opencl.Device()
    launch = run_in_child if "--fork" in sys.argv else run
    for line in sys.stdin:
        request = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, request["seconds"])
        answer: list[list[int] | str] | str
        try:
            program = device.build_program(request["source"], request["options"])
            answer = [launch(device, program, seed) for seed in request["seeds"]]
            device.call("clReleaseProgram", program)
        except opencl.Error as error:
            answer = str(error)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
