/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Selects a sub-group's block reads and writes: OWord messages on buffers, and
 * media block messages on images.
 *
 * The lanes see a block as rows that are padded to a power of two and laid end
 * to end: component k of lane l is element k * width + l of that. A media
 * message moves a tile of at most 32 bytes by 256 in all, so a block may take
 * several.
 */

#include "gen_nir.h"
#include "gen_select.h"

#define OWORD 16

#define MAX_TILE_WIDTH 32
#define MAX_TILE_BYTES 256

/* Sixteen components, each a dword in 32 lanes. */
#define MAX_TILES (16 * 4 * 32 / MAX_TILE_BYTES)

struct block {
   struct isa_message message;
   bool is_write, can_reorder;
   const nir_def *data;

   /* The address alone, or the x and y of the first byte. */
   struct gen_ref x, y;

   /* The bytes of a row without and with its padding. */
   unsigned width, pitch, height;

   unsigned tile_pitch, tile_height;
   struct gen_ref tiles[MAX_TILES];
};

static unsigned
num_columns(const struct block *block)
{
   return block->pitch / block->tile_pitch;
}

static unsigned
num_tiles(const struct block *block)
{
   return num_columns(block) * DIV_ROUND_UP(block->height, block->tile_height);
}

static unsigned
tile_top(const struct block *block, unsigned tile)
{
   return tile / num_columns(block) * block->tile_height;
}

static unsigned
tile_rows(const struct block *block, unsigned tile)
{
   return MIN2(block->height - tile_top(block, tile), block->tile_height);
}

/* The lanes whose elements are sure to be next to each other in one tile. */
static unsigned
run_length(const struct gen_select *s, const struct block *block)
{
   const unsigned lanes = s->shader->simd_width / s->num_halves;

   return num_columns(block) == 1
             ? lanes
             : MIN2(lanes, block->tile_pitch * 8 / block->data->bit_size);
}

/* Where a component is, from this lane on. Null if that is past the block. */
static struct gen_ref
locate(const struct gen_select *s, const struct block *block,
       unsigned component, unsigned lane)
{
   const unsigned bytes = block->data->bit_size / 8;
   const unsigned byte = (component * s->shader->simd_width + lane) * bytes;
   const unsigned row = byte / block->pitch, column = byte % block->pitch;

   if (row >= block->height)
      return GEN_NONE;

   struct gen_ref ref =
      block->tiles[row / block->tile_height * num_columns(block) +
                   column / block->tile_pitch];

   ref.offset +=
      row % block->tile_height * block->tile_pitch + column % block->tile_pitch;
   ref.stride = bytes;
   return gen_retype(ref, gen_raw_type(s->isa, bytes));
}

/* Without split sends, a write's data follows its header in one value. */
static unsigned
header_room(const struct gen_select *s, const struct block *block)
{
   return block->is_write && !s->isa->has_split_send ? GEN_REG : 0;
}

static void
create_tiles(struct gen_select *s, struct block *block)
{
   const unsigned run = run_length(s, block) * block->data->bit_size / 8;

   for (unsigned i = 0; i < num_tiles(block); i++) {
      const unsigned bytes =
         align(tile_rows(block, i) * block->tile_pitch, MAX2(run, GEN_REG));

      block->tiles[i] = gen_new_value(gen_unmasked(s->b, 8), ISA_TYPE_UD, 4,
                                      header_room(s, block) + bytes);
      block->tiles[i].offset = header_room(s, block);
   }
}

static void
add_offset(struct gen_builder b, struct gen_ref dst, struct gen_ref base,
           unsigned offset)
{
   if (offset)
      gen_instr2(b, ISA_OP_ADD, dst, base, gen_ud(offset));
   else
      gen_mov(b, dst, base);
}

static void
fill_header(struct gen_select *s, const struct block *block, unsigned tile,
            struct gen_ref header)
{
   const struct gen_builder b = gen_unmasked(s->b, 1);

   gen_mov(gen_unmasked(b, 8), header, gen_ud(0));

   if (block->message.a64) {
      for (unsigned i = 0; i < 2; i++)
         gen_mov(b, gen_lane(header, i), gen_part(block->x, ISA_TYPE_UD, i));
   } else if (block->message.op == ISA_MSG_BLOCK_READ) {
      gen_mov(b, gen_lane(header, 2), block->x);
   } else if (block->message.op == ISA_MSG_BLOCK_WRITE) {
      gen_instr2(b, ISA_OP_SHR, gen_lane(header, 2), block->x,
                 gen_ud(util_logbase2(OWORD)));
   } else {
      add_offset(b, gen_lane(header, 0), block->x,
                 tile % num_columns(block) * block->tile_pitch);
      add_offset(b, gen_lane(header, 1), block->y, tile_top(block, tile));
      gen_mov(b, gen_lane(header, 2),
              gen_ud((tile_rows(block, tile) - 1) << 16 |
                     (MIN2(block->width, block->tile_pitch) - 1)));
   }
}

static void
send_tile(struct gen_select *s, const struct block *block, unsigned tile)
{
   const unsigned regs =
      DIV_ROUND_UP(tile_rows(block, tile) * block->tile_pitch, GEN_REG);

   /* An OWord write looks at a channel for each of 16 dwords. */
   const struct gen_builder b =
      gen_unmasked(s->b, block->message.count > 2 ? 16 : 8);
   const struct gen_ref data = block->tiles[tile];
   struct isa_message message = block->message;
   struct gen_ref header = data;

   if (header_room(s, block))
      header.offset = 0;
   else
      header = gen_temp(gen_unmasked(b, 8), ISA_TYPE_UD);

   fill_header(s, block, tile, header);
   message.header = true;
   message.mlen = 1;

   if (!block->is_write) {
      message.rlen = regs;
      gen_send(b, message, data, header, GEN_NONE)->reads =
         block->can_reorder ? 0 : GEN_SPACE_GLOBAL;
      return;
   }

   if (header_room(s, block))
      message.mlen += regs;
   else
      message.ex_mlen = regs;

   gen_send(b, message, GEN_NONE, header, message.ex_mlen ? data : GEN_NONE)
      ->writes = GEN_SPACE_GLOBAL;
}

static struct gen_ref
take_component(struct gen_select *s, const struct block *block,
               unsigned component)
{
   const unsigned run = run_length(s, block);
   const struct gen_ref first = locate(s, block, component, s->b.group);

   if (first.file == GEN_FILE_NULL)
      return gen_ud(0);
   if (run == s->b.exec_size &&
       (first.stride == 4 || (first.stride == 2 && gen_packs_words(s->isa))))
      return first;

   const struct gen_ref result = gen_temp(s->b, ISA_TYPE_UD);

   for (unsigned lane = 0; lane < s->b.exec_size; lane += run)
      gen_mov(gen_lanes(s->b, lane, run), gen_from_lane(result, lane),
              locate(s, block, component, s->b.group + lane));

   return result;
}

static void
put_component(struct gen_select *s, const struct block *block,
              unsigned component)
{
   const unsigned run = run_length(s, block);
   const struct gen_ref value = gen_get(
      s, nir_get_scalar((nir_def *)block->data, component), nir_type_uint);

   for (unsigned lane = 0; lane < s->b.exec_size; lane += run) {
      const struct gen_ref place =
         locate(s, block, component, s->b.group + lane);

      if (place.file != GEN_FILE_NULL)
         gen_mov(gen_lanes(s->b, lane, run), place, gen_from_lane(value, lane))
            ->is_copy = place.stride == 4;
   }
}

static void
transfer(struct gen_select *s, struct block *block)
{
   const unsigned count = block->data->num_components;

   create_tiles(s, block);

   for (unsigned i = 0; block->is_write && i < count; i++) {
      gen_foreach_half(s)
         put_component(s, block, i);
   }

   for (unsigned i = 0; i < num_tiles(block); i++)
      send_tile(s, block, i);

   for (unsigned i = 0; !block->is_write && i < count; i++) {
      gen_foreach_half(s)
         gen_set(s, block->data, i, take_component(s, block, i));
   }
}

/* Every lane is active, and all have the same address. */
static struct gen_ref
address(const struct gen_select *s, nir_src src, unsigned component)
{
   return gen_lane(gen_get_src(s, src, component), 0);
}

static void
select_oword(struct gen_select *s, const nir_intrinsic_instr *access)
{
   const nir_intrinsic_info *info = &nir_intrinsic_infos[access->intrinsic];
   const nir_src where = access->src[info->num_srcs - 1];
   const nir_def *data = info->has_dest ? &access->def : access->src[0].ssa;
   const unsigned bytes =
      data->num_components * data->bit_size / 8 * s->shader->simd_width;
   const bool a64 = nir_src_bit_size(where) == 64;
   struct block block = {
      .message.op = info->has_dest ? ISA_MSG_BLOCK_READ : ISA_MSG_BLOCK_WRITE,
      .message.bti = a64 ? ISA_BTI_STATELESS_NON_COHERENT
                         : nir_src_as_uint(access->src[info->num_srcs - 2]),
      .message.a64 = a64,
      .message.count = bytes / OWORD,
      .message.unaligned = info->has_dest,
      .is_write = !info->has_dest,
      .can_reorder = nir_intrinsic_access(access) & ACCESS_CAN_REORDER,
      .data = data,
      .x = address(s, where, 0),
      .width = bytes,
      .pitch = bytes,
      .height = 1,
      .tile_pitch = bytes,
      .tile_height = 1,
   };

   transfer(s, &block);
}

static unsigned
constant_component(nir_src src, unsigned component)
{
   return nir_scalar_as_uint(nir_scalar_resolved(src.ssa, component));
}

static void
select_media(struct gen_select *s, const nir_intrinsic_instr *access)
{
   const bool is_write = access->intrinsic == nir_intrinsic_image_store;
   const nir_def *data = is_write ? access->src[3].ssa : &access->def;
   const nir_src region = access->src[1];
   const unsigned element = data->bit_size / 8;
   const unsigned bytes =
      data->num_components * element * s->shader->simd_width;

   /* What the lanes have no room for is left out. */
   const unsigned width = MIN2(constant_component(region, 2) * element, bytes);
   const unsigned pitch = util_next_power_of_two(width);
   const unsigned tile_pitch = MIN2(pitch, MAX_TILE_WIDTH);
   struct block block = {
      .message.op = is_write ? ISA_MSG_MEDIA_WRITE : ISA_MSG_MEDIA_READ,
      .message.bti = nir_src_as_uint(access->src[0]),
      .is_write = is_write,
      .can_reorder = nir_intrinsic_access(access) & ACCESS_CAN_REORDER,
      .data = data,
      .x = address(s, region, 0),
      .y = address(s, region, 1),
      .width = width,
      .pitch = pitch,
      .height = MIN2(constant_component(region, 3), bytes / pitch),
      .tile_pitch = tile_pitch,
      .tile_height = MAX_TILE_BYTES / tile_pitch,
   };

   transfer(s, &block);
}

bool
gen_select_block(struct gen_select *s, nir_intrinsic_instr *intrinsic)
{
   switch (intrinsic->intrinsic) {
   case nir_intrinsic_load_global_block_intel:
   case nir_intrinsic_load_ssbo_block_intel:
   case nir_intrinsic_store_global_block_intel:
   case nir_intrinsic_store_ssbo_block_intel:
      if (!s->half)
         select_oword(s, intrinsic);
      return true;

   case nir_intrinsic_image_load:
   case nir_intrinsic_image_store:
      if (nir_intrinsic_image_dim(intrinsic) != GLSL_SAMPLER_DIM_MS)
         return false;
      if (!s->half)
         select_media(s, intrinsic);
      return true;

   default:
      return false;
   }
}
