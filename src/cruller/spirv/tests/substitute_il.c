/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Preloaded into a program, this gives it the SPIR-V module that
 * CRULLER_TEST_IL names in place of its source.
 */

#include <stdlib.h>

#include <CL/cl.h>

#include "util/os_file.h"

cl_program
clCreateProgramWithSource(cl_context context, cl_uint count,
                          const char **strings, const size_t *lengths,
                          cl_int *error)
{
   size_t size = 0;
   char *il = os_read_file(getenv("CRULLER_TEST_IL"), &size);
   cl_program program = clCreateProgramWithIL(context, il, size, error);

   free(il);
   return program;
}
