/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The image builtins. One-dimensional images are bound as surfaces of two
 * dimensions and one row, since only those take unnormalized coordinates.
 */

#include "images.h"
#include "integers.h"

struct request {
   LLVMValueRef call;

   /* A nir_alu_type or an image_query. */
   unsigned which;

   /* The argument that is the image. */
   unsigned arg;
};

static const struct {
   enum glsl_sampler_dim dim;
   unsigned num_dimensions;
   bool is_array;
} shapes[] = {
   [CRULLER_IMAGE_1D] = {GLSL_SAMPLER_DIM_2D, 1, false},
   [CRULLER_IMAGE_1D_ARRAY] = {GLSL_SAMPLER_DIM_2D, 1, true},
   [CRULLER_IMAGE_1D_BUFFER] = {GLSL_SAMPLER_DIM_BUF, 1, false},
   [CRULLER_IMAGE_2D] = {GLSL_SAMPLER_DIM_2D, 2, false},
   [CRULLER_IMAGE_2D_ARRAY] = {GLSL_SAMPLER_DIM_2D, 2, true},
   [CRULLER_IMAGE_2D_DEPTH] = {GLSL_SAMPLER_DIM_2D, 2, false},
   [CRULLER_IMAGE_2D_ARRAY_DEPTH] = {GLSL_SAMPLER_DIM_2D, 2, true},
   [CRULLER_IMAGE_3D] = {GLSL_SAMPLER_DIM_3D, 3, false},
};

unsigned
image_num_dimensions(const struct cruller_arg *image)
{
   return shapes[image->image_type].num_dimensions;
}

/* The queries are in the order of the fields of cruller_image_info. */
nir_def *
image_info(nir_builder *b, const struct cruller_arg *image,
           enum image_query query)
{
   return translate_load_input(b, image->offset + 4 * query, 32);
}

nir_def *
image_fetch(nir_builder *b, const struct cruller_arg *image, unsigned binding,
            int sampler, nir_def *coordinates, nir_alu_type type)
{
   nir_tex_instr *tex = nir_tex_instr_create(b->shader, 2);

   tex->op = sampler < 0 ? nir_texop_txf : nir_texop_txl;
   tex->sampler_dim = shapes[image->image_type].dim;
   tex->is_array = shapes[image->image_type].is_array;
   tex->coord_components = coordinates->num_components;
   tex->dest_type = type;
   tex->texture_index = binding;
   tex->sampler_index = MAX2(sampler, 0);
   tex->src[0] = nir_tex_src_for_ssa(nir_tex_src_coord, coordinates);
   tex->src[1] = nir_tex_src_for_ssa(nir_tex_src_lod, nir_imm_int(b, 0));

   nir_def_init(&tex->instr, &tex->def, 4, 32);
   nir_builder_instr_insert(b, &tex->instr);
   return &tex->def;
}

static void
add_handle(struct translator *t, struct util_dynarray *handles,
           LLVMValueRef value, enum cruller_arg_kind kind)
{
   if (kind == CRULLER_ARG_SAMPLER && pointer_is_sampler_literal(value)) {
      struct util_dynarray flags =
         translate_choices(t, LLVMGetOperand(value, 0));

      util_dynarray_foreach(&flags, LLVMValueRef, choice) {
         if (!LLVMIsAConstantInt(*choice))
            translate_fail(t, "a sampler's flags are not constant");
         util_dynarray_append(handles, uint32_t,
                              translate_constant_word(*choice, 0) |
                                 HANDLE_LITERAL);
      }
      return;
   }

   for (unsigned i = 0; i < t->kernel->num_args; i++) {
      if (LLVMGetParam(t->function, i) == value &&
          t->kernel->args[i].kind == kind) {
         util_dynarray_append(handles, uint32_t, i);
         return;
      }
   }
   translate_fail(t, "cannot tell which image or sampler is used");
}

nir_def *
image_for_each(struct translator *t, LLVMValueRef value,
               enum cruller_arg_kind kind, translate_case *emit, void *data)
{
   struct util_dynarray choices = translate_choices(t, value), handles;

   util_dynarray_init(&handles, t->mem_ctx);
   util_dynarray_foreach(&choices, LLVMValueRef, choice)
      add_handle(t, &handles, *choice, kind);

   if (!handles.size)
      translate_fail(t, "an image or sampler is used uninitialised");
   return translate_each_case(t, pointer_get(t, value).def, &handles, emit,
                              data);
}

static nir_def *
for_each_handle(struct translator *t, struct request *request, unsigned operand,
                enum cruller_arg_kind kind, translate_case *emit)
{
   return image_for_each(t, LLVMGetOperand(request->call, operand), kind, emit,
                         request);
}

static unsigned
sampler_index(struct translator *t, uint32_t handle)
{
   struct cruller_kernel *kernel = t->kernel;
   unsigned count = kernel->num_samplers;
   struct cruller_sampler sampler = {.arg = (int32_t)handle};

   if (handle & HANDLE_LITERAL)
      sampler = (struct cruller_sampler){-1, handle & ~HANDLE_LITERAL};

   for (unsigned i = 0; i < count; i++) {
      if (kernel->samplers[i].arg == sampler.arg &&
          kernel->samplers[i].flags == sampler.flags)
         return i;
   }

   if (count == CRULLER_MAX_SAMPLERS)
      translate_fail(t, "more than %u samplers", CRULLER_MAX_SAMPLERS);

   kernel->samplers = reralloc(t->module->program, kernel->samplers,
                               struct cruller_sampler, count + 1);
   kernel->samplers[count] = sampler;
   return kernel->num_samplers++;
}

static bool
has_float_coordinates(LLVMValueRef call, unsigned operand)
{
   return LLVMGetTypeKind(type_element(operand_type(call, operand))) ==
          LLVMFloatTypeKind;
}

static nir_def *
clamp_layer(nir_builder *b, const struct cruller_arg *image, nir_def *layer,
            bool is_float)
{
   nir_def *last = nir_iadd_imm(b, image_info(b, image, IMAGE_ARRAY_SIZE), -1);
   nir_def *zero = nir_imm_int(b, 0);

   if (!is_float)
      return nir_imin(b, nir_imax(b, layer, zero), last);

   layer = nir_fmax(b, nir_fround_even(b, layer), zero);
   return nir_fmin(b, layer, nir_u2f32(b, last));
}

nir_def *
image_coordinates(nir_builder *b, const struct cruller_arg *image,
                  nir_def **given, bool is_float, bool for_sampler)
{
   bool is_array = shapes[image->image_type].is_array;
   unsigned count = image_num_dimensions(image);
   nir_def *parts[4] = {NULL};

   for (unsigned i = 0; i < count + is_array; i++) {
      parts[i] =
         i < count ? given[i] : clamp_layer(b, image, given[i], is_float);
      if (for_sampler && !is_float)
         parts[i] = nir_i2f32(b, parts[i]);
   }

   /* The middle of the only row, whether or not it is normalized. */
   if (count == 1 && image->image_type != CRULLER_IMAGE_1D_BUFFER) {
      parts[2] = parts[1];
      parts[count++] = nir_imm_float(b, for_sampler ? 0.5f : 0);
   }
   return nir_vec(b, parts, count + is_array);
}

static nir_def *
coordinates(struct translator *t, const struct request *request,
            unsigned operand, bool for_sampler)
{
   const struct cruller_arg *image = &t->kernel->args[request->arg];
   LLVMTypeRef type = operand_type(request->call, operand);
   bool is_float = has_float_coordinates(request->call, operand);
   bool is_array = shapes[image->image_type].is_array;

   if (type_width(t, type) != 32 ||
       type_length(type) < image_num_dimensions(image) + is_array ||
       (is_float && !for_sampler))
      translate_unsupported(t, request->call);

   return image_coordinates(t->b, image,
                            translate_operand(t, request->call, operand),
                            is_float, for_sampler);
}

static nir_def *
sample(struct translator *t, uint32_t sampler, void *data)
{
   const struct request *request = data;
   const struct cruller_arg *image = &t->kernel->args[request->arg];
   unsigned binding =
      translate_binding(t, CRULLER_BINDING_SAMPLED_IMAGE, request->arg);

   /* Integer coordinates that must be in range need no sampler. */
   bool needs_sampler = has_float_coordinates(request->call, 2) ||
                        !(sampler & HANDLE_LITERAL) ||
                        (sampler & CLK_ADDRESS_MASK) != CLK_ADDRESS_NONE;

   if (image->image_type == CRULLER_IMAGE_1D_BUFFER)
      translate_unsupported(t, request->call);

   return image_fetch(
      t->b, image, binding, needs_sampler ? (int)sampler_index(t, sampler) : -1,
      coordinates(t, request, 2, needs_sampler), request->which);
}

static nir_def *
read_image(struct translator *t, uint32_t arg, void *data)
{
   nir_builder *b = t->b;
   struct request *request = data;
   const struct cruller_arg *image = &t->kernel->args[arg];

   request->arg = arg;
   if (LLVMGetNumArgOperands(request->call) > 2)
      return for_each_handle(t, request, 1, CRULLER_ARG_SAMPLER, sample);

   nir_def *where = coordinates(t, request, 1, false);

   if (!(image->access & CRULLER_ACCESS_WRITE))
      return image_fetch(
         b, image, translate_binding(t, CRULLER_BINDING_SAMPLED_IMAGE, arg), -1,
         where, request->which);

   nir_def *binding =
      nir_imm_int(b, translate_binding(t, CRULLER_BINDING_STORAGE_IMAGE, arg));
   nir_def *zero = nir_imm_int(b, 0);

   return nir_image_load(b, 4, 32, binding, nir_pad_vec4(b, where), zero, zero,
                         .image_dim = shapes[image->image_type].dim,
                         .image_array = shapes[image->image_type].is_array,
                         .dest_type = request->which);
}

/* The width of a colour's elements, which only halves may have as 16. */
static unsigned
colour_width(struct translator *t, const struct request *request,
             LLVMTypeRef type)
{
   unsigned width = type_width(t, type);

   if (type_length(type) > 4 ||
       (width != 32 && (width != 16 || request->which != nir_type_float32)))
      translate_unsupported(t, request->call);
   return width;
}

nir_def **
translate_read_image(struct translator *t, LLVMValueRef call, unsigned type)
{
   struct request request = {call, type};
   unsigned width = colour_width(t, &request, LLVMTypeOf(call));
   nir_def *texel =
      for_each_handle(t, &request, 0, CRULLER_ARG_IMAGE, read_image);
   nir_def **parts = translate_parts(t, 4);

   for (unsigned i = 0; i < type_length(LLVMTypeOf(call)); i++)
      parts[i] = float_resize(t, nir_channel(t->b, texel, i), width);
   return parts;
}

static nir_def *
write_image(struct translator *t, uint32_t arg, void *data)
{
   nir_builder *b = t->b;
   struct request *request = data;
   const struct cruller_arg *image = &t->kernel->args[arg];
   LLVMTypeRef type = operand_type(request->call, 2);

   request->arg = arg;
   colour_width(t, request, type);

   nir_def *where = nir_pad_vec4(b, coordinates(t, request, 1, false));
   nir_def **given = translate_operand(t, request->call, 2);
   nir_def *zero = nir_imm_int(b, 0), *colour[4];

   for (unsigned i = 0; i < 4; i++)
      colour[i] = i < type_length(type) ? float_resize(t, given[i], 32) : zero;

   nir_def *binding =
      nir_imm_int(b, translate_binding(t, CRULLER_BINDING_STORAGE_IMAGE, arg));
   nir_image_store(b, binding, where, zero, nir_vec(b, colour, 4), zero,
                   .image_dim = shapes[image->image_type].dim,
                   .image_array = shapes[image->image_type].is_array,
                   .src_type = request->which);
   return NULL;
}

nir_def **
translate_write_image(struct translator *t, LLVMValueRef call, unsigned type)
{
   struct request request = {call, type};

   for_each_handle(t, &request, 0, CRULLER_ARG_IMAGE, write_image);
   return NULL;
}

static nir_def *
query_image(struct translator *t, uint32_t arg, void *data)
{
   const struct request *request = data;
   return image_info(t->b, &t->kernel->args[arg], request->which);
}

nir_def **
translate_image_query(struct translator *t, LLVMValueRef call, unsigned query)
{
   LLVMTypeRef type = LLVMTypeOf(call);
   unsigned width = type_width(t, type);
   nir_def **parts = translate_zero(t, type);

   for (unsigned i = 0; i < MIN2(type_length(type), 3); i++) {
      struct request request = {
         call, query == IMAGE_DIMENSIONS ? IMAGE_WIDTH + i : query};
      nir_def *field =
         for_each_handle(t, &request, 0, CRULLER_ARG_IMAGE, query_image);

      integer_put(parts, i,
                  integer_resize(t, integer_from_def(t, field), width, false));
   }
   return parts;
}
