# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""OpenCV's kernels for Intel's sub-groups, against its own CPU paths."""

# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call"

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy

NETWORK = """
[net]
width=16
height=16
channels=16
[convolutional]
filters=32
size=3
stride=1
pad=1
activation=relu
"""

stats = Path(os.environ["CRULLER_SIM_STATS"])
stats.touch()
random = numpy.random.default_rng(1)
assert cv2.ocl.useOpenCL()


@contextmanager
def running(kernel: str) -> Iterator[None]:
    """Only Cruller tells the simulator the names of its kernels."""
    before = stats.stat().st_size
    yield
    names = re.findall(r'"kernel": *"(.*?)"', stats.read_text()[before:])
    assert any(re.match(f"{kernel}|0x", name) for name in names), f"only {names} ran"


a, b, c = random.integers(-8, 8, (3, 128, 128)).astype("f")
for name, flags in {"NN": 0, "NT": cv2.GEMM_2_T, "TN": cv2.GEMM_1_T}.items():
    with running(f"intelblas_gemm_buffer_{name}"):
        product = cv2.gemm(
            cv2.UMat(a), cv2.UMat(b), 1, cv2.UMat(c), 2, None, flags
        ).get()
    assert (product == cv2.gemm(a, b, 1, c, 2, None, flags)).all(), name


def convolve(target: int) -> numpy.ndarray:
    network = cv2.dnn.readNetFromDarknet(
        numpy.frombuffer(NETWORK.encode(), "B"), numpy.frombuffer(weights, "B")
    )
    network.setPreferableTarget(target)
    network.setInput(picture)
    return numpy.array(network.forward())


weights = bytes(16) + random.integers(-4, 4, 32 + 32 * 16 * 9).astype("f").tobytes()
picture = random.integers(-4, 4, (1, 16, 16, 16)).astype("f")
with running("U_GEMM_LIKE_CONV|IDLF"):
    features = convolve(cv2.dnn.DNN_TARGET_OPENCL)
assert (features == convolve(cv2.dnn.DNN_TARGET_CPU)).all(), "convolution"

scene = cv2.resize(random.integers(0, 256, (12, 16), dtype="B"), (128, 96))
with running("dis_patch_inverse_search_fwd_1"):
    finder = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    frames = cv2.UMat(scene), cv2.UMat(numpy.roll(scene, 3, axis=1))
    flow = finder.calc(*frames, cv2.UMat(96, 128, cv2.CV_32FC2, (0, 0))).get()
assert abs(numpy.median(flow, axis=(0, 1)) - (3, 0)).max() < 0.25, "optical flow"
