# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""The corpus: which clients are recorded, and which of their launches count.

It was fixed before any tuning. No kernel leaves it for being slow.
"""

import sys
from dataclasses import dataclass, field
from pathlib import Path

import suite

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Scene:
    """One run of a client."""

    name: str
    command: tuple[str | Path, ...]

    # Each launch's name in the tables, and the recorder's KERNEL.COUNT for it.
    # The scene's launches.txt lists what there is to choose from.
    launches: dict[str, str]

    # Means are taken over a group. The targets are for "corpus".
    group: str = "corpus"

    # What the device offers beyond OpenCL 1.2.
    extensions: tuple[str, ...] = ()

    # How buffers are compared (see check.py), and the launches that differ in it.
    element: str = "float32"
    elements: dict[str, str] = field(default_factory=dict)

    # How far a launch's elements may be off, beyond what their type allows.
    slack: dict[str, float] = field(default_factory=dict)

    # The folder of kernel files that all count for compile time.
    sources: Path | None = None

    # For a client that is too long to run: its kernels are skipped, its
    # buffers have at most 8 MiB, and its launches are cut to this many items.
    most_items: int | None = None


def first(*kernels: str) -> dict[str, str]:
    return {kernel: f"{kernel}.0" for kernel in kernels}


def script(client: str) -> tuple[str | Path, ...]:
    return sys.executable, HERE / f"clients/with_{client}.py"


def ffmpeg(*filters: str) -> tuple[str, ...]:
    return (
        *("ffmpeg", "-init_hw_device", "opencl=gpu:0.0", "-filter_hw_device", "gpu"),
        *("-v", "error", "-f", "lavfi", "-i", "testsrc2=size=256x144,noise=alls=20"),
        *("-vf", ",".join(filters), "-frames:v", "1", "-f", "null", "-"),
    )


def hashcat(name: str, kernel: str, digest: str, mask: str, *options: str) -> Scene:
    """Its own example of the hash. One launch covers the password."""
    command = (
        *("hashcat", "-m", str(int(kernel[1:6])), "-a", "3", "--force"),
        *("--potfile-disable", "--hwmon-disable", "--self-test-disable"),
        *("--markov-disable", "-1", "ah", "-2", "stuvwxyz", "-3", "st", "-4", "stuv"),
        # IGC rotates only the first component of a vector, and misses passwords.
        *("--backend-vector-width", "1", *options, digest, mask),
    )

    # Four launches on empty buffers come before it.
    return Scene(f"hashcat-{name}", command, {kernel: f"{kernel}.4"}, element="uint32")


def small_kernel(path: Path, group: str) -> Scene:
    """A file of ours with a "launch:" line."""
    command = (sys.executable, suite.ROOT / "tests/run_kernel.py", path, "result", "1")
    element = "float32" if '["out float' in path.read_text() else "uint32"
    return Scene(path.stem, command, first(path.stem), group, element=element)


SUB_GROUPS = ("cl_intel_subgroups", "cl_intel_subgroups_short", "cl_khr_subgroups")
CONVOLUTION = (
    "U_GEMM_LIKE_CONV_k3x3_cn16_g1_s1x1_d1x1_b1_in16x16_p1x1_num1_M32_activ1_"
    "eltwise0_FP32_5_1_8_32_SIMD8"
)

FAST_HASH = ("-O", "-n", "4", "-T", "64", "-u", "16")

SCENES = (
    Scene(
        "darktable",
        script("darktable"),
        first(
            *("rawprepare_1f", "whitebalance_1f", "highlights_1f_clip"),
            *("rcd_border_green", "rcd_step_1_1", "rcd_step_3_1", "rcd_step_5_1"),
            *("rcd_step_5_2", "exposure", "colorin_unbound", "channelmixerrgb_CAT16"),
            *("blur_2D_Bspline_horizontal", "diffuse_pde", "nlmeans_horiz"),
            *("sharpen_hblur", "sharpen_vblur", "filmicrgb_chroma", "splat", "slice"),
            *("shadows_highlights_mix", "gauss_reduce", "process_curve", "colorout"),
        )
        | {
            "nlmeans_dist": "nlmeans_dist.1",
            "nlmeans_accu": "nlmeans_accu.1",
            "laplacian_assemble": "laplacian_assemble.4",
        },
        sources=Path("/usr/share/darktable/kernels"),
    ),
    Scene(
        "clblast",
        script("clblast"),
        first("Xgemm", "XgemmDirectNT", "TransposeMatrix", "XgemvFast")
        | {"Xgemv_transposed": "Xgemv.0", "Xgemv": "Xgemv.1"}
        | first("Xdot", "Xnrm2", "Xasum", "Xamax"),
    ),
    Scene(
        "clfft",
        script("clfft"),
        {
            "fft_64": "fft_fwd.0",
            "fft_1024": "fft_fwd.1",
            "fft_4096": "fft_fwd.2",
            "fft_420": "fft_fwd.4",
            "transpose": "transpose_square.0",
        },
    ),
    Scene(
        "viennacl",
        (
            *("sh", "-c", 'c++ -o client "$0" -lOpenCL && ./client'),
            HERE / "clients/with_viennacl.cpp",
        ),
        {
            form: f"vec_mul.{count}"
            for count, form in enumerate(("csr", "coo", "ell", "sliced_ell", "hybrid"))
        },
    ),
    Scene(
        "ffmpeg",
        ffmpeg(
            *("format=yuv420p", "hwupload", "unsharp_opencl", "avgblur_opencl=3"),
            "convolution_opencl=1 2 1 2 4 2 1 2 1:0rdiv=0.0625",
            *("nlmeans_opencl=s=10:r=3", "transpose_opencl", "sobel_opencl"),
            *("hwdownload", "format=yuv420p"),
        ),
        first(
            *("unsharp_local", "avgblur_horiz", "convolution_global", "horiz_sum"),
            *("weight_accum", "transpose", "sobel_global"),
        ),
        elements={"horiz_sum": "uint32"},
        # Each sum is of up to 256 truncated floats.
        slack={"horiz_sum": 256},
    ),
    Scene(
        "ffmpeg-hdr",
        ffmpeg(
            "format=p010",
            "setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc",
            *("hwupload", "tonemap_opencl=tonemap=hable:format=nv12"),
            *("hwdownload", "format=nv12"),
        ),
        first("tonemap"),
        element="uint32",
    ),
    Scene(
        "opencv",
        script("opencv"),
        first(
            *("RGB2Gray", "boxFilter", "medianFilter5_u", "bilateral_float4"),
            *("filter2DSmall", "resizeLN", "pyrDown", "warpAffine_linear_8u"),
            *("calculate_histogram", "corner"),
        )
        | {"gaussian": "sep_filter.0", "erode": "filterSmall.0"},
        element="uint8",
        elements={"calculate_histogram": "uint32", "corner": "float32"},
    ),
    hashcat(
        *("md5", "m00000_s04", "8743b52063cd84097a65d1633f5c74f5"),
        *("?1?1?3?1?l?l?2", *FAST_HASH),
    ),
    hashcat(
        *("sha256", "m01400_s04"),
        "127e6fbfe24a750e72930c220a8e138275656b8e5d8f48a98c3c92df2caba935",
        *("?1?1sh?l?l?2", *FAST_HASH),
    ),
    hashcat(
        *("sha512", "m01700_s04"),
        "82a9dda829eb7f8ffe9fbe49e45d47d2dad9664fbb7adf72492e3c81ebd3e291"
        "34d9bc12212bf83c6840f10e8246b9db54a4859b7ccd0123d86e5872c1e5082f",
        *("?1ash?l?l?4", *FAST_HASH),
    ),
    hashcat(
        *("phpass", "m00400_loop", "$P$946647711V1klyitUYhtB8Yw5DMA/w."),
        *("h?l?l?l?2at", "-O", "-n", "8", "-T", "64", "-u", "8"),
    ),
    hashcat(
        *("bcrypt", "m03200_loop"),
        "$2a$05$MBCzKhG1KhezLh.0LRa0Kuw12nLJtpHy6DIaU.JAnqJUDYspHC.Ou",
        *("h?l?l?l?2at", "-n", "1", "-u", "1"),
    ),
    Scene(
        "clpeak",
        ("clpeak", "--global-bandwidth", "--compute-sp", "--compute-integer"),
        first(
            *("global_bandwidth_v1_local_offset", "global_bandwidth_v4_global_offset"),
            *("compute_sp_v1", "compute_sp_v4", "compute_sp_v16", "compute_integer_v4"),
        ),
        elements={"compute_integer_v4": "uint32"},
        most_items=84 * 256,
    ),
    small_kernel(HERE / "copy.cl", "corpus"),
    Scene(
        "clblast-sub-groups",
        script("clblast"),
        first("Xgemm"),
        "sub-groups",
        SUB_GROUPS,
    ),
    Scene(
        "opencv-sub-groups",
        (
            *("env", "CRULLER_SIM_STATS=stats.json", sys.executable),
            suite.ROOT / "tests/client_scripts/with_opencv_sub_groups.py",
        ),
        {
            f"gemm_{form}": f"intelblas_gemm_buffer_{form}.0"
            for form in ("NN_sp", "NT", "TN")
        }
        | {"convolution": f"{CONVOLUTION}.0"},
        "sub-groups",
        SUB_GROUPS,
    ),
    # Not tuned for, so they show whether the gains hold elsewhere.
    *(
        small_kernel(path, "outside")
        for path in sorted((suite.ROOT / "tests/kernels").glob("*.cl"))
    ),
)
