# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""usage: run_kernel.py FILE.cl OUTPUT LAUNCHES

Launches a kernel of tests/kernels on the first OpenCL device, saves its result
and prints the least CPU time that a launch took, over all threads.

The file's "launch:" line gives the sizes and the arguments. "TYPE COUNT" is a
buffer of seeded random values, and the one marked "out" is the result.
"""

import json
import random
import re
import sys
import time
from array import array
from ctypes import c_float, c_int
from pathlib import Path
from typing import Any

import opencl


def read_launch(path: Path) -> Any:
    return json.loads(re.findall(r"^// launch: (.*)", path.read_text(), re.M)[0])


def main() -> None:
    path, output, launches = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
    launch = read_launch(path)
    device = opencl.Device()
    kernel = device.build(path.read_text(), path.stem)
    generator = random.Random(0)

    def make_argument(arg: str | int | float) -> Any:
        if not isinstance(arg, str):
            return c_int(arg) if isinstance(arg, int) else c_float(arg)

        count = int(arg.split()[-1])
        if arg.startswith("out"):
            return device.buffer(bytes(4 * count))
        if arg.startswith("uint"):
            return device.buffer(generator.randbytes(4 * count))
        values = array("f", (generator.random() for _ in range(count)))
        return device.buffer(values.tobytes())

    args = [make_argument(arg) for arg in launch["args"]]
    times = []
    for _ in range(launches):
        start = time.process_time()
        device.run(kernel, args, launch["size"], launch.get("group"))
        times.append(time.process_time() - start)

    output.write_bytes(device.read(args[0], 4 * int(launch["args"][0].split()[-1])))
    print(min(times))


if __name__ == "__main__":
    main()
