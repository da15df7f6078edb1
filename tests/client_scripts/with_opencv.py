# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""OpenCV's filters on a UMat, against its own CPU path."""

# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call"

import os
from pathlib import Path

import cv2
import numpy

FILTERS = {
    # OpenCV's own 5x5 kernel for Intel gets the last row wrong, under NEO too.
    "gaussian": lambda image: cv2.GaussianBlur(image, (7, 7), 1.2),
    "box": lambda image: cv2.blur(image, (7, 7)),
    "median": lambda image: cv2.medianBlur(image, 3),
    "bilateral": lambda image: cv2.bilateralFilter(image, 5, 40, 40),
    "sobel": lambda image: cv2.Sobel(image, cv2.CV_16S, 1, 0),
    "erode": lambda image: cv2.erode(image, numpy.ones((3, 3), numpy.uint8)),
    "resize": lambda image: cv2.resize(image, (75, 50)),
    "pyramid": lambda image: cv2.pyrDown(image),
}

stats = Path(os.environ["CRULLER_SIM_STATS"])
stats.touch()
picture = numpy.random.default_rng(1).integers(0, 256, (96, 128), dtype=numpy.uint8)
assert cv2.ocl.useOpenCL()

for name, apply in FILTERS.items():
    before = stats.stat().st_size
    actual = apply(cv2.UMat(picture)).get()
    assert stats.stat().st_size > before, f"{name} fell back to the CPU"
    worst = abs(actual.astype(int) - apply(picture)).max()
    assert worst <= 1, f"{name} differs by {worst}"
