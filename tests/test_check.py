# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""What --check says of OpenCL C with mistakes. Runs under cruller-run --check."""

import contextlib
import os
import tempfile
import unittest

import opencl

# The body starts on line 4.
FRAME = """kernel void faulty(global int *data) {
   local int shared[64];
   int i = get_local_id(0);
   %s
}"""


class CheckTest(unittest.TestCase):
    def reports(self, body: str) -> str:
        """Runs two groups of 64 on a buffer of 128."""
        device = opencl.Device()
        kernel = device.build(FRAME % body, "faulty", "-g")
        data = device.buffer(bytes(4 * 128))

        with tempfile.TemporaryFile("w+") as log:
            saved = os.dup(2)
            os.dup2(log.fileno(), 2)
            try:
                with contextlib.suppress(opencl.Error):
                    device.run(kernel, [data], [128], [64])
            finally:
                os.dup2(saved, 2)
                os.close(saved)
            log.seek(0)
            return log.read()

    def test_sound_kernel_is_not_reported(self) -> None:
        body = """shared[i] = data[get_global_id(0)] + i;
                  barrier(CLK_LOCAL_MEM_FENCE);
                  data[get_global_id(0)] = shared[63 - i] + shared[0];"""
        self.assertEqual(self.reports(body), "")

    def test_store_past_a_buffer(self) -> None:
        self.assertRegex(
            self.reports("data[get_global_id(0) + 1] = i;"),
            r"kernel faulty, line 4, work-item 63 of group \(1, 0, 0\).*`send"
            r".*out-of-bounds write at offset 512 .* has 512 bytes",
        )

    def test_load_past_a_buffer(self) -> None:
        self.assertRegex(
            self.reports("data[i] = data[get_global_id(0) + 3];"),
            r"line 4, work-item 61 of group \(1, 0, 0\).*out-of-bounds read",
        )

    def test_uninitialised_local_memory(self) -> None:
        body = """if (i < 40) shared[i] = i;
                  barrier(CLK_LOCAL_MEM_FENCE);
                  data[i] = shared[i];"""
        self.assertRegex(
            self.reports(body), "line 6, work-item 40 .*read of uninitialised local"
        )

    def test_missing_barrier(self) -> None:
        body = """shared[i] = i;
                  data[i] = shared[i ^ 1];"""
        self.assertRegex(
            self.reports(body), "line 5, .*race on local memory.*write by .*line 4"
        )

    def test_sub_group_barrier_orders_its_own_work_items_alone(self) -> None:
        body = """shared[i] = i;
                  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
                  data[get_global_id(0)] = shared[i ^ %d];"""
        self.assertEqual(self.reports(body % 1), "")
        self.assertRegex(self.reports(body % 32), "race on local memory")

    def test_work_group_function_is_not_reported(self) -> None:
        body = """__attribute__((overloadable)) int work_group_scan_inclusive_add(int);
                  for (int n = 0; n < 2; n++)
                     data[get_global_id(0)] += work_group_scan_inclusive_add(i + n);"""
        self.assertEqual(self.reports(body), "")

    def test_barrier_that_some_lanes_skip(self) -> None:
        body = """shared[i] = i;
                  if (i != 37)
                     barrier(CLK_LOCAL_MEM_FENCE);
                  data[i] = shared[63 - i];"""
        self.assertRegex(
            self.reports(body), "line 6, work-item 37 .*only part of the work-group"
        )

    def test_barrier_that_whole_threads_skip(self) -> None:
        body = """shared[i] = i;
                  if (i < 32)
                     barrier(CLK_LOCAL_MEM_FENCE);
                  data[i] = shared[i];"""
        self.assertRegex(self.reports(body), "line 6, .*only part of the work-group")
