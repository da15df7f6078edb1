/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Runs kernels on the first OpenCL device, over arrays of any scalar type.
 * Values are long doubles here, which hold every one of them exactly.
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct type {
   const char *name;
   unsigned bytes;
   bool is_signed;

   /* Of floating-point types: as FLT_MANT_DIG and FLT_MAX_EXP. */
   int precision, max_exponent;

   /* That the device must have, or NULL. */
   const char *extension;
};

enum {
   CHAR,
   UCHAR,
   SHORT,
   USHORT,
   INT,
   UINT,
   LONG,
   ULONG,
   HALF,
   FLOAT,
   DOUBLE
};
extern const struct type types[DOUBLE + 1];

struct array {
   const struct type *type;
   size_t length;
   void *data;
};

struct array array_create(const struct type *type, size_t length);
long double array_get(struct array array, size_t index);

/* Rounds in the current mode. */
void array_set(struct array array, size_t index, long double value);
long double round_to(const struct type *type, long double value);

long double lowest_of(const struct type *type);
long double highest_of(const struct type *type);
long double smallest_normal(const struct type *type);

/* An edge case or a random value, of the kinds that find mistakes. */
long double edge_value(const struct type *type, unsigned index);
unsigned num_edge_values(const struct type *type);
long double random_value(const struct type *type, uint64_t *seed);

bool device_has(const struct type *type);

/* Builds the source and runs its kernel "test", with the arrays as arguments,
 * all of which it may write. A failure is a failed check.
 */
bool run_kernel(const char *source, const char *options, size_t work_items,
                struct array *arrays, unsigned num_arrays);
