/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The table of surface formats, and conversions by it.
 */

#include "format.h"

#include <math.h>
#include <string.h>

#include "util/half_float.h"
#include "util/rounding.h"
#include "util/u_math.h"

#define NEVER 255

/* clang-format off */
static const struct sim_format formats[] = {
   {"R32G32B32A32_FLOAT", 0x000, SIM_FLOAT, "RGBA", {32, 32, 32, 32}, 90, 70},
   {"R32G32B32A32_SINT", 0x001, SIM_SINT, "RGBA", {32, 32, 32, 32}, 90, 70},
   {"R32G32B32A32_UINT", 0x002, SIM_UINT, "RGBA", {32, 32, 32, 32}, 90, 70},
   {"R32G32B32_FLOAT", 0x040, SIM_FLOAT, "RGB", {32, 32, 32}, NEVER, NEVER},
   {"R32G32B32_SINT", 0x041, SIM_SINT, "RGB", {32, 32, 32}, NEVER, NEVER},
   {"R32G32B32_UINT", 0x042, SIM_UINT, "RGB", {32, 32, 32}, NEVER, NEVER},
   {"R16G16B16A16_UNORM", 0x080, SIM_UNORM, "RGBA", {16, 16, 16, 16}, 110, 70},
   {"R16G16B16A16_SNORM", 0x081, SIM_SNORM, "RGBA", {16, 16, 16, 16}, 110, 70},
   {"R16G16B16A16_SINT", 0x082, SIM_SINT, "RGBA", {16, 16, 16, 16}, 90, 70},
   {"R16G16B16A16_UINT", 0x083, SIM_UINT, "RGBA", {16, 16, 16, 16}, 75, 70},
   {"R16G16B16A16_FLOAT", 0x084, SIM_FLOAT, "RGBA", {16, 16, 16, 16}, 90, 70},
   {"R32G32_FLOAT", 0x085, SIM_FLOAT, "RG", {32, 32}, 90, 70},
   {"R32G32_SINT", 0x086, SIM_SINT, "RG", {32, 32}, 90, 70},
   {"R32G32_UINT", 0x087, SIM_UINT, "RG", {32, 32}, 90, 70},
   {"B8G8R8A8_UNORM", 0x0c0, SIM_UNORM, "BGRA", {8, 8, 8, 8}, NEVER, 70},
   {"B8G8R8A8_UNORM_SRGB", 0x0c1, SIM_SRGB, "BGRA", {8, 8, 8, 8}, NEVER, NEVER},
   {"R10G10B10A2_UNORM", 0x0c2, SIM_UNORM, "RGBA", {10, 10, 10, 2}, NEVER, 70},
   {"R10G10B10A2_UINT", 0x0c4, SIM_UINT, "RGBA", {10, 10, 10, 2}, NEVER, 70},
   {"R8G8B8A8_UNORM", 0x0c7, SIM_UNORM, "RGBA", {8, 8, 8, 8}, 110, 70},
   {"R8G8B8A8_UNORM_SRGB", 0x0c8, SIM_SRGB, "RGBA", {8, 8, 8, 8}, NEVER, NEVER},
   {"R8G8B8A8_SNORM", 0x0c9, SIM_SNORM, "RGBA", {8, 8, 8, 8}, 110, 70},
   {"R8G8B8A8_SINT", 0x0ca, SIM_SINT, "RGBA", {8, 8, 8, 8}, 90, 70},
   {"R8G8B8A8_UINT", 0x0cb, SIM_UINT, "RGBA", {8, 8, 8, 8}, 75, 70},
   {"R16G16_UNORM", 0x0cc, SIM_UNORM, "RG", {16, 16}, 110, 70},
   {"R16G16_SNORM", 0x0cd, SIM_SNORM, "RG", {16, 16}, 110, 70},
   {"R16G16_SINT", 0x0ce, SIM_SINT, "RG", {16, 16}, 90, 70},
   {"R16G16_UINT", 0x0cf, SIM_UINT, "RG", {16, 16}, 75, 70},
   {"R16G16_FLOAT", 0x0d0, SIM_FLOAT, "RG", {16, 16}, 90, 70},
   {"B10G10R10A2_UNORM", 0x0d1, SIM_UNORM, "BGRA", {10, 10, 10, 2}, NEVER, 70},
   {"R32_SINT", 0x0d6, SIM_SINT, "R", {32}, 70, 70},
   {"R32_UINT", 0x0d7, SIM_UINT, "R", {32}, 70, 70},
   {"R32_FLOAT", 0x0d8, SIM_FLOAT, "R", {32}, 70, 70},
   {"I32_FLOAT", 0x0e3, SIM_FLOAT, "I", {32}, NEVER, NEVER},
   {"L32_FLOAT", 0x0e4, SIM_FLOAT, "L", {32}, NEVER, NEVER},
   {"A32_FLOAT", 0x0e5, SIM_FLOAT, "A", {32}, NEVER, NEVER},
   {"B8G8R8X8_UNORM", 0x0e9, SIM_UNORM, "BGRX", {8, 8, 8, 8}, NEVER, NEVER},
   {"R8G8B8X8_UNORM", 0x0eb, SIM_UNORM, "RGBX", {8, 8, 8, 8}, NEVER, NEVER},
   {"B10G10R10X2_UNORM", 0x0ee, SIM_UNORM, "BGRX", {10, 10, 10, 2}, NEVER, NEVER},
   {"B5G6R5_UNORM", 0x100, SIM_UNORM, "BGR", {5, 6, 5}, NEVER, 70},
   {"B5G5R5A1_UNORM", 0x102, SIM_UNORM, "BGRA", {5, 5, 5, 1}, NEVER, 70},
   {"B4G4R4A4_UNORM", 0x104, SIM_UNORM, "BGRA", {4, 4, 4, 4}, NEVER, 70},
   {"R8G8_UNORM", 0x106, SIM_UNORM, "RG", {8, 8}, 110, 70},
   {"R8G8_SNORM", 0x107, SIM_SNORM, "RG", {8, 8}, 110, 70},
   {"R8G8_SINT", 0x108, SIM_SINT, "RG", {8, 8}, 90, 70},
   {"R8G8_UINT", 0x109, SIM_UINT, "RG", {8, 8}, 75, 70},
   {"R16_UNORM", 0x10a, SIM_UNORM, "R", {16}, 110, 70},
   {"R16_SNORM", 0x10b, SIM_SNORM, "R", {16}, 110, 70},
   {"R16_SINT", 0x10c, SIM_SINT, "R", {16}, 90, 70},
   {"R16_UINT", 0x10d, SIM_UINT, "R", {16}, 75, 70},
   {"R16_FLOAT", 0x10e, SIM_FLOAT, "R", {16}, 90, 70},
   {"I16_UNORM", 0x111, SIM_UNORM, "I", {16}, NEVER, NEVER},
   {"L16_UNORM", 0x112, SIM_UNORM, "L", {16}, NEVER, NEVER},
   {"A16_UNORM", 0x113, SIM_UNORM, "A", {16}, NEVER, NEVER},
   {"I16_FLOAT", 0x115, SIM_FLOAT, "I", {16}, NEVER, NEVER},
   {"L16_FLOAT", 0x116, SIM_FLOAT, "L", {16}, NEVER, NEVER},
   {"A16_FLOAT", 0x117, SIM_FLOAT, "A", {16}, NEVER, NEVER},
   {"B5G5R5X1_UNORM", 0x11a, SIM_UNORM, "BGRX", {5, 5, 5, 1}, NEVER, 70},
   {"R8_UNORM", 0x140, SIM_UNORM, "R", {8}, 110, 70},
   {"R8_SNORM", 0x141, SIM_SNORM, "R", {8}, 110, 70},
   {"R8_SINT", 0x142, SIM_SINT, "R", {8}, 90, 70},
   {"R8_UINT", 0x143, SIM_UINT, "R", {8}, 75, 70},
   {"A8_UNORM", 0x144, SIM_UNORM, "A", {8}, 110, 70},
   {"I8_UNORM", 0x145, SIM_UNORM, "I", {8}, NEVER, NEVER},
   {"L8_UNORM", 0x146, SIM_UNORM, "L", {8}, NEVER, NEVER},

   /* Its luma. The chroma is a second plane, which surface.c adds. */
   {"PLANAR_420_8", 0x1a5, SIM_UNORM, "G", {8}, NEVER, NEVER},
};
/* clang-format on */

const struct sim_format *
sim_format_find(unsigned code)
{
   for (unsigned i = 0; i < ARRAY_SIZE(formats); i++) {
      if (formats[i].code == code)
         return &formats[i];
   }
   return NULL;
}

static enum sim_number
channel_number(const struct sim_format *format, unsigned index)
{
   return format->number == SIM_SRGB && format->channels[index] == 'A'
             ? SIM_UNORM
             : format->number;
}

/* The choice is made outside these loops, so that they become vector code. */
#define EACH_LANE(expression)                                                  \
   for (unsigned lane = 0; lane < SIM_MAX_LANES; lane++) {                     \
      const uint32_t value = values[lane];                                     \
      values[lane] = (expression);                                             \
   }

static float
from_srgb(double c)
{
   return (float)(c <= 0.04045 ? c / 12.92 : pow((c + 0.055) / 1.055, 2.4));
}

static double
to_srgb(double c)
{
   return c <= 0.0031308 ? c * 12.92 : 1.055 * pow(c, 1 / 2.4) - 0.055;
}

static void
decode(enum sim_number number, unsigned bits, uint32_t values[SIM_MAX_LANES])
{
   const unsigned unused = 32 - bits;
   const float unorm_one = (float)u_uintN_max(bits);
   const float snorm_one = (float)u_intN_max(bits);

   if (number == SIM_SNORM || number == SIM_SINT)
      EACH_LANE((int32_t)(value << unused) >> unused)

   if (number == SIM_UNORM)
      EACH_LANE(fui((float)(int32_t)value / unorm_one))
   else if (number == SIM_SNORM)
      EACH_LANE(fui(MAX2((float)(int32_t)value, -snorm_one) / snorm_one))
   else if (number == SIM_SRGB)
      EACH_LANE(fui(from_srgb(value / 255.0)))
   else if (number == SIM_FLOAT && bits == 16)
      EACH_LANE(fui(_mesa_half_to_float_slow(value)))
}

static uint32_t
normalize(double value, double low, double scale)
{
   return isnan(value) ? 0 : _mesa_lroundeven(CLAMP(value, low, 1.0) * scale);
}

static void
encode(enum sim_number number, unsigned bits, uint32_t values[SIM_MAX_LANES])
{
   const uint32_t most = u_uintN_max(bits);
   const int32_t highest = (int32_t)(most / 2), lowest = -highest - 1;

   if (number == SIM_UNORM)
      EACH_LANE(normalize(uif(value), 0, most))
   else if (number == SIM_SNORM)
      EACH_LANE(normalize(uif(value), -1, highest))
   else if (number == SIM_SRGB)
      EACH_LANE(normalize(to_srgb(uif(value)), 0, most))
   else if (number == SIM_SINT)
      EACH_LANE(CLAMP((int32_t)value, lowest, highest))
   else if (number == SIM_UINT)
      EACH_LANE(MIN2(value, most))
   else if (bits == 16)
      EACH_LANE(_mesa_float_to_half_slow(uif(value)))
}

/* No channel crosses from one dword into the next. */
void
sim_format_unpack_lanes(const struct sim_format *format,
                        const union sim_lanes *restrict texels,
                        union sim_lanes *restrict colors)
{
   const uint32_t one = sim_format_is_integer(format) ? 1 : fui(1);

   for (unsigned lane = 0; lane < SIM_MAX_LANES; lane++)
      sim_lanes_set(colors, lane, (union sim_color){.u[3] = one});

   for (unsigned i = 0, at = 0; format->channels[i]; at += format->bits[i++]) {
      const uint32_t ones = BITFIELD_MASK(format->bits[i]);
      uint32_t values[SIM_MAX_LANES];

      for (unsigned lane = 0; lane < SIM_MAX_LANES; lane++)
         values[lane] = texels->u[at / 32][lane] >> at % 32 & ones;
      decode(channel_number(format, i), format->bits[i], values);

      u_foreach_bit(c, sim_channel_mask(format->channels[i]))
         memcpy(colors->u[c], values, sizeof(values));
   }
}

void
sim_format_pack_lanes(const struct sim_format *format,
                      const union sim_lanes *restrict colors,
                      union sim_lanes *restrict texels)
{
   *texels = (union sim_lanes){0};

   for (unsigned i = 0, at = 0; format->channels[i]; at += format->bits[i++]) {
      const uint32_t ones = BITFIELD_MASK(format->bits[i]);
      const int mask = (int)sim_channel_mask(format->channels[i]);
      uint32_t values[SIM_MAX_LANES];

      if (!mask)
         continue;

      memcpy(values, colors->u[ffs(mask) - 1], sizeof(values));
      encode(channel_number(format, i), format->bits[i], values);
      for (unsigned lane = 0; lane < SIM_MAX_LANES; lane++)
         texels->u[at / 32][lane] |= (values[lane] & ones) << at % 32;
   }
}

static union sim_color
first_lane(const union sim_lanes *lanes)
{
   return (union sim_color){
      .u = {lanes->u[0][0], lanes->u[1][0], lanes->u[2][0], lanes->u[3][0]},
   };
}

union sim_color
sim_format_unpack(const struct sim_format *format,
                  const uint8_t bytes[SIM_MAX_TEXEL_BYTES])
{
   union sim_lanes texels = {0}, colors;
   union sim_color texel;

   memcpy(&texel, bytes, sizeof(texel));
   sim_lanes_set(&texels, 0, texel);
   sim_format_unpack_lanes(format, &texels, &colors);
   return first_lane(&colors);
}

void
sim_format_pack(const struct sim_format *format, union sim_color color,
                uint8_t bytes[SIM_MAX_TEXEL_BYTES])
{
   union sim_lanes colors = {0}, texels;

   sim_lanes_set(&colors, 0, color);
   sim_format_pack_lanes(format, &colors, &texels);

   const union sim_color texel = first_lane(&texels);
   memcpy(bytes, &texel, sizeof(texel));
}
