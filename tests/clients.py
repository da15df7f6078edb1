#!/usr/bin/python3
# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Runs one of Debian's OpenCL programs, and checks what it computes.

usage: cruller-run --gpu NAME tests/clients.py CLIENT

Several of them fall back to the CPU in silence, so each must also be seen to
dispatch kernels.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent / "client_scripts"
DARKTABLE_KERNELS = Path("/usr/share/darktable/kernels")
STATS = Path("stats.json")

FFMPEG = ("ffmpeg", "-v", "error")
TEST_PICTURE = ("-f", "lavfi", "-i", "testsrc2=size=96x64")
RAW_OUTPUT = ("-f", "rawvideo", "-")


def require(holds: object, complaint: str) -> None:
    if not holds:
        sys.exit(f"error: {complaint}")


def run(*command: str | Path, **environment: str) -> bytes:
    result = subprocess.run(
        command, env=os.environ | environment, stdout=subprocess.PIPE
    )
    require(
        result.returncode == 0,
        f"{command[0]} ended with {result.returncode}:\n"
        + result.stdout.decode(errors="replace")[-4000:],
    )
    return result.stdout


def run_on_gpu(*command: str | Path, **environment: str) -> bytes:
    STATS.unlink(missing_ok=True)
    output = run(*command, CRULLER_SIM_STATS=str(STATS.resolve()), **environment)
    kernels = (
        re.findall(r'"kernel": *"(.*?)"', STATS.read_text()) if STATS.exists() else []
    )
    require(kernels, f"{command[0]} dispatched no kernel")
    print(f"{command[0]}: {len(kernels)} dispatches of {len(set(kernels))} kernels")
    return output


def run_on_peer(icd: str, *command: str | Path) -> bytes:
    with tempfile.TemporaryDirectory() as vendors:
        Path(vendors, icd).symlink_to(f"/etc/OpenCL/vendors/{icd}")
        return run(
            *command,
            OCL_ICD_VENDORS=vendors,
            CRULLER_SIM_GPU="skl",
            CRULLER_SIM_RULES="",
        )


def compare_pictures(actual: bytes, expected: bytes, tolerance: int) -> None:
    require(len(actual) == len(expected), "the pictures differ in size")
    require(len(set(expected)) > 16, "the reference picture is blank")
    worst = max(abs(a - b) for a, b in zip(actual, expected, strict=True))
    print(f"the pictures differ by {worst} of 255 at most")
    require(worst <= tolerance, f"that is more than {tolerance}")


def clinfo() -> None:
    output = run("clinfo").decode()
    require(re.search(r"Device Version +OpenCL 3\.0 Cruller", output), output)
    require(re.search(r"size multiple \(kernel\) +(8|16|32)\n", output), output)
    require(not re.search(r"<.*error", output), output)


def clpeak() -> None:
    """Its work would keep a real GPU busy for a minute, unless memory is short."""
    tiny = {"CRULLER_SIM_MEMORY": "2"}
    run_on_gpu("clpeak", "--global-bandwidth", **tiny)

    # It checks no results, so every test must just end and give a rate.
    output = run("clpeak", **tiny).decode()
    require(not re.search("Tests skipped|Build Log|: (inf|-?nan)", output), output)
    require(re.search(r"Kernel launch latency : [\d.]+ us", output), output)
    print(output)


def clblast(routine: str) -> None:
    output = run_on_gpu(f"clblast_test_x{routine}").decode()
    require(re.search(r"[1-9]\d* test\(s\) passed", output), output)
    require(not re.search(r"[1-9]\d* test\(s\) failed", output), output)


def python_client(name: str) -> None:
    run_on_gpu(
        sys.executable, SCRIPTS / f"with_{name}.py", OPENCV_OPENCL_DEVICE=":GPU:0"
    )


def ffmpeg(before: str, opencl_filter: str, after: str) -> None:
    filters = f"{before},hwupload,{opencl_filter},hwdownload,format={after}"
    command = [
        *FFMPEG,
        *("-init_hw_device", "opencl=gpu:0.0", "-filter_hw_device", "gpu"),
        *(*TEST_PICTURE, "-frames:v", "2", "-vf", filters, *RAW_OUTPUT),
    ]
    # PoCL lacks the two-channel images of NV12, so Intel's driver stands in.
    peer = "intel.icd" if after == "nv12" else "pocl.icd"
    compare_pictures(run_on_gpu(*command), run_on_peer(peer, *command), 1)


def ffmpeg_vaapi() -> None:
    """Maps surfaces of the front's test driver, which is in the build tree."""
    sources = Path(shutil.which("cruller-cc") or "").resolve().parents[2]
    drivers = sources / "gallium/frontends/crullercl/tests"
    require((drivers / "surfaces_drv_video.so").exists(), "run bin/build first")

    def tonemap(device: str, before: str, after: str) -> bytes:
        filters = f"{HDR},hwupload,{before}{TONEMAP},{after}hwdownload,format=nv12"
        return run_on_gpu(
            *(*FFMPEG, "-init_hw_device", device, "-filter_hw_device", "gpu"),
            *("-f", "lavfi", "-i", "testsrc2=size=200x72", "-frames:v", "3"),
            *("-vf", filters, *RAW_OUTPUT),
            LIBVA_DRIVERS_PATH=str(drivers),
            LIBVA_DRIVER_NAME="surfaces",
        )

    uploaded = tonemap("opencl=gpu:0.0", "", "")
    mapped = "hwmap=derive_device=opencl:mode=read,"
    for back in ("", "hwmap=derive_device=vaapi:mode=write:reverse=1,format=vaapi,"):
        picture = tonemap("vaapi=gpu:/dev/dri/renderD128", mapped, back)
        compare_pictures(picture, uploaded, 0)


def darktable() -> None:
    run(*FFMPEG, *TEST_PICTURE, "-frames:v", "1", "in.png")

    def export(name: str, runner: Callable[..., bytes], *options: str) -> bytes:
        runner(
            *("darktable-cli", "in.png", f"{name}.png", "--width", "64", "--core"),
            *("--configdir", name, "--cachedir", name, *options),
        )
        return run(*FFMPEG, "-i", f"{name}.png", "-pix_fmt", "rgb24", *RAW_OUTPUT)

    compare_pictures(
        export("gpu", run_on_gpu, "--conf", "opencl=TRUE", "-d", "opencl"),
        export("cpu", run, "--disable-opencl"),
        2,
    )


def darktable_kernels() -> None:
    """With darktable's own options."""
    listing = (DARKTABLE_KERNELS / "programs.conf").read_text()
    names = re.findall(r"^(\w+\.cl)", listing, re.M)
    require(names, "darktable lists no kernel files")
    for name in names:
        run(
            *("cruller-cc", "--gpu", os.environ["CRULLER_SIM_GPU"], "-o", "binary"),
            *(DARKTABLE_KERNELS / name, "--", "-w", "-cl-fast-relaxed-math"),
            *("-DINTEL=1", f"-I{DARKTABLE_KERNELS}"),
        )
    print(f"{len(names)} files compile")


def hashcat(mode: str) -> None:
    example = run("hashcat", "--example-hashes", "-m", mode).decode()
    digest, password = re.findall(r"Example\.(?:Hash|Pass)\.+: (\S+)", example)
    Path("words").write_text(f"cruller\n{password}\ndoughnut\n")
    output = run_on_gpu(
        *("hashcat", "-m", mode, "--potfile-disable", "--hwmon-disable"),
        # Tuning itself would take the simulator long, and needs --force.
        *("--force", "-n", "1", "-u", "1", "-T", "32", digest, "words"),
    ).decode()
    require("Finished self-test" in output and "test failed" not in output, output)
    require(f"{digest}:{password}" in output, output)


HDR = "format=p010,setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
TONEMAP = "tonemap_opencl=tonemap=hable:format=nv12"

CLIENTS: dict[str, Callable[[], None]] = {
    "clinfo": clinfo,
    "clpeak": clpeak,
    "pyopencl": lambda: python_client("pyopencl"),
    "clblast-axpy": lambda: clblast("axpy"),
    "clblast-gemv": lambda: clblast("gemv"),
    "clblast-gemm": lambda: clblast("gemm"),
    "clblast-shuffles": lambda: python_client("clblast_shuffles"),
    "clfft": lambda: python_client("clfft"),
    "ffmpeg-tonemap": lambda: ffmpeg(HDR, TONEMAP, "nv12"),
    "ffmpeg-vaapi": ffmpeg_vaapi,
    "ffmpeg-unsharp": lambda: ffmpeg("format=yuv420p", "unsharp_opencl", "yuv420p"),
    "ffmpeg-nlmeans": lambda: ffmpeg(
        "format=yuv420p", "nlmeans_opencl=s=10:r=5", "yuv420p"
    ),
    "opencv": lambda: python_client("opencv"),
    "opencv-sub-groups": lambda: python_client("opencv_sub_groups"),
    "darktable": darktable,
    "darktable-kernels": darktable_kernels,
    "hashcat-md5": lambda: hashcat("0"),
    "hashcat-sha1": lambda: hashcat("100"),
    "hashcat-sha512": lambda: hashcat("1700"),
}


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1] not in CLIENTS:
        sys.exit(f"{__doc__}\nclients: {' '.join(CLIENTS)}")

    # Clients keep compiled kernels, which would hide the compiler.
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            os.environ[name] = folder
        CLIENTS[sys.argv[1]]()


if __name__ == "__main__":
    main()
