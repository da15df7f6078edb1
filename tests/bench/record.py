# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Records each scene once, and reads its programs and launches back."""

import json
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from . import process
from .corpus import Scene

EXTENSIONS = (
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
)


@dataclass(frozen=True)
class Launch:
    name: str
    kernel: str
    element: str
    slack: float
    folder: Path


@dataclass
class Program:
    name: str
    group: str
    source: Path
    options: str
    launches: list[Launch] = field(default_factory=list)


def definition(scene: Scene) -> str:
    """A recording is stale when this changes."""
    words = [
        word.read_text() if isinstance(word, Path) else word for word in scene.command
    ]
    launches = sorted(scene.launches.values())
    return json.dumps([words, launches, scene.extensions, scene.most_items])


def record(scene: Scene, folder: Path) -> None:
    print(f"recording {scene.name}", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)

    # Clients keep compiled kernels in their home, and would not build them.
    with tempfile.TemporaryDirectory() as home:
        variables: dict[str, object] = {
            **dict.fromkeys(("HOME", "XDG_CACHE_HOME"), home),
            **dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), home),
            "CRULLER_DEBUG": "",
            "OPENCV_OPENCL_DEVICE": ":GPU:0",
            "OPENCL_LAYERS": process.built("librecorder.so"),
            "RECORDER_FOLDER": folder,
            "RECORDER_LAUNCHES": " ".join(scene.launches.values()),
            "RECORDER_EXTENSIONS": " ".join(EXTENSIONS + scene.extensions),
            "RECORDER_MOST_BYTES": 8 << 20 if scene.most_items else 2 << 30,
            **({"RECORDER_DRY": 1} if scene.most_items else {}),
        }
        command = process.on_driver("cruller", "skl", scene.command)
        output = process.run(command, variables, Path(home)).output

    for launch in scene.launches.values():
        path = folder / launch / "launch.json"
        if not path.exists():
            sys.exit(f"{output[-4000:]}\n{launch} is not in {folder}/launches.txt")
        if scene.most_items:
            grid = json.loads(path.read_text())
            grid["size"] = [min(grid["size"][0], scene.most_items)]
            path.write_text(json.dumps(grid))
    (folder / "definition").write_text(definition(scene))


def programs_of(scene: Scene, root: Path) -> list[Program]:
    folder = root / scene.name
    stamp = folder / "definition"
    if not stamp.exists() or stamp.read_text() != definition(scene):
        record(scene, folder)

    programs: dict[Path, Program] = {}

    def program_at(source: Path, name: str) -> Program:
        # IGC cannot parse its own header as OpenCL C 1.1, nor PoCL a quoted path.
        options = source.with_suffix(".options").read_text().strip()
        options = options.replace("-cl-std=CL1.1", "-cl-std=CL1.2").replace('"', "")
        program = Program(f"{scene.name}/{name}", scene.group, source, options)
        return programs.setdefault(source, program)

    if scene.sources:
        names = {path.read_bytes(): path.name for path in scene.sources.glob("*.cl")}
        for source in sorted(folder.glob("*.cl"), key=lambda path: int(path.stem)):
            program_at(source, names[source.read_bytes()])

    for name, launch in scene.launches.items():
        saved = json.loads((folder / launch / "launch.json").read_text())
        program_at(folder / f"{saved['program']}.cl", name).launches.append(
            Launch(
                f"{scene.name}/{name}",
                saved["kernel"],
                scene.elements.get(name, scene.element),
                scene.slack.get(name, 0),
                folder / launch,
            )
        )
    return list(programs.values())
