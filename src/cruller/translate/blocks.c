/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Intel's block reads and writes, of buffers and of images. gen_compile.h says
 * how NIR holds them.
 */

#include "groups.h"
#include "images.h"

/* What one media block message can move. */
#define MAX_REGION_WIDTH 32
#define MAX_REGION_BYTES 256

struct request {
   LLVMValueRef call;
   LLVMTypeRef type;
   nir_def *region;

   /* NULL for a read. */
   nir_def *data;
};

static nir_def *
access_buffer(struct translator *t, const struct request *request)
{
   const struct access access = {
      .pointer = pointer_get(t, LLVMGetOperand(request->call, 0)),
      .alignment = 4,
      .is_block = true,
   };
   const struct base base = access.pointer.base;

   if (!base_has_surface(base) && base.kind != BASE_GLOBAL)
      translate_fail(t, "a block must be in a buffer or an image");

   if (!request->data)
      return memory_load(t, access, type_length(request->type),
                         type_width(t, request->type));

   memory_store(t, access, request->data);
   return NULL;
}

static nir_def *
access_image(struct translator *t, uint32_t arg, void *data)
{
   nir_builder *b = t->b;
   const struct request *request = data;
   const struct cruller_arg *image = &t->kernel->args[arg];
   const unsigned bit_size = type_width(t, request->type);

   if (image->image_type != CRULLER_IMAGE_2D)
      translate_unsupported(t, request->call);

   nir_def *binding =
      nir_imm_int(b, translate_binding(t, CRULLER_BINDING_STORAGE_IMAGE, arg));
   nir_def *lane = nir_load_subgroup_invocation(b), *level = nir_imm_int(b, 0);

   if (request->data) {
      nir_image_store(b, binding, request->region, lane, request->data, level,
                      .image_dim = GLSL_SAMPLER_DIM_MS,
                      .src_type = nir_type_uint | bit_size);
      return NULL;
   }

   return nir_image_load(
      b, type_length(request->type), bit_size, binding, request->region, lane,
      level, .image_dim = GLSL_SAMPLER_DIM_MS,
      .access = image->access & CRULLER_ACCESS_WRITE ? 0 : ACCESS_CAN_REORDER,
      .dest_type = nir_type_uint | bit_size);
}

static nir_def *
region_at(struct translator *t, LLVMValueRef call, unsigned index,
          nir_def *width, unsigned height)
{
   nir_builder *b = t->b;
   nir_def *corner = group_vector(t, call, index);

   if (corner->num_components != 2 || corner->bit_size != 32)
      translate_unsupported(t, call);

   nir_def *x = nir_channel(b, corner, 0), *y = nir_channel(b, corner, 1);
   return nir_vec4(b, x, y, width, nir_imm_int(b, (int)height));
}

static unsigned
constant_extent(struct translator *t, LLVMValueRef call, unsigned index)
{
   LLVMValueRef extent = group_argument(t, call, index);

   if (!LLVMIsAConstantInt(extent))
      translate_fail(t, "a media block's width and height must be constant");
   return translate_constant_word(extent, 0);
}

static nir_def *
given_region(struct translator *t, const struct request *request)
{
   const unsigned width = constant_extent(t, request->call, 1);
   const unsigned height = constant_extent(t, request->call, 2);
   const uint64_t bytes = (uint64_t)width * type_width(t, request->type) / 8;

   if (!bytes || bytes % 4 || bytes > MAX_REGION_WIDTH)
      translate_fail(t, "a media block's width must be 4, 8, 12 ... %u bytes",
                     MAX_REGION_WIDTH);

   const unsigned most = MAX_REGION_BYTES / util_next_power_of_two(bytes);

   if (!height || height > most)
      translate_fail(t, "a media block %u bytes wide must have 1 to %u rows",
                     (unsigned)bytes, most);

   return region_at(t, request->call, 0, nir_imm_int(t->b, (int)width), height);
}

/* The arguments are the first of these, and a write's data comes next:
 *
 *    pointer
 *    image, corner
 *    corner, width, height      and the image comes last
 */
nir_def **
translate_block_access(struct translator *t, LLVMValueRef call, unsigned which)
{
   const bool writes = which & BLOCK_WRITES;
   const unsigned count = LLVMGetNumArgOperands(call);
   struct request request = {call, LLVMTypeOf(call)};
   nir_def *result;

   if (writes) {
      const unsigned index = which & BLOCK_HAS_REGION ? 3 : count - 1;

      request.data = group_vector(t, call, index);
      request.type = operand_type(call, index);
   }

   group_check_type(t, call, request.type);
   if (type_width(t, request.type) > 32)
      translate_unsupported(t, call);

   if (which & BLOCK_HAS_REGION) {
      request.region = given_region(t, &request);
      result = image_for_each(t, group_argument(t, call, 3 + writes),
                              CRULLER_ARG_IMAGE, access_image, &request);
   } else if (count == 1u + writes) {
      result = access_buffer(t, &request);
   } else {
      request.region = region_at(t, call, 1, nir_load_subgroup_size(t->b),
                                 type_length(request.type));
      result = image_for_each(t, LLVMGetOperand(call, 0), CRULLER_ARG_IMAGE,
                              access_image, &request);
   }

   return writes ? NULL : group_result(t, call, result);
}
