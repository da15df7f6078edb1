/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Reads, filters and writes texels on AVX2, eight lanes at a time, with the
 * same results as filter.c, format.c and surface.c. Those serve what is rare:
 * borders, wrapping, sRGB, planes, NaNs among halves, and faults.
 */

#include "eu/vectors.h"
#include "internal.h"

#define ONE (1 << SIM_FRACTION_BITS)

/* Within these, offsets and coordinates in fixed point fit in dwords. */
#define LARGEST_SURFACE    (1u << 30)
#define LARGEST_COORDINATE 0x1p22f

struct image {
   const struct sim_surface *surface;
   unsigned texel_bytes;
   uint8_t *host;

   /* The last offset at which a texel is mapped. */
   uint32_t last;
};

static ALWAYS_INLINE bool
any(u32x8 mask)
{
   return !_mm256_testz_si256(AS_INT(mask), AS_INT(mask));
}

static ALWAYS_INLINE bool
open_image(const struct sim_surface *surface, struct image *image)
{
   const struct eu_mapping *mapping = surface->mapping;

   if (!surface->format || surface->format->number == SIM_SRGB || !mapping ||
       surface->chroma_row || surface->size > LARGEST_SURFACE)
      return false;

   const uint64_t start = surface->address - mapping->address;
   const uint64_t room = MIN2(mapping->size - start, INT32_MAX);

   image->surface = surface;
   image->texel_bytes = sim_format_bytes(surface->format);
   image->host = mapping->host + start;
   image->last = room - image->texel_bytes;
   return room >= image->texel_bytes;
}

/* As sim_tiled_offset(). */
static ALWAYS_INLINE u32x8
tiled_offsets(enum sim_tiling tiling, uint32_t pitch, u32x8 x, u32x8 y)
{
   u32x8 offsets;

   switch (tiling) {
   case SIM_TILING_X:
   case SIM_TILING_X_SWIZZLED:
      offsets = y / 8 * 8 * pitch + x / 512 * 4096 + y % 8 * 512 + x % 512;
      return tiling == SIM_TILING_X
                ? offsets
                : offsets ^ ((offsets >> 3 ^ offsets >> 4) & 64);
   case SIM_TILING_Y:
   case SIM_TILING_Y_SWIZZLED:
      offsets = y / 32 * 32 * pitch + x / 16 * 512 + y % 32 * 16 + x % 16;
      return tiling == SIM_TILING_Y ? offsets : offsets ^ (offsets >> 3 & 64);
   default:
      return y * pitch + x;
   }
}

/* Lanes that are outside leave `lanes`, and get an offset of zero. */
static ALWAYS_INLINE bool
locate(const struct image *image, unsigned axes, const u32x8 places[3],
       u32x8 *lanes, u32x8 *offsets)
{
   const struct sim_surface *surface = image->surface;
   u32x8 x = splat(surface->first_byte), y = splat(surface->first_row);

#pragma GCC unroll 3
   for (unsigned i = 0; i < 3 && i < axes; i++) {
      *lanes &= (u32x8)(places[i] < surface->extent[i]);
      x += places[i] * surface->byte_steps[i];
      y += places[i] * surface->row_steps[i];
   }

   *offsets = tiled_offsets(surface->tiling, surface->pitch, x, y) & *lanes;
   return !any((u32x8)(*offsets > image->last));
}

static ALWAYS_INLINE void
gather_texels(const struct image *image, u32x8 offsets, u32x8 dwords[4])
{
   switch (image->texel_bytes) {
   case 1:
      dwords[0] = gather_elements(image->host, offsets, 1);
      break;
   case 2:
      dwords[0] = gather_elements(image->host, offsets, 2);
      break;
   case 4:
      dwords[0] = gather_elements(image->host, offsets, 4);
      break;
   case 8:
      gather_rows(image->host, offsets, 8, dwords);
      break;
   case 12:
      gather_rows(image->host, offsets, 12, dwords);
      break;
   default:
      gather_rows(image->host, offsets, 16, dwords);
      break;
   }
}

static ALWAYS_INLINE u32x8
decode(enum sim_number number, unsigned bits, u32x8 values)
{
   const unsigned unused = 32 - bits;
   const __m256i extended = AS_INT((i32x8)(values << unused) >> unused);
   const __m256 snorm_one = _mm256_set1_ps((float)u_intN_max(bits));

   switch (number) {
   case SIM_UNORM:
      return (u32x8)(_mm256_cvtepi32_ps(AS_INT(values)) /
                     (float)(int32_t)u_uintN_max(bits));
   case SIM_SNORM:
      return (u32x8)(_mm256_max_ps(_mm256_cvtepi32_ps(extended), -snorm_one) /
                     snorm_one);
   case SIM_SINT:
      return (u32x8)extended;
   case SIM_FLOAT:
      return (u32x8)_mm256_cvtph_ps(to_words(values));
   default:
      return values;
   }
}

/* The host's conversions would make a signalling NaN quiet. */
static ALWAYS_INLINE bool
is_half_nan(const struct sim_format *format, u32x8 floats)
{
   return format->number == SIM_FLOAT &&
          any((u32x8)_mm256_cmp_ps(AS_FLOAT(floats), AS_FLOAT(floats),
                                   _CMP_UNORD_Q));
}

static ALWAYS_INLINE bool
fetch(const struct image *image, unsigned axes, const u32x8 places[3],
      u32x8 lanes, u32x8 colors[4])
{
   const struct sim_format *format = image->surface->format;
   u32x8 offsets, dwords[4];

   if (!locate(image, axes, places, &lanes, &offsets))
      return false;
   gather_texels(image, offsets, dwords);

   colors[0] = colors[1] = colors[2] = splat(0);
   colors[3] = splat(sim_format_is_integer(format) ? 1 : fui(1));

   for (unsigned i = 0, at = 0; format->channels[i]; at += format->bits[i++]) {
      const unsigned bits = format->bits[i];
      u32x8 values = dwords[at / 32] & lanes;

      if (bits < 32) {
         values = decode(format->number, bits,
                         values >> at % 32 & BITFIELD_MASK(bits));
         if (is_half_nan(format, values))
            return false;
      }
      u_foreach_bit(c, sim_channel_mask(format->channels[i]))
         colors[c] = values;
   }
   return true;
}

/* Returns the lanes that are inside, as far as their level goes. */
static ALWAYS_INLINE u32x8
load_places(const struct sim_access *access, unsigned first, u32x8 lanes,
            u32x8 places[3])
{
#pragma GCC unroll 3
   for (unsigned i = 0; i < 3; i++) {
      places[i] = i < access->axes
                     ? load_vector(access->coordinates[i] + first) +
                          (uint32_t)access->offsets[i]
                     : splat(0);
   }
   return access->levels
             ? lanes & (u32x8)(load_vector(access->levels + first) == 0)
             : lanes;
}

/* The two texels along each axis, and the weight of the second. */
struct spans {
   u32x8 ends[2][3], weights[3];
};

static ALWAYS_INLINE __m256
magnitude(__m256 x)
{
   return AS_FLOAT((u32x8)x & INT32_MAX);
}

static ALWAYS_INLINE u32x8
clamp_index(i32x8 index, uint32_t size)
{
   return (u32x8)_mm256_min_epi32(
      _mm256_max_epi32(AS_INT(index), _mm256_setzero_si256()),
      AS_INT(splat(size - 1)));
}

static ALWAYS_INLINE bool
find_span(const struct sim_send *send, const struct sim_sampler *sampler,
          unsigned axis, __m256 given, u32x8 lanes, struct spans *spans)
{
   const uint32_t size = send->surface->extent[axis];
   const __m256 coordinate =
      AS_FLOAT((u32x8)(given * (sampler->unnormalized ? 1 : (float)size)) &
               (u32x8)(magnitude(given) >= sim_tiny_coordinate(send)));
   const __m256 scaled = coordinate * ONE, whole = _mm256_floor_ps(scaled);
   u32x8 fixed = (u32x8)_mm256_cvttps_epi32(whole);
   u32x8 rare = (u32x8)(magnitude(coordinate) > LARGEST_COORDINATE);

   /* A comparison that holds gives -1. */
   if (sampler->rounds[axis])
      fixed -= (u32x8)(scaled >= whole + 0.5f) & (u32x8)(scaled != whole);
   if (sampler->linear)
      fixed -= ONE / 2;

   const i32x8 first = (i32x8)fixed >> SIM_FRACTION_BITS;
   const u32x8 weight = sampler->linear ? fixed % ONE & lanes : splat(0);
   const i32x8 second = first - (i32x8)(weight != 0);

   spans->weights[axis] = weight;
   spans->ends[0][axis] = clamp_index(first, size);
   spans->ends[1][axis] = clamp_index(second, size);
   if (sampler->modes[axis] != SIM_ADDRESS_EDGE)
      rare |= (u32x8)((u32x8)first >= size) | (u32x8)((u32x8)second >= size);
   return !any(rare & lanes);
}

/* The sums are of each channel's first and last four lanes. */
static ALWAYS_INLINE void
accumulate(u32x8 weights, u32x8 colors, __m256d sums[2])
{
   const double unit = 1.0 / (ONE * ONE * ONE);

   /* A texel that has no weight may be infinite. */
   colors &= (u32x8)(weights != 0);
   sums[0] += _mm256_cvtepi32_pd(low_half(weights)) * unit *
              _mm256_cvtps_pd((__m128)low_half(colors));
   sums[1] += _mm256_cvtepi32_pd(high_half(weights)) * unit *
              _mm256_cvtps_pd((__m128)high_half(colors));
}

/* The colours come in as those of the first corner. */
static bool
blend(const struct image *image, unsigned axes, const struct spans *spans,
      u32x8 blended, u32x8 colors[4])
{
   __m256d sums[4][2] = {0};

   for (unsigned corner = 0; corner < 1u << axes; corner++) {
      u32x8 places[3], texels[4], weights = blended & 1;

      for (unsigned i = 0; i < 3; i++) {
         places[i] = spans->ends[corner >> i & 1][i];
         weights *=
            corner >> i & 1 ? spans->weights[i] : ONE - spans->weights[i];
      }
      if (!any(weights))
         continue;

      if (corner && !fetch(image, axes, places, (u32x8)(weights != 0), texels))
         return false;
      for (unsigned i = 0; i < 4; i++)
         accumulate(weights, corner ? texels[i] : colors[i], sums[i]);
   }

   for (unsigned i = 0; i < 4; i++) {
      const __m256 sum = _mm256_set_m128(_mm256_cvtpd_ps(sums[i][1]),
                                         _mm256_cvtpd_ps(sums[i][0]));

      colors[i] = choose(blended, (u32x8)sum, colors[i]);
   }
   return true;
}

static ALWAYS_INLINE bool
filter(const struct sim_send *send, const struct image *image,
       const struct sim_access *access, unsigned first, u32x8 lanes,
       u32x8 colors[4])
{
   const struct sim_surface *surface = send->surface;
   const unsigned dimensions = surface->type - SIM_SURFACE_1D + 1;
   struct spans spans;

#pragma GCC unroll 3
   for (unsigned i = 0; i < 3; i++) {
      const __m256 given =
         AS_FLOAT(load_vector(access->coordinates[i] + first));

      spans.ends[0][i] = spans.ends[1][i] = spans.weights[i] = splat(0);
      if (i < dimensions) {
         if (!find_span(send, access->sampler, i, given, lanes, &spans))
            return false;
      } else if (i < access->axes) {
         const __m256 last = _mm256_set1_ps((float)surface->extent[i] - 1);

         spans.ends[0][i] = (u32x8)_mm256_cvtps_epi32(
            _mm256_min_ps(_mm256_max_ps(given, _mm256_setzero_ps()), last));
      }
   }

   const u32x8 blended =
      (u32x8)((spans.weights[0] | spans.weights[1] | spans.weights[2]) != 0);

   return fetch(image, access->axes, spans.ends[0], lanes, colors) &&
          (!any(blended) ||
           blend(image, access->axes, &spans, blended, colors));
}

static ALWAYS_INLINE u32x8
select_channel(const struct sim_format *format, unsigned select,
               const u32x8 colors[4])
{
   if (select >= SIM_SELECT_RED)
      return colors[select - SIM_SELECT_RED];
   if (select == SIM_SELECT_ONE)
      return splat(sim_format_is_integer(format) ? 1 : fui(1));
   return splat(0);
}

bool
sim_quick_read(const struct sim_send *send, uint32_t all_lanes,
               const struct sim_access *access)
{
   struct image image;

   if (!open_image(send->surface, &image))
      return false;

   for (unsigned first = 0; all_lanes >> first; first += 8) {
      const u32x8 lanes = spread(all_lanes >> first, 4);
      u32x8 places[3], colors[4];

      if (access->sampler) {
         if (!filter(send, &image, access, first, lanes, colors))
            return false;
      } else {
         const u32x8 inside = load_places(access, first, lanes, places);

         if (!fetch(&image, access->axes, places, inside, colors))
            return false;
      }

      for (unsigned i = 0; i < 4; i++) {
         if (!access->replies[i])
            continue;

         const u32x8 color = access->selects
                                ? select_channel(send->surface->format,
                                                 access->selects[i], colors)
                                : colors[i];

         merge_vector(access->replies[i] + first, color, all_lanes >> first, 4);
      }
   }
   return true;
}

static ALWAYS_INLINE u32x8
normalize(__m256 values, float lowest, double scale)
{
   const u32x8 clamped =
      (u32x8)_mm256_min_ps(_mm256_max_ps(values, _mm256_set1_ps(lowest)),
                           _mm256_set1_ps(1)) &
      (u32x8)_mm256_cmp_ps(values, values, _CMP_ORD_Q);

   return (u32x8)_mm256_set_m128i(
      _mm256_cvtpd_epi32(_mm256_cvtps_pd((__m128)high_half(clamped)) * scale),
      _mm256_cvtpd_epi32(_mm256_cvtps_pd((__m128)low_half(clamped)) * scale));
}

static ALWAYS_INLINE u32x8
encode(enum sim_number number, unsigned bits, u32x8 values)
{
   const uint32_t most = BITFIELD_MASK(bits), highest = most / 2;

   switch (number) {
   case SIM_UNORM:
      return normalize(AS_FLOAT(values), 0, most);
   case SIM_SNORM:
      return normalize(AS_FLOAT(values), -1, highest);
   case SIM_SINT:
      return (u32x8)_mm256_min_epi32(
         _mm256_max_epi32(AS_INT(values), AS_INT(splat(~highest))),
         AS_INT(splat(highest)));
   case SIM_FLOAT:
      return (u32x8)_mm256_cvtepu16_epi32(
         _mm256_cvtps_ph(AS_FLOAT(values), _MM_FROUND_TO_NEAREST_INT));
   default:
      return (u32x8)_mm256_min_epu32(AS_INT(values), AS_INT(splat(most)));
   }
}

/* Row i has lanes i and i + 4. */
static ALWAYS_INLINE void
scatter_texels(const struct image *image, u32x8 offsets, uint32_t lanes,
               const u32x8 rows[4], unsigned bytes)
{
#pragma GCC unroll 8
   for (size_t lane = 0; lane < 8; lane++) {
      if (lanes >> lane & 1) {
         memcpy(image->host + offsets[lane],
                (const uint8_t *)&rows[lane % 4] + lane / 4 * 16, bytes);
      }
   }
}

bool
sim_quick_write(const struct sim_send *send, uint32_t enabled,
                const struct sim_access *access)
{
   const struct sim_format *format = send->surface->format;
   u32x8 places[3], offsets, dwords[4] = {0};
   u32x8 inside = load_places(access, 0, spread(enabled, 4), places);
   struct image image;

   if (!open_image(send->surface, &image) ||
       send->surface->mapping->read_only ||
       !locate(&image, access->axes, places, &inside, &offsets))
      return false;

   for (unsigned i = 0, at = 0; format->channels[i]; at += format->bits[i++]) {
      const int mask = (int)sim_channel_mask(format->channels[i]);
      const unsigned bits = format->bits[i];

      if (!mask || !access->colors[ffs(mask) - 1])
         continue;

      u32x8 values = load_vector(access->colors[ffs(mask) - 1]) & inside;

      if (bits < 32) {
         if (is_half_nan(format, values))
            return false;
         values = encode(format->number, bits, values) & BITFIELD_MASK(bits);
      }
      dwords[at / 32] |= values << at % 32;
   }

   const uint32_t lanes = gather_bits(inside, 4);

   transpose(dwords);
   switch (image.texel_bytes) {
   case 1:
      scatter_texels(&image, offsets, lanes, dwords, 1);
      return true;
   case 2:
      scatter_texels(&image, offsets, lanes, dwords, 2);
      return true;
   case 4:
      scatter_texels(&image, offsets, lanes, dwords, 4);
      return true;
   case 8:
      scatter_texels(&image, offsets, lanes, dwords, 8);
      return true;
   case 16:
      scatter_texels(&image, offsets, lanes, dwords, 16);
      return true;
   default:
      return false;
   }
}
