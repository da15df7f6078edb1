/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Copies and fills, as kernels that queue like any other.
 *
 * They are assembled here, so that a client with cached programs never loads
 * the compiler. A work-item moves one element, and non-uniform groups make the
 * range exact, so the code has no branch. A fill is a copy whose source is the
 * pattern in the input block, with the X offset wrapping around it.
 *
 * Untyped messages know no tiles, so a second set of kernels finds the place
 * of a byte in one. That way a copy needs no common format or alignment.
 */

#include "cruller_blit.h"

#include "cruller_launch.h"
#include "cruller_resource.h"
#include "cruller_shader.h"
#include "isa_message.h"
#include "util/ralloc.h"

#define SIMD_WIDTH       16
#define PATTERN_BYTES    CRULLER_MAX_PATTERN_BYTES
#define MAX_INSTRUCTIONS 80

struct side {
   uint32_t offset, row_pitch, slice_pitch, x_mask;
};

/* A tile is made of blocks, each some rows of a span of bytes. All zeroes stand
 * for a linear layout.
 */
struct tiling {
   /* Of the first byte. */
   uint32_t x, y;

   uint32_t span_shift, span_mask, row_shift, row_mask;

   /* Bit 6 of an address, if bit 9 flips it; and if bit 10 does. */
   uint32_t swizzles[2];
};

enum {
   DESTINATION,
   SOURCE,
   NUM_SIDES
};
enum {
   ARG_DESTINATION,
   ARG_SOURCE,
   ARG_SIDES,
   ARG_TILINGS,
   ARG_PATTERN,
   NUM_ARGS
};

struct input {
   struct cruller_sysvals sysvals;
   uint64_t buffers[NUM_SIDES];
   struct side sides[NUM_SIDES];
   struct tiling tilings[NUM_SIDES];
   uint8_t pattern[PATTERN_BYTES];
};

/* Untyped messages need aligned dwords; byte-scattered ones take any address.
 */
enum element {
   ALIGNED_OWORD,
   UNALIGNED_DWORD,
   BYTE,
   NUM_ELEMENTS
};

static const uint8_t element_bytes[NUM_ELEMENTS] = {16, 4, 1};

enum variant {
   FILLS = 1 << 0,
   TILED = 1 << 1,
   NUM_VARIANTS = 1 << 2,
};

static char *const kernel_names[NUM_VARIANTS][NUM_ELEMENTS] = {
   {"cruller.copy16", "cruller.copy4", "cruller.copy1"},
   {"cruller.fill16", "cruller.fill4", "cruller.fill1"},
   {"cruller.copy16.tiled", "cruller.copy4.tiled", "cruller.copy1.tiled"},
   {"cruller.fill16.tiled", "cruller.fill4.tiled", "cruller.fill1.tiled"},
};

enum {
   REG_HEADER = 0,
   REG_SIDES = 1,

   /* local_size[3], then first_global_id[3]. */
   REG_RANGE = 2,

   /* One for each side, if the kernel has them. The local IDs follow. */
   REG_TILINGS = 3,
   REG_GROUP_START = 7,

   /* Two registers each. */
   REG_IDS = 8,
   REG_PRODUCT = 14,
   REG_ROW = 16,
   REG_SOURCE = 18,
   REG_DESTINATION = 20,

   REG_DATA = 22,
   REG_END = 127,
};

struct builder {
   const struct isa_info *isa;
   bool tiled;
   struct isa_inst insts[MAX_INSTRUCTIONS];
   unsigned count;
};

static struct isa_operand
lanes(unsigned nr, enum isa_type type)
{
   return (struct isa_operand){.file = ISA_FILE_GRF,
                               .type = type,
                               .nr = nr,
                               .vstride = 8,
                               .width = 8,
                               .hstride = 1};
}

static struct isa_operand
dwords(unsigned nr)
{
   return lanes(nr, ISA_TYPE_UD);
}

static struct isa_operand
scalar(unsigned nr, unsigned byte, enum isa_type type)
{
   return (struct isa_operand){
      .file = ISA_FILE_GRF, .type = type, .nr = nr, .subnr = byte, .width = 1};
}

static struct isa_operand
immediate(uint32_t value)
{
   return (struct isa_operand){
      .file = ISA_FILE_IMM, .type = ISA_TYPE_UD, .imm = value};
}

static struct isa_inst *
emit(struct builder *builder, enum isa_opcode opcode, struct isa_operand dst,
     struct isa_operand src0, struct isa_operand src1)
{
   assert(builder->count < MAX_INSTRUCTIONS);
   struct isa_inst *inst = &builder->insts[builder->count++];
   const bool is_scalar = dst.width == 1;

   dst.vstride = dst.width = 0;
   dst.hstride = 1;
   *inst = (struct isa_inst){
      .opcode = opcode,
      .exec_size = is_scalar ? 1 : SIMD_WIDTH,
      .no_mask = is_scalar,
      .dst = dst,
      .src = {src0, src1},
   };
   return inst;
}

static struct isa_inst *
emit_send(struct builder *builder, struct isa_operand reply, unsigned payload,
          struct isa_message message)
{
   struct isa_inst *send = emit(builder, ISA_OP_SEND, reply, dwords(payload),
                                (struct isa_operand){0});

   ASSERTED const bool exists =
      isa_message_encode(builder->isa, &message, send);
   assert(exists);
   return send;
}

static void
emit_global_id(struct builder *builder, unsigned axis)
{
   static const uint8_t group_id_bytes[3] = {4, 24, 28};
   const struct isa_operand start =
      scalar(REG_GROUP_START, axis * 4, ISA_TYPE_UD);
   const struct isa_operand id = dwords(REG_IDS + 2 * axis);
   const unsigned local_ids = REG_TILINGS + (builder->tiled ? NUM_SIDES : 0);

   emit(builder, ISA_OP_MUL, start,
        scalar(REG_HEADER, group_id_bytes[axis], ISA_TYPE_UD),
        scalar(REG_RANGE, axis * 4, ISA_TYPE_UW));
   emit(builder, ISA_OP_ADD, start, start,
        scalar(REG_RANGE, 12 + axis * 4, ISA_TYPE_UD));

   /* Groups are one slice deep. */
   if (axis == 2)
      emit(builder, ISA_OP_MOV, id, start, (struct isa_operand){0});
   else
      emit(builder, ISA_OP_ADD, id, lanes(local_ids + axis, ISA_TYPE_UW),
           start);
}

/* Not every generation multiplies by more than 16 bits. */
static void
emit_multiply_add(struct builder *builder, struct isa_operand sum,
                  struct isa_operand id, unsigned pitch_byte)
{
   const struct isa_operand product = dwords(REG_PRODUCT);

   emit(builder, ISA_OP_MUL, product, id,
        scalar(REG_SIDES, pitch_byte, ISA_TYPE_UW));
   emit(builder, ISA_OP_ADD, sum, sum, product);
   emit(builder, ISA_OP_MUL, product, id,
        scalar(REG_SIDES, pitch_byte + 2, ISA_TYPE_UW));
   emit(builder, ISA_OP_SHL, product, product, immediate(16));
   emit(builder, ISA_OP_ADD, sum, sum, product);
}

#define TILING(side, field)                                                    \
   scalar(REG_TILINGS + (side), offsetof(struct tiling, field), ISA_TYPE_UD)

/* Turns X into the offset within a row of tiles, and gives that row's first. */
static struct isa_operand
emit_place_in_tiles(struct builder *builder, struct isa_operand x,
                    unsigned side)
{
   const struct isa_operand y = dwords(REG_ROW), within = dwords(REG_PRODUCT);

   emit(builder, ISA_OP_ADD, x, x, TILING(side, x));
   emit(builder, ISA_OP_AND, within, x, TILING(side, span_mask));
   emit(builder, ISA_OP_XOR, x, x, within);
   emit(builder, ISA_OP_SHL, x, x, TILING(side, row_shift));
   emit(builder, ISA_OP_ADD, x, x, within);

   emit(builder, ISA_OP_ADD, y, dwords(REG_IDS + 2), TILING(side, y));
   emit(builder, ISA_OP_AND, within, y, TILING(side, row_mask));
   emit(builder, ISA_OP_XOR, y, y, within);
   emit(builder, ISA_OP_SHL, within, within, TILING(side, span_shift));
   emit(builder, ISA_OP_ADD, x, x, within);

   emit(builder, ISA_OP_SHR, within, x, immediate(9 - 6));
   emit(builder, ISA_OP_AND, within, within, TILING(side, swizzles[0]));
   emit(builder, ISA_OP_XOR, x, x, within);
   emit(builder, ISA_OP_SHR, within, x, immediate(10 - 6));
   emit(builder, ISA_OP_AND, within, within, TILING(side, swizzles[1]));
   emit(builder, ISA_OP_XOR, x, x, within);
   return y;
}

static void
emit_offset(struct builder *builder, unsigned nr, unsigned side,
            enum element element)
{
   const struct isa_operand offset = dwords(nr);
   const unsigned base = side * sizeof(struct side);

   emit(builder, ISA_OP_SHL, offset, dwords(REG_IDS),
        immediate(util_logbase2(element_bytes[element])));
   emit(builder, ISA_OP_AND, offset, offset,
        scalar(REG_SIDES, base + offsetof(struct side, x_mask), ISA_TYPE_UD));

   const struct isa_operand row =
      builder->tiled ? emit_place_in_tiles(builder, offset, side)
                     : dwords(REG_IDS + 2);
   emit(builder, ISA_OP_ADD, offset, offset,
        scalar(REG_SIDES, base + offsetof(struct side, offset), ISA_TYPE_UD));
   emit_multiply_add(builder, offset, row,
                     base + offsetof(struct side, row_pitch));
   emit_multiply_add(builder, offset, dwords(REG_IDS + 4),
                     base + offsetof(struct side, slice_pitch));
}

static void
emit_move(struct builder *builder, enum element element)
{
   const bool is_untyped = element == ALIGNED_OWORD;
   const unsigned data_registers = is_untyped ? 8 : 2;
   struct isa_message message = {
      .op = is_untyped ? ISA_MSG_UNTYPED_READ : ISA_MSG_BYTE_READ,
      .simd = SIMD_WIDTH,
      .channels = is_untyped ? 0xf : 0,
      .count = is_untyped ? 0 : element_bytes[element],
      .bti = SOURCE,
      .mlen = 2,
      .rlen = data_registers,
   };

   emit_send(builder, dwords(REG_DATA), REG_SOURCE, message);

   message.op = is_untyped ? ISA_MSG_UNTYPED_WRITE : ISA_MSG_BYTE_WRITE;
   message.bti = DESTINATION;
   message.mlen += data_registers;
   message.rlen = 0;
   emit_send(builder, (struct isa_operand){0}, REG_DESTINATION, message);
}

static void
emit_end(struct builder *builder)
{
   const struct isa_message message = {
      .op = ISA_MSG_END_THREAD,
      .mlen = 1,
      .keep_urb = builder->isa->verx10 < 110,
   };
   struct isa_inst *copy = emit(builder, ISA_OP_MOV, dwords(REG_END),
                                dwords(REG_HEADER), (struct isa_operand){0});
   struct isa_inst *send =
      emit_send(builder, (struct isa_operand){0}, REG_END, message);

   copy->exec_size = send->exec_size = 8;
   copy->no_mask = send->no_mask = true;
   send->send.eot = true;
}

static bool
assemble(struct cruller_program *program, enum element element, bool tiled,
         struct cruller_code *code)
{
   struct builder builder = {isa_info_for_target(program->target), tiled};
   uint32_t offsets[MAX_INSTRUCTIONS + 1];

   for (unsigned axis = 0; axis < 3; axis++)
      emit_global_id(&builder, axis);
   emit_offset(&builder, REG_SOURCE, SOURCE, element);
   emit_offset(&builder, REG_DESTINATION, DESTINATION, element);
   emit_move(&builder, element);
   emit_end(&builder);

   code->data = ralloc_array_size(program, ISA_INST_BYTES, builder.count);
   code->size = code->data
                   ? isa_assemble(builder.isa, builder.insts, builder.count,
                                  true, code->data, offsets)
                   : 0;
   return code->size != 0;
}

#define INPUT_DWORD(field) (offsetof(struct input, field) / 4)
#define THREE_DWORDS(field)                                                    \
   INPUT_DWORD(field), INPUT_DWORD(field) + 1, INPUT_DWORD(field) + 2
#define SIDE_DWORDS(side)                                                      \
   THREE_DWORDS(sides[side]), INPUT_DWORD(sides[side].x_mask)
#define TILING_DWORDS(side)                                                    \
   THREE_DWORDS(tilings[side].x), THREE_DWORDS(tilings[side].span_mask),       \
      INPUT_DWORD(tilings[side].swizzles[0]),                                  \
      INPUT_DWORD(tilings[side].swizzles[1])
#define ARG(kind_, field, access_)                                             \
   {                                                                           \
      .kind = (kind_), .access = (access_),                                    \
      .offset = offsetof(struct input, field),                                 \
      .size = sizeof(((struct input *)NULL)->field),                           \
   }

static uint16_t push[] = {
   SIDE_DWORDS(DESTINATION),
   SIDE_DWORDS(SOURCE),
   THREE_DWORDS(sysvals.local_size),
   THREE_DWORDS(sysvals.first_global_id),
   [(REG_TILINGS - REG_SIDES) * 8] = TILING_DWORDS(DESTINATION),
   TILING_DWORDS(SOURCE),
};

static struct cruller_arg args[NUM_ARGS] = {
   ARG(CRULLER_ARG_GLOBAL, buffers[DESTINATION], CRULLER_ACCESS_WRITE),
   ARG(CRULLER_ARG_GLOBAL, buffers[SOURCE], CRULLER_ACCESS_READ),
   ARG(CRULLER_ARG_VALUE, sides, 0),
   ARG(CRULLER_ARG_VALUE, tilings, 0),
   ARG(CRULLER_ARG_VALUE, pattern, 0),
};

static struct cruller_binding bindings[2][NUM_SIDES] = {
   {{CRULLER_BINDING_BUFFER, ARG_DESTINATION},
    {CRULLER_BINDING_BUFFER, ARG_SOURCE}},
   {{CRULLER_BINDING_BUFFER, ARG_DESTINATION}, {CRULLER_BINDING_INPUT}},
};

static bool
add_kernels(struct cruller_program *program)
{
   program->num_kernels = NUM_VARIANTS * NUM_ELEMENTS;
   program->kernels =
      ralloc_array(program, struct cruller_kernel, program->num_kernels);
   if (!program->kernels)
      return false;

   for (unsigned i = 0; i < program->num_kernels; i++) {
      const unsigned variant = i / NUM_ELEMENTS;
      const bool fills = variant & FILLS, tiled = variant & TILED;

      program->kernels[i] = (struct cruller_kernel){
         .name = kernel_names[variant][i % NUM_ELEMENTS],
         .args = args,
         .num_args = fills ? NUM_ARGS : ARG_PATTERN,
         .input_size = sizeof(struct input),
         .bindings = bindings[fills],
         .num_bindings = NUM_SIDES,
         .code.simd_width = SIMD_WIDTH,
         .code.push = push,
         .code.num_push =
            tiled ? ARRAY_SIZE(push) : (REG_TILINGS - REG_SIDES) * 8,
         .code.local_id_mask = 0x3,
      };

      struct cruller_code *code = &program->kernels[i].code;
      if (fills)
         *code = program->kernels[i - NUM_ELEMENTS].code;
      else if (!assemble(program, i % NUM_ELEMENTS, tiled, code))
         return false;
   }
   return true;
}

struct cruller_shader *
cruller_blitter_create(struct cruller_screen *screen)
{
   struct cruller_program *program = rzalloc(NULL, struct cruller_program);
   if (!program)
      return NULL;

   program->target = screen->info.target;

   struct cruller_shader *shader =
      add_kernels(program) ? cruller_shader_create(screen, program) : NULL;
   if (shader)
      ralloc_steal(shader, program);
   else
      ralloc_free(program);
   return shader;
}

struct blit {
   struct pipe_resource *resources[NUM_SIDES];
   struct side sides[NUM_SIDES];
   struct tiling tilings[NUM_SIDES];
   bool tiled;

   /* For a fill. */
   const uint8_t *pattern;
};

static void
launch_elements(struct cruller_context *context, const struct blit *blit,
                enum element element, const uint32_t range[3])
{
   union cruller_launch_arg values[NUM_ARGS] = {
      [ARG_SIDES].value = blit->sides,
      [ARG_TILINGS].value = blit->tilings,
      [ARG_PATTERN].value = blit->pattern,
   };
   const unsigned variant =
      (blit->pattern ? FILLS : 0) | (blit->tiled ? TILED : 0);
   struct pipe_grid_info grid = {
      .pc = variant * NUM_ELEMENTS + element,
      .work_dim = 3,
   };

   if (!range[0] || !range[1] || !range[2])
      return;

   for (unsigned i = 0; i < NUM_SIDES; i++) {
      struct pipe_resource *resource = blit->resources[i];

      values[i].buffer.resource = resource;
      values[i].buffer.offset = 0;
      values[i].buffer.size = resource ? cruller_resource(resource)->size : 0;
   }

   grid.block[0] = MIN2(range[0], CRULLER_MAX_GROUP_SIZE);
   grid.block[1] = MIN2(range[1], CRULLER_MAX_GROUP_SIZE / grid.block[0]);
   grid.block[2] = 1;
   for (unsigned i = 0; i < 3; i++) {
      grid.grid[i] = DIV_ROUND_UP(range[i], grid.block[i]);
      grid.last_block[i] = range[i] % grid.block[i];
   }

   cruller_launch(context, context->batch.screen->blitter, &grid,
                  &(struct cruller_launch){.args = values});
}

/* Moves each row in the widest elements that it can, and its tail in bytes. */
static void
run_blit(struct pipe_context *context, struct blit *blit,
         const uint32_t size[3])
{
   const uint32_t tiled_x = blit->tilings[0].x | blit->tilings[1].x;
   uint32_t alignment = 0;

   for (unsigned i = 0; i < NUM_SIDES; i++) {
      alignment |= blit->sides[i].offset |
                   (size[1] > 1 ? blit->sides[i].row_pitch : 0) |
                   (size[2] > 1 ? blit->sides[i].slice_pitch : 0);
   }

   /* No element may cross from one span into the next. */
   const enum element element = tiled_x % 4 ? BYTE
                                : alignment % 4 || tiled_x % 16
                                   ? UNALIGNED_DWORD
                                   : ALIGNED_OWORD;
   const uint32_t tail = size[0] % element_bytes[element];

   launch_elements(
      cruller_context(context), blit, element,
      (uint32_t[]){size[0] / element_bytes[element], size[1], size[2]});

   for (unsigned i = 0; i < NUM_SIDES; i++) {
      uint32_t *x = blit->tiled ? &blit->tilings[i].x : &blit->sides[i].offset;

      *x += (size[0] - tail) & blit->sides[i].x_mask;
   }

   launch_elements(cruller_context(context), blit, BYTE,
                   (uint32_t[]){tail, size[1], size[2]});
}

static void
set_side(struct blit *blit, unsigned side, const struct cruller_rect *rect)
{
   const struct cruller_resource *resource = cruller_resource(rect->resource);

   blit->resources[side] = rect->resource;
   blit->sides[side] = (struct side){rect->offset, rect->row_pitch,
                                     rect->slice_pitch, UINT32_MAX};
   if (!cruller_resource_is_tiled(resource))
      return;

   const bool x_major = resource->surf.tiling == ISL_TILING_X;
   const uint32_t span = x_major ? 512 : 16, rows = x_major ? 8 : 32;
   const uint32_t swizzle =
      cruller_screen(rect->resource->screen)->isl.has_bit6_swizzling << 6;

   blit->tiled = true;
   blit->sides[side].offset = 0;
   blit->tilings[side] = (struct tiling){
      .x = rect->offset % resource->row_pitch,
      .y = rect->offset / resource->row_pitch,
      .span_shift = util_logbase2(span),
      .span_mask = span - 1,
      .row_shift = util_logbase2(rows),
      .row_mask = rows - 1,
      .swizzles = {swizzle, x_major ? swizzle : 0},
   };
}

void
cruller_copy_rect(struct pipe_context *context,
                  const struct cruller_rect *destination,
                  const struct cruller_rect *source, const uint32_t size[3])
{
   struct blit copy = {0};

   set_side(&copy, DESTINATION, destination);
   set_side(&copy, SOURCE, source);
   run_blit(context, &copy, size);
}

void
cruller_fill_rect(struct pipe_context *context,
                  const struct cruller_rect *destination,
                  const uint32_t size[3], const void *pattern,
                  unsigned pattern_size)
{
   uint8_t repeated[PATTERN_BYTES];
   struct blit fill = {
      .sides[SOURCE].offset = offsetof(struct input, pattern),
      .sides[SOURCE].x_mask = PATTERN_BYTES - 1,
      .pattern = repeated,
   };

   for (unsigned i = 0; i < PATTERN_BYTES; i++)
      repeated[i] = ((const uint8_t *)pattern)[i % pattern_size];

   set_side(&fill, DESTINATION, destination);
   run_blit(context, &fill, size);
}
