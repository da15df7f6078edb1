/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Programs in an intermediate language: SPIR-V, and SPIR's bitcode. */

#include <stdio.h>
#include <string.h>

#include "util/ralloc.h"

#include "ccl_program.h"
#include "cruller_spirv.h"

cl_int
ccl_answer_ils(struct ccl_query query, cl_device_info name)
{
   cl_name_version ils[CRULLER_SPIRV_LAST_MINOR + 1];
   char text[ARRAY_SIZE(ils) * sizeof("SPIR-V_1.0")], *end = text;

   if (name == CL_DEVICE_SPIR_VERSIONS)
      return ccl_answer_string(query, "1.2");

   for (unsigned i = 0; i < ARRAY_SIZE(ils); i++) {
      ils[i] = (cl_name_version){CL_MAKE_VERSION(1, i, 0), "SPIR-V"};
      end += sprintf(end, "%sSPIR-V_1.%u", i ? " " : "", i);
   }

   return name == CL_DEVICE_IL_VERSION ? ccl_answer_string(query, text)
                                       : ccl_answer(query, ils, sizeof(ils));
}

cl_program
clCreateProgramWithIL(cl_context context, const void *il, size_t size,
                      cl_int *error_out)
{
   if (!ccl_is(context, CCL_CONTEXT))
      return ccl_fail(CL_INVALID_CONTEXT, error_out);
   if (!il || !cruller_spirv_is_module(il, size))
      return ccl_fail(CL_INVALID_VALUE, error_out);

   cl_program program = ccl_program_create(context);
   if (program)
      program->il = ralloc_memdup(NULL, il, size);
   if (program && program->il)
      program->spirv = cruller_spirv_copy(program->il, il, size);

   if (!program || !program->spirv) {
      ccl_drop(program);
      return ccl_fail(CL_OUT_OF_HOST_MEMORY, error_out);
   }

   program->il_size = size;
   return ccl_return(program, CL_SUCCESS, error_out);
}

cl_int
clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size,
                                   const void *value)
{
   static const cl_int errors[] = {
      [CRULLER_SPIRV_DONE] = CL_SUCCESS,
      [CRULLER_SPIRV_NO_SUCH_CONSTANT] = CL_INVALID_SPEC_ID,
      [CRULLER_SPIRV_WRONG_SIZE] = CL_INVALID_VALUE,
   };

   if (!ccl_is(program, CCL_PROGRAM) || !program->spirv)
      return CL_INVALID_PROGRAM;
   if (!value)
      return CL_INVALID_VALUE;

   simple_mtx_lock(&program->lock);
   const enum cruller_spirv_outcome outcome = cruller_spirv_specialize(
      program->spirv, program->il_size / sizeof(uint32_t), id, value, size);
   simple_mtx_unlock(&program->lock);
   return errors[outcome];
}

bool
ccl_is_spir(const unsigned char *binary, size_t size)
{
   return size > 4 && size % 4 == 0 &&
          (memcmp(binary, "BC\xc0\xde", 4) == 0 ||
           memcmp(binary, "\xde\xc0\x17\x0b", 4) == 0);
}

bool
ccl_il_input(void *mem_ctx, cl_program program, struct cruller_input *input)
{
   *input = (struct cruller_input){CRULLER_INPUT_BITCODE, NULL, program->il,
                                   program->il_size};

   /* A copy, since another thread may set a constant meanwhile. */
   if (program->spirv) {
      simple_mtx_lock(&program->lock);
      input->kind = CRULLER_INPUT_SPIRV;
      input->data = ralloc_memdup(mem_ctx, program->spirv, program->il_size);
      simple_mtx_unlock(&program->lock);
   }
   return input->data;
}
