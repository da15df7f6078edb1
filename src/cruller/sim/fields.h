/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Where each field of the hardware's state lies, by generation.
 *
 * The driver packs state with genxml. This table is kept apart from it, so that
 * a mistake in either shows.
 */

#pragma once

#include <stdio.h>

#include "eu/eu.h"
#include "gpus.h"

enum sim_structure {
   SIM_VFE,
   SIM_DESCRIPTOR,
   SIM_WALKER,
   SIM_SURFACE,
   SIM_SAMPLER,
};

/* X(structure, name, first and last verx10, whether it is an address and so
 * stays shifted, then dword, bit and width on Gen7 and from Gen8)
 */
/* clang-format off */
#define SIM_FIELDS(X)                                                          \
   X(VFE, scratch_size,           70, 110, 0,  1,  0,  4,   1,  0,  4)         \
   X(VFE, stack_size,             75, 110, 0,  1,  4,  4,   1,  4,  4)         \
   X(VFE, scratch_offset,         70, 110, 1,  1, 10, 22,   1, 10, 38)         \
   X(VFE, gpgpu_mode,             70,  75, 0,  2,  2,  1,   0,  0,  0)         \
   X(VFE, bypass_gateway,         70,  80, 0,  2,  6,  1,   3,  6,  1)         \
   X(VFE, reset_gateway_timer,    70,  90, 0,  2,  7,  1,   3,  7,  1)         \
   X(VFE, urb_entries,            70, 110, 0,  2,  8,  8,   3,  8,  8)         \
   X(VFE, last_thread,            70, 110, 0,  2, 16, 16,   3, 16, 16)         \
   X(VFE, slice_disable,          75,  90, 0,  3,  0,  2,   4,  0,  2)         \
   X(VFE, curbe_size,             70, 110, 0,  4,  0, 16,   5,  0, 16)         \
   X(VFE, urb_entry_size,         70, 110, 0,  4, 16, 16,   5, 16, 16)         \
                                                                               \
   X(DESCRIPTOR, kernel_offset,   70, 110, 1,  0,  6, 26,   0,  6, 42)         \
   X(DESCRIPTOR, alternate_float, 70, 110, 0,  1, 16,  1,   2, 16,  1)         \
   X(DESCRIPTOR, priority,        70, 110, 0,  1, 17,  1,   2, 17,  1)         \
   X(DESCRIPTOR, single_flow,     70, 110, 0,  1, 18,  1,   2, 18,  1)         \
   X(DESCRIPTOR, denormals,       80, 110, 0,  0,  0,  0,   2, 19,  1)         \
   X(DESCRIPTOR, no_preemption,  110, 110, 0,  0,  0,  0,   2, 20,  1)         \
   X(DESCRIPTOR, sampler_count,   70, 110, 0,  2,  2,  3,   3,  2,  3)         \
   X(DESCRIPTOR, sampler_offset,  70, 110, 1,  2,  5, 27,   3,  5, 27)         \
   X(DESCRIPTOR, binding_count,   70, 110, 0,  3,  0,  5,   4,  0,  5)         \
   X(DESCRIPTOR, binding_offset,  70, 110, 1,  3,  5, 27,   4,  5, 27)         \
   X(DESCRIPTOR, read_offset,     70, 110, 0,  4,  0, 16,   5,  0, 16)         \
   X(DESCRIPTOR, per_thread,      70, 110, 0,  4, 16, 16,   5, 16, 16)         \
   X(DESCRIPTOR, threads,         70, 110, 0,  5,  0,  8,   6,  0, 10)         \
   X(DESCRIPTOR, slm_size,        70, 110, 0,  5, 16,  5,   6, 16,  5)         \
   X(DESCRIPTOR, barrier,         70, 110, 0,  5, 21,  1,   6, 21,  1)         \
   X(DESCRIPTOR, rounding,        70, 110, 0,  5, 22,  2,   6, 22,  2)         \
   X(DESCRIPTOR, cross_thread,    75, 110, 0,  6,  0,  8,   7,  0,  8)         \
                                                                               \
   X(WALKER, predicated,          70, 110, 0,  0,  8,  1,   0,  8,  1)         \
   X(WALKER, indirect_size,       70, 110, 0,  0, 10,  1,   0, 10,  1)         \
   X(WALKER, descriptor,          70, 110, 0,  1,  0,  6,   1,  0,  6)         \
   X(WALKER, data_length,         80, 110, 0,  0,  0,  0,   2,  0, 17)         \
   X(WALKER, data_offset,         80, 110, 1,  0,  0,  0,   3,  6, 26)         \
   X(WALKER, last_column,         70, 110, 0,  2,  0,  6,   4,  0,  6)         \
   X(WALKER, last_row,            70, 110, 0,  2,  8,  6,   4,  8,  6)         \
   X(WALKER, last_layer,          70, 110, 0,  2, 16,  6,   4, 16,  6)         \
   X(WALKER, simd,                70, 110, 0,  2, 30,  2,   4, 30,  2)         \
   X(WALKER, start_x,             70, 110, 0,  3,  0, 32,   5,  0, 32)         \
   X(WALKER, start_y,             70, 110, 0,  5,  0, 32,   8,  0, 32)         \
   X(WALKER, start_z,             70, 110, 0,  7,  0, 32,  11,  0, 32)         \
   X(WALKER, end_x,               70, 110, 0,  4,  0, 32,   7,  0, 32)         \
   X(WALKER, end_y,               70, 110, 0,  6,  0, 32,  10,  0, 32)         \
   X(WALKER, end_z,               70, 110, 0,  8,  0, 32,  12,  0, 32)         \
   X(WALKER, right_mask,          70, 110, 0,  9,  0, 32,  13,  0, 32)         \
   X(WALKER, bottom_mask,         70, 110, 0, 10,  0, 32,  14,  0, 32)         \
                                                                               \
   X(SURFACE, cube_faces,         70, 110, 0,  0,  0,  6,   0,  0,  6)         \
   X(SURFACE, boundary_mode,      70, 110, 0,  0,  6,  2,   0,  6,  2)         \
   X(SURFACE, read_write_cache,   70, 110, 0,  0,  8,  1,   0,  8,  1)         \
   X(SURFACE, no_l2_bypass,       80, 110, 0,  0,  0,  0,   0,  9,  1)         \
   X(SURFACE, compact_array,      70,  75, 0,  0, 10,  1,   0,  0,  0)         \
   X(SURFACE, line_stride,        70, 110, 0,  0, 11,  2,   0, 10,  2)         \
   X(SURFACE, tile_mode,          70, 110, 0,  0, 13,  2,   0, 12,  2)         \
   X(SURFACE, align_columns,      70, 110, 0,  0, 15,  1,   0, 14,  2)         \
   X(SURFACE, align_rows,         70, 110, 0,  0, 16,  2,   0, 16,  2)         \
   X(SURFACE, format,             70, 110, 0,  0, 18,  9,   0, 18, 10)         \
   X(SURFACE, array,              70, 110, 0,  0, 28,  1,   0, 28,  1)         \
   X(SURFACE, type,               70, 110, 0,  0, 29,  3,   0, 29,  3)         \
   X(SURFACE, qpitch,             80, 110, 0,  0,  0,  0,   1,  0, 15)         \
   X(SURFACE, mocs,               70, 110, 0,  5, 16,  4,   1, 24,  7)         \
   X(SURFACE, unorm_path,        110, 110, 0,  0,  0,  0,   1, 31,  1)         \
   X(SURFACE, address,            70, 110, 1,  1,  0, 32,   8,  0, 64)         \
   X(SURFACE, last_x,             70, 110, 0,  2,  0, 14,   2,  0, 14)         \
   X(SURFACE, last_y,             70, 110, 0,  2, 16, 14,   2, 16, 14)         \
   X(SURFACE, last_z,             70, 110, 0,  3, 21, 11,   3, 21, 11)         \
   X(SURFACE, pitch_less_one,     70, 110, 0,  3,  0, 18,   3,  0, 18)         \
   X(SURFACE, integer_format,     75,  75, 0,  3, 18,  3,   0,  0,  0)         \
   X(SURFACE, samples,            70, 110, 0,  4,  3,  3,   4,  3,  3)         \
   X(SURFACE, view_extent,        70, 110, 0,  4,  7, 11,   4,  7, 11)         \
   X(SURFACE, first_layer,        70, 110, 0,  4, 18, 11,   4, 18, 11)         \
   X(SURFACE, levels,             70, 110, 0,  5,  0,  8,   5,  0,  8)         \
   X(SURFACE, mip_tail,           90, 110, 0,  0,  0,  0,   5,  8,  4)         \
   X(SURFACE, coherent,           80, 110, 0,  0,  0,  0,   5, 14,  1)         \
   X(SURFACE, tiled_resource,     90, 110, 0,  0,  0,  0,   5, 18,  2)         \
   X(SURFACE, y_offset,           70, 110, 0,  5, 20,  4,   5, 21,  3)         \
   X(SURFACE, x_offset,           70, 110, 0,  5, 25,  7,   5, 25,  7)         \
   X(SURFACE, auxiliary,          70, 110, 0,  6,  0,  1,   6,  0,  3)         \
   X(SURFACE, chroma_row,         70, 110, 0,  6,  0, 14,   6,  0, 14)         \
   X(SURFACE, select_red,         75, 110, 0,  7, 25,  3,   7, 25,  3)         \
   X(SURFACE, select_green,       75, 110, 0,  7, 22,  3,   7, 22,  3)         \
   X(SURFACE, select_blue,        75, 110, 0,  7, 19,  3,   7, 19,  3)         \
   X(SURFACE, select_alpha,       75, 110, 0,  7, 16,  3,   7, 16,  3)         \
                                                                               \
   X(SAMPLER, lod_bias,           70, 110, 0,  0,  1, 13,   0,  1, 13)         \
   X(SAMPLER, min_filter,         70, 110, 0,  0, 14,  3,   0, 14,  3)         \
   X(SAMPLER, mag_filter,         70, 110, 0,  0, 17,  3,   0, 17,  3)         \
   X(SAMPLER, mip_filter,         70, 110, 0,  0, 20,  2,   0, 20,  2)         \
   X(SAMPLER, lod_preclamp,       70, 110, 0,  0, 28,  1,   0, 27,  2)         \
   X(SAMPLER, byte_border,        70, 110, 0,  0, 29,  1,   0, 29,  1)         \
   X(SAMPLER, disable,            70, 110, 0,  0, 31,  1,   0, 31,  1)         \
   X(SAMPLER, max_lod,            70, 110, 0,  1,  8, 12,   1,  8, 12)         \
   X(SAMPLER, min_lod,            70, 110, 0,  1, 20, 12,   1, 20, 12)         \
   X(SAMPLER, border_offset,      70, 110, 1,  2,  5, 27,   2,  6, 18)         \
   X(SAMPLER, mode_u,             70, 110, 0,  3,  6,  3,   3,  6,  3)         \
   X(SAMPLER, mode_v,             70, 110, 0,  3,  3,  3,   3,  3,  3)         \
   X(SAMPLER, mode_r,             70, 110, 0,  3,  0,  3,   3,  0,  3)         \
   X(SAMPLER, unnormalized,       70, 110, 0,  3, 10,  1,   3, 10,  1)         \
   X(SAMPLER, rounding,           70, 110, 0,  3, 13,  6,   3, 13,  6)
/* clang-format on */

enum sim_field {
#define X(structure, name, ...) SIM_##structure##_##name,
   SIM_FIELDS(X)
#undef X
};

/* Zero on a generation that lacks the field. */
uint64_t sim_field(const struct sim_gpu *gpu, const uint32_t *dwords,
                   enum sim_field field);

/* In dwords. */
unsigned sim_structure_length(const struct sim_gpu *gpu,
                              enum sim_structure structure);

/* Breaks a rule if a bit is set that no field of the table covers. */
bool sim_structure_check(const struct sim_gpu *gpu,
                         enum sim_structure structure, const uint32_t *dwords,
                         struct eu_fault *fault);

/* As a JSON object. */
void sim_structure_print(const struct sim_gpu *gpu,
                         enum sim_structure structure, const uint32_t *dwords,
                         FILE *out);
