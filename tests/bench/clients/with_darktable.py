# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Has darktable develop a small raw file, with some much-used modules on."""

import math
import random
import struct
import subprocess
from pathlib import Path

WIDTH, HEIGHT = 192, 128

# Each module's version, and its parameters as darktable 4.2 stores them.
MODULES = {
    "sharpen": (1, struct.pack("3f", 2, 0.5, 0.5)),
    "bilat": (3, struct.pack("i4f", 1, 0.5, 0.5, 0.25, 0.5)),
    "nlmeans": (2, struct.pack("4f", 2, 50, 0.5, 1)),
    "shadhi": (
        5,
        struct.pack("i8fIfi", 0, 20, 50, 0, -50, 0, 50, 100, 50, 127, 1e-6, 1),
    ),
    "diffuse": (2, struct.pack("ifi11fi", 1, 0, 4, 1, 0, *[1] * 4, 0, *[-0.25] * 4, 0)),
    "vibrance": (2, struct.pack("f", 25)),
}


def write_raw(path: Path) -> None:
    """A DNG of one strip, with a Bayer pattern."""
    noise = random.Random(1)
    pixels = [
        int(1900 + 1700 * math.sin(x / 9 + x % 2) * math.cos(y / 13 + y % 2))
        + noise.randrange(200)
        for y in range(HEIGHT)
        for x in range(WIDTH)
    ]
    strip = struct.pack(f"<{len(pixels)}H", *pixels)
    matrix = (32, -15, -5, -10, 19, 0, 1, -2, 11)

    types = {"B": 1, "s": 2, "H": 3, "I": 4, "II": 5, "ii": 10}
    tags: dict[int, tuple[str, list[int] | bytes]] = {
        254: ("I", [0]),  # The main image
        256: ("I", [WIDTH]),
        257: ("I", [HEIGHT]),
        258: ("H", [16]),  # Bits
        259: ("H", [1]),  # Uncompressed
        262: ("H", [32803]),  # Behind a colour filter array
        271: ("s", b"Cruller\0"),
        272: ("s", b"Bench\0"),
        273: ("I", [8]),  # The strip's offset
        277: ("H", [1]),  # Samples
        278: ("I", [HEIGHT]),
        279: ("I", [len(strip)]),
        33421: ("H", [2, 2]),
        33422: ("B", [0, 1, 1, 2]),  # Red, green, green, blue
        50706: ("B", [1, 4, 0, 0]),  # DNG's version
        50708: ("s", b"Cruller Bench\0"),
        50717: ("I", [4095]),  # White
        50721: ("ii", [part for each in matrix for part in (each, 10)]),
        50728: ("II", [9, 10, 1, 1, 9, 10]),  # Neutral
        50778: ("H", [21]),  # The matrix is for daylight
    }

    heap, directory = strip, struct.pack("<H", len(tags))
    for tag, (form, values) in tags.items():
        data = struct.pack(f"<{len(values)}{form[0].replace('s', 'B')}", *values)
        field = data if len(data) <= 4 else struct.pack("<I", 8 + len(heap))
        heap += data if len(data) > 4 else b""
        count = len(values) // len(form)
        directory += struct.pack("<HHI4s", tag, types[form], count, field)
    header = struct.pack("<2sHI", b"II", 42, 8 + len(heap))
    path.write_bytes(header + heap + directory + bytes(4))


def write_history(path: Path) -> None:
    steps = "".join(
        f'<rdf:li darktable:num="{number}" darktable:operation="{name}" '
        f'darktable:enabled="1" darktable:modversion="{version}" '
        f'darktable:params="{parameters.hex()}" darktable:multi_name="" '
        'darktable:multi_priority="0"/>'
        for number, (name, (version, parameters)) in enumerate(MODULES.items())
    )
    path.write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" '
        'darktable:xmp_version="5" darktable:auto_presets_applied="0" '
        f'darktable:history_end="{len(MODULES)}" darktable:iop_order_version="2">'
        f"<darktable:history><rdf:Seq>{steps}</rdf:Seq></darktable:history>"
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    )


write_raw(Path("in.dng"))
write_history(Path("in.xmp"))
subprocess.run(
    [
        *("darktable-cli", "in.dng", "in.xmp", "out.png", "--core", "-d", "opencl"),
        *("--conf", "opencl=TRUE"),
        *("--conf", "plugins/darkroom/workflow=scene-referred"),
        *("--conf", "plugins/darkroom/chromatic-adaptation=modern"),
    ],
    check=True,
)
