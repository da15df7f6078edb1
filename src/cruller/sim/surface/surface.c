/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Surface state, and where it puts each texel.
 *
 * Only a surface's first level is simulated. The layers of that level lie one
 * under another in every layout, except Gen9's for 1D arrays, where they lie
 * side by side.
 */

#include "internal.h"

#define MAX_TYPED_ELEMENTS (1u << 27)
#define TILE_SIZE          4096

enum tile_mode {
   TILE_MODE_LINEAR,
   TILE_MODE_W,
   TILE_MODE_X,
   TILE_MODE_Y,
};

#define FIELD(name) sim_field(gpu, surface->dwords, SIM_SURFACE_##name)

static bool
decode_buffer(const struct sim_gpu *gpu, struct sim_surface *surface,
              struct eu_fault *fault)
{
   const bool large = gpu->target.verx10 >= 90;
   const uint64_t elements =
      1 + ((FIELD(last_x) & 0x7f) | FIELD(last_y) << 7 |
           (FIELD(last_z) & (large ? 0x7ff : 0x3ff)) << 21);

   surface->size = elements * surface->pitch;
   if (!surface->format) {
      SIM_REQUIRE(surface->address % 4 == 0, fault, SURFACE_STATE,
                  "a raw buffer must start on a dword");
      SIM_REQUIRE(large || elements <= 1u << 30, fault, BUFFER_SIZE,
                  "a raw buffer has %" PRIu64 " bytes, over 1 GiB", elements);

      /* Bounds are checked by the dword. */
      surface->size &= ~3ull;
      return true;
   }

   SIM_REQUIRE(elements <= MAX_TYPED_ELEMENTS, fault, SURFACE_STATE,
               "a typed buffer has %" PRIu64 " elements, over 2^27", elements);
   surface->extent[0] = elements;
   surface->extent[1] = surface->extent[2] = 1;
   surface->byte_steps[0] = surface->pitch;
   return true;
}

static bool
decode_tiling(const struct sim_gpu *gpu, struct sim_surface *surface,
              struct eu_fault *fault)
{
   const unsigned mode = FIELD(tile_mode);
   const unsigned bytes = sim_format_bytes(surface->format);

   /* On Gen7 the lower bit means nothing without the upper one. */
   SIM_REQUIRE((mode != TILE_MODE_W || gpu->target.verx10 < 80) &&
                  !FIELD(tiled_resource),
               fault, SURFACE_STATE, "only X and Y tiles are simulated");
   surface->tiling =
      sim_tiling_for(gpu, mode == TILE_MODE_X, mode == TILE_MODE_Y);

   const bool tiled = surface->tiling != SIM_TILING_LINEAR;
   const unsigned element = bytes == 12 ? 4 : bytes;
   const unsigned pitch_unit = mode == TILE_MODE_X ? 512
                               : tiled             ? 128
                                                   : element;

   SIM_REQUIRE(!tiled || bytes != 12, fault, SURFACE_STATE,
               "%s cannot be tiled", surface->format->name);
   SIM_REQUIRE(surface->address % (tiled ? TILE_SIZE : element) == 0 &&
                  surface->pitch % pitch_unit == 0,
               fault, SURFACE_STATE,
               "address 0x%" PRIx64 " or pitch %u is not aligned",
               surface->address, surface->pitch);
   return true;
}

/* The rows from one layer to the next. */
static uint32_t
layer_rows(const struct sim_gpu *gpu, const struct sim_surface *surface,
           uint32_t height)
{
   const unsigned verx10 = gpu->target.verx10;
   const unsigned unit = 2 << FIELD(align_rows);
   const bool volume = surface->type == SIM_SURFACE_3D;

   if (verx10 >= 90 || (verx10 == 80 && !volume))
      return FIELD(qpitch) * 4;
   if (volume || FIELD(compact_array))
      return align(height, unit);

   /* Gen7 leaves room for the other levels. */
   return align(height, unit) + align(u_minify(height, 1), unit) + 12 * unit;
}

/* A dword holds either the chroma's place or an auxiliary surface's state. */
static bool
decode_planes(const struct sim_gpu *gpu, struct sim_surface *surface,
              struct eu_fault *fault)
{
   const uint32_t row = FIELD(chroma_row);
   const unsigned size_unit = gpu->target.verx10 >= 90 ? 2 : 4;
   const unsigned row_unit = gpu->target.verx10 >= 90 ? 4 : 2;

   if (surface->format->code != SIM_FORMAT_PLANAR) {
      SIM_REQUIRE(!FIELD(auxiliary), fault, SURFACE_STATE,
                  "compression is not simulated");
      SIM_REQUIRE(!row, fault, RESERVED_BITS,
                  "only a planar surface has a chroma plane");
      return true;
   }

   SIM_REQUIRE(surface->type == SIM_SURFACE_2D && !FIELD(last_z) &&
                  !FIELD(x_offset) && !FIELD(y_offset),
               fault, SURFACE_STATE,
               "a planar surface must be 2D, with no layers or offsets");
   SIM_REQUIRE((FIELD(last_x) + 1) % size_unit == 0 &&
                  (FIELD(last_y) + 1) % size_unit == 0,
               fault, SURFACE_STATE,
               "a planar surface's sides must be multiples of %u", size_unit);
   SIM_REQUIRE(row && row % row_unit == 0, fault, SURFACE_STATE,
               "chroma cannot start at row %u", row);
   surface->chroma_row = row;
   return true;
}

static bool
decode_image(const struct sim_gpu *gpu, struct sim_surface *surface,
             struct eu_fault *fault)
{
   const unsigned verx10 = gpu->target.verx10;
   const uint32_t width = FIELD(last_x) + 1, height = FIELD(last_y) + 1;
   const uint32_t depth = FIELD(last_z) + 1;
   const bool line = surface->type == SIM_SURFACE_1D;

   SIM_REQUIRE(surface->format, fault, SURFACE_STATE, "an image cannot be raw");
   SIM_REQUIRE(!FIELD(levels) && !FIELD(samples) && !FIELD(line_stride), fault,
               SURFACE_STATE, "levels, samples and fields are not simulated");
   if (!decode_planes(gpu, surface, fault))
      return false;
   SIM_REQUIRE(!line || height == 1, fault, SURFACE_STATE,
               "a 1D surface has %u rows", height);
   SIM_REQUIRE(verx10 >= 80 ? FIELD(align_rows) && FIELD(align_columns)
                            : FIELD(align_rows) <= 1,
               fault, SURFACE_STATE, "an alignment has a reserved value");

   /* Gen9's 1D surfaces have neither a pitch nor tiles. */
   const bool one_row = line && verx10 >= 90;
   if (!one_row && !decode_tiling(gpu, surface, fault))
      return false;

   const unsigned bytes = sim_format_bytes(surface->format);
   const unsigned layer_axis = line ? 1 : 2;
   const bool layered = surface->array || surface->type == SIM_SURFACE_3D;

   surface->extent[0] = width;
   surface->extent[1] = height;
   surface->extent[2] = 1;
   surface->extent[layer_axis] = layered ? depth : 1;
   surface->byte_steps[0] = bytes;
   surface->row_steps[1] = 1;

   if (one_row) {
      surface->byte_steps[1] = FIELD(qpitch) * 4 * bytes;
      surface->row_steps[1] = 0;
   } else {
      surface->row_steps[layer_axis] = layer_rows(gpu, surface, height);
      SIM_REQUIRE(
         surface->pitch >= width * bytes || (height == 1 && depth == 1), fault,
         SURFACE_STATE, "pitch %u is less than a row", surface->pitch);
   }

   surface->first_byte = FIELD(x_offset) * 4 * bytes +
                         FIELD(first_layer) * surface->byte_steps[layer_axis];
   surface->first_row = FIELD(y_offset) * (verx10 >= 80 ? 4 : 2) +
                        FIELD(first_layer) * surface->row_steps[layer_axis];

   uint64_t byte = surface->first_byte, row = surface->first_row;
   for (unsigned i = 0; i < 3; i++) {
      byte += (surface->extent[i] - 1ull) * surface->byte_steps[i];
      row += (surface->extent[i] - 1ull) * surface->row_steps[i];
   }
   if (surface->chroma_row)
      row = MAX2(row, surface->chroma_row + height / 2 - 1);

   surface->size =
      sim_tiled_offset(surface->tiling, surface->pitch, byte, row) + bytes;
   if (surface->tiling != SIM_TILING_LINEAR)
      surface->size = align64(surface->size, TILE_SIZE);
   return true;
}

bool
sim_surface_decode(const struct sim_bindings *bindings,
                   struct sim_surface *surface, struct eu_fault *fault)
{
   const struct sim_gpu *gpu = bindings->gpu;

   surface->type = FIELD(type);
   if (surface->type == SIM_SURFACE_NULL)
      return true;

   surface->array = FIELD(array);
   surface->mocs = FIELD(mocs);
   surface->address = FIELD(address) & BITFIELD64_MASK(48);
   surface->pitch = FIELD(pitch_less_one) + 1;
   surface->mapping = eu_find_mapping(bindings->memory, surface->address);
   surface->format = sim_format_find(FIELD(format));
   for (unsigned i = 0; i < 4; i++) {
      surface->selects[i] =
         gpu->target.verx10 >= 75
            ? sim_field(gpu, surface->dwords, SIM_SURFACE_select_red + i)
            : 4 + i;
   }

   SIM_REQUIRE(surface->format || FIELD(format) == SIM_FORMAT_RAW, fault,
               SURFACE_STATE, "format 0x%x is unknown or not simulated",
               (unsigned)FIELD(format));
   if (!sim_structure_check(gpu, SIM_SURFACE, surface->dwords, fault))
      return false;

   SIM_REQUIRE(surface->type != SIM_SURFACE_BUFFER ||
                  FIELD(format) != SIM_FORMAT_PLANAR,
               fault, SURFACE_STATE, "a buffer cannot be planar");
   if (surface->type == SIM_SURFACE_BUFFER)
      return decode_buffer(gpu, surface, fault);
   SIM_REQUIRE(surface->type <= SIM_SURFACE_3D, fault, SURFACE_STATE,
               "type %u is not simulated", surface->type);
   return decode_image(gpu, surface, fault);
}

static ALWAYS_INLINE bool
copy_bytes(const struct sim_send *send, uint64_t byte, uint64_t row, void *data,
           unsigned size, bool write)
{
   const struct sim_surface *surface = send->surface;
   const struct eu_mapping *mapping = surface->mapping;
   const uint64_t address =
      surface->address + sim_tiled_offset(surface->tiling, surface->pitch,
                                          surface->first_byte + byte,
                                          surface->first_row + row);

   if (likely(mapping && address + size <= mapping->address + mapping->size &&
              !(write && mapping->read_only))) {
      uint8_t *host = mapping->host + (address - mapping->address);

      memcpy(write ? host : data, write ? data : host, size);
      return true;
   }

   const struct eu_memory *memory = send->bindings->memory;
   return write ? sim_memory_write(memory, address, data, size, send->fault)
                : sim_memory_read(memory, address, data, size, send->fault);
}

bool
sim_surface_copy(const struct sim_send *send, uint64_t byte, uint64_t row,
                 uint8_t *data, unsigned size, bool write)
{
   return copy_bytes(send, byte, row, data, size, write);
}

static ALWAYS_INLINE bool
copy_texels_of_size(const struct sim_send *send, uint32_t lanes,
                    const struct sim_places *places, union sim_lanes *texels,
                    unsigned size, bool write)
{
   const struct sim_surface *surface = send->surface;
   const uint32_t *extent = surface->extent;
   const uint32_t *bytes = surface->byte_steps, *rows = surface->row_steps;

   u_foreach_bit(lane, lanes) {
      const uint64_t u = (uint32_t)places->index[0][lane],
                     v = (uint32_t)places->index[1][lane],
                     r = (uint32_t)places->index[2][lane];
      uint32_t dwords[4] = {0};

      if (u >= extent[0] || v >= extent[1] || r >= extent[2])
         continue;

      for (unsigned i = 0; write && i * 4 < size; i++)
         dwords[i] = texels->u[i][lane];
      if (!copy_bytes(send, u * bytes[0] + v * bytes[1] + r * bytes[2],
                      v * rows[1] + r * rows[2], dwords, size, write))
         return false;
      for (unsigned i = 0; !write && i * 4 < size; i++)
         texels->u[i][lane] = dwords[i];
   }
   return true;
}

/* A copy of a known size is one instruction. */
static ALWAYS_INLINE bool
copy_texels(const struct sim_send *send, uint32_t lanes,
            const struct sim_places *places, union sim_lanes *texels,
            bool write)
{
   const unsigned size = sim_format_bytes(send->surface->format);

   switch (size) {
   case 1:
      return copy_texels_of_size(send, lanes, places, texels, 1, write);
   case 2:
      return copy_texels_of_size(send, lanes, places, texels, 2, write);
   case 4:
      return copy_texels_of_size(send, lanes, places, texels, 4, write);
   case 8:
      return copy_texels_of_size(send, lanes, places, texels, 8, write);
   case 12:
      return copy_texels_of_size(send, lanes, places, texels, 12, write);
   default:
      return copy_texels_of_size(send, lanes, places, texels, 16, write);
   }
}

/* Four texels share a pair of Cb and Cr, which are read as blue and red. */
static bool
add_chroma(const struct sim_send *send, uint32_t lanes,
           const struct sim_places *places, union sim_lanes *colors)
{
   const struct sim_surface *luma = send->surface;
   struct sim_surface plane = {
      .format = sim_format_find(SIM_FORMAT_RG8),
      .address = luma->address,
      .extent = {luma->extent[0] / 2, luma->extent[1] / 2, 1},
      .tiling = luma->tiling,
      .pitch = luma->pitch,
      .byte_steps = {2},
      .row_steps = {0, 1},
      .first_byte = luma->first_byte,
      .first_row = luma->chroma_row,
      .mapping = luma->mapping,
   };
   struct sim_send on_plane = *send;
   struct sim_places halved = *places;
   union sim_lanes pairs;

   for (unsigned i = 0; i < 2; i++) {
      u_foreach_bit(lane, lanes)
         halved.index[i][lane] >>= 1;
   }

   on_plane.surface = &plane;
   if (!sim_texels_read(&on_plane, lanes, &halved, &pairs))
      return false;
   memcpy(colors->u[2], pairs.u[0], sizeof(pairs.u[0]));
   memcpy(colors->u[0], pairs.u[1], sizeof(pairs.u[1]));
   return true;
}

bool
sim_texels_read(const struct sim_send *send, uint32_t lanes,
                const struct sim_places *places, union sim_lanes *colors)
{
   union sim_lanes texels = {0};

   if (!send->surface->format) {
      *colors = texels;
      return true;
   }
   if (!copy_texels(send, lanes, places, &texels, false))
      return false;
   sim_format_unpack_lanes(send->surface->format, &texels, colors);
   return !send->surface->chroma_row || add_chroma(send, lanes, places, colors);
}

bool
sim_texels_write(const struct sim_send *send, uint32_t lanes,
                 const struct sim_places *places, const union sim_lanes *colors)
{
   union sim_lanes texels;

   if (!send->surface->format)
      return true;
   sim_format_pack_lanes(send->surface->format, colors, &texels);
   return copy_texels(send, lanes, places, &texels, true);
}
