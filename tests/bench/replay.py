# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""usage: python3 -m bench.replay OUTPUT REPEATS PROGRAM OPTIONS LAUNCH...

Runs recorded launches on the first OpenCL device. PROGRAM is source if its name
ends in .cl, and a binary otherwise.

Each launch gets a folder in OUTPUT, with the buffers and images that it
changed, what it printed, and result.json: the least CPU time that it took, and
its own dispatches from the file of --stats.
"""

import json
import os
import sys
import time
from ctypes import (
    byref,
    c_char_p,
    c_size_t,
    c_uint,
    c_uint64,
    c_void_p,
    create_string_buffer,
)
from pathlib import Path
from typing import Any

import opencl

IMAGE_2D = 0x10F1


def sizes(values: list[int]) -> Any:
    return (c_size_t * len(values))(*values) if values else None


def load(device: opencl.Device, path: Path, options: str) -> c_void_p:
    if path.suffix == ".cl":
        return device.build_program(path.read_text(), options)

    data = path.read_bytes()
    binary = (sizes([len(data)]), byref(c_char_p(data)), None)
    devices = (1, byref(device.id))
    program = device.create("ProgramWithBinary", device.context, *devices, *binary)
    device.call("clBuildProgram", program, *devices, options.encode(), None, None)
    return program


def upload(device: opencl.Device, arg: Any, data: bytes) -> c_void_p:
    if arg["kind"] == "buffer":
        return device.buffer(data)

    flags, form = c_uint64(opencl.MEM_COPY_HOST_PTR), (c_uint * 2)(*arg["format"])
    description = sizes([IMAGE_2D, *arg["size"], *[0] * 6])
    return device.create("Image", device.context, flags, form, description, data)


def download(device: opencl.Device, arg: Any, memory: c_void_p, size: int) -> bytes:
    if arg["kind"] == "buffer":
        return device.read(memory, size)

    data = create_string_buffer(size)
    box = (sizes([0, 0, 0]), sizes([*arg["size"], 1]), c_size_t(0), c_size_t(0))
    device.call(
        "clEnqueueReadImage", device.queue, memory, 1, *box, data, 0, None, None
    )
    return data.raw


def set_arguments(
    device: opencl.Device, kernel: c_void_p, args: Any, memory: dict[int, c_void_p]
) -> None:
    for index, arg in enumerate(args):
        if arg["kind"] == "value":
            size, value = arg["size"], bytes.fromhex(arg["bytes"]) or None
        else:
            size, value = 8, bytes(memory[arg.get("of", index)])
        device.call("clSetKernelArg", kernel, index, c_size_t(size), value)


def dispatches() -> list[str]:
    path = os.environ.get("CRULLER_SIM_STATS")
    return Path(path).read_text().splitlines() if path else []


def replay(
    device: opencl.Device, program: c_void_p, folder: Path, output: Path, repeats: int
) -> None:
    launch = json.loads((folder / "launch.json").read_text())
    args = launch["args"]
    kernel = device.create("Kernel", program, launch["kernel"].encode())
    inputs = {int(path.name): path.read_bytes() for path in folder.glob("[0-9]*")}
    grid = (
        len(launch["size"]),
        *(sizes(launch[key]) for key in ("offset", "size", "group")),
    )

    times = []
    for repeat in range(repeats):
        memory = {i: upload(device, args[i], data) for i, data in inputs.items()}
        set_arguments(device, kernel, args, memory)

        # A driver's own kernels, such as Beignet's self-test, stay out.
        device.call("clFinish", device.queue)
        before, stderr = len(dispatches()), os.dup(2)
        with (output / "printed.txt").open("w") as printed:
            os.dup2(printed.fileno(), 2)
        try:
            start = time.process_time()
            device.call(
                "clEnqueueNDRangeKernel", device.queue, kernel, *grid, 0, None, None
            )
            device.call("clFinish", device.queue)
            times.append(time.process_time() - start)
        finally:
            os.dup2(stderr, 2)
        own = [json.loads(line) for line in dispatches()[before:]]

        for index, data in inputs.items():
            if repeat == 0:
                after = download(device, args[index], memory[index], len(data))
                if after != data:
                    (output / str(index)).write_bytes(after)
            device.call("clReleaseMemObject", memory[index])

    result = {"seconds": min(times), "dispatches": own}
    (output / "result.json").write_text(json.dumps(result))


def main() -> None:
    outputs, repeats, path, options, *launches = sys.argv[1:]
    device = opencl.Device()
    program = load(device, Path(path), options)
    for folder in map(Path, launches):
        output = Path(outputs, folder.name)
        output.mkdir()
        try:
            replay(device, program, folder, output, int(repeats))
        except opencl.Error as error:
            with (output / "printed.txt").open("a") as printed:
                print(error, file=printed)


if __name__ == "__main__":
    main()
