/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The passes on Gen IR, in their order. Each one's file says what it does. */

#pragma once

#include "gen_ir.h"

void gen_opt_propagate(struct gen_shader *shader);
void gen_opt_dead_code(struct gen_shader *shader);
void gen_opt_pieces(struct gen_shader *shader);
void gen_legalize(struct gen_shader *shader);
void gen_banks_separate(struct gen_shader *shader);
void gen_coalesce(struct gen_shader *shader);
/* Takes the kernel at SIMD16. */
unsigned gen_choose_width(struct gen_shader *shader, unsigned widest);

void gen_split(struct gen_shader *shader);
void gen_schedule(struct gen_shader *shader);

/* A starved allocator uses as few registers as it can, and so spills. */
void gen_allocate(struct gen_shader *shader, bool starved);

/* Gives each shuffle's addresses the place of the value that it reads. */
void gen_resolve_shuffles(struct gen_shader *shader);
void gen_fit_scratch(struct gen_shader *shader, void *mem_ctx);

/* Joins the blocks into the first, as the passes after it expect. */
void gen_simplify_branches(struct gen_shader *shader);
void gen_outline(struct gen_shader *shader);

/* Fills the kernel's code, allocating on mem_ctx. */
void gen_emit(struct gen_shader *shader, void *mem_ctx, bool compact,
              bool validate);

/* The analysis that scheduling and allocation rest on. */
void gen_compute_intervals(struct gen_shader *shader);

/* These fail the shader if a pass has broken it. */
void gen_validate(struct gen_shader *shader, const char *after);
void gen_validate_allocation(struct gen_shader *shader);
