# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""OpenCV's common filters, on a picture with edges and noise."""

# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call"

import cv2
import numpy

SIZE = (384, 256)

generator = numpy.random.default_rng(1)
patches = generator.integers(0, 224, (16, 24, 3), numpy.uint8)
picture = cv2.resize(patches, SIZE, interpolation=cv2.INTER_NEAREST)
picture += generator.integers(0, 32, picture.shape, numpy.uint8)
assert cv2.ocl.useOpenCL()

colour = cv2.UMat(picture)
grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
cv2.GaussianBlur(grey, (7, 7), 1.2)
cv2.blur(grey, (7, 7))
cv2.medianBlur(grey, 5)
cv2.bilateralFilter(grey, 5, 40, 40)
cv2.Sobel(grey, cv2.CV_16S, 1, 0)
cv2.erode(grey, numpy.ones((5, 5), numpy.uint8))
cv2.filter2D(grey, -1, generator.random((5, 5), numpy.float32) / 12)
cv2.resize(colour, (250, 170))
cv2.pyrDown(grey)
cv2.warpAffine(grey, cv2.getRotationMatrix2D((190, 120), 20, 1.1), SIZE)
cv2.equalizeHist(grey)
cv2.cornerHarris(grey, 3, 3, 0.04)
cv2.ocl.finish()
