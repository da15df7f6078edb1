/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Surface formats: a texel's bytes to and from four channels of 32 bits.
 */

#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SIM_FORMAT_RG8      0x106
#define SIM_FORMAT_PLANAR   0x1a5
#define SIM_FORMAT_RAW      0x1ff
#define SIM_MAX_TEXEL_BYTES 16
#define SIM_MAX_LANES       16

enum sim_number {
   SIM_UNORM,
   SIM_SNORM,
   SIM_SRGB,
   SIM_FLOAT,
   SIM_UINT,
   SIM_SINT,
};

struct sim_format {
   const char *name;
   uint16_t code;
   enum sim_number number;

   /* From the lowest bits up: R, G, B, A, luminance, intensity or unused. */
   char channels[5];
   uint8_t bits[4];

   /* The first verx10 whose data port can read it and write it, or 255. */
   uint8_t typed_read, typed_write;
};

/* Floats, unless the format is an integer one. */
union sim_color {
   float f[4];
   uint32_t u[4];
   int32_t i[4];
};

/* Four dwords for each lane of a message: channels, or a texel's bytes. */
union sim_lanes {
   float f[4][SIM_MAX_LANES];
   uint32_t u[4][SIM_MAX_LANES];
};

static inline void
sim_lanes_set(union sim_lanes *lanes, unsigned lane, union sim_color color)
{
   for (unsigned i = 0; i < 4; i++)
      lanes->u[i][lane] = color.u[i];
}

/* NULL if it is unknown or not simulated. */
const struct sim_format *sim_format_find(unsigned code);

static inline unsigned
sim_format_bytes(const struct sim_format *format)
{
   const uint8_t *bits = format->bits;
   return (bits[0] + bits[1] + bits[2] + bits[3]) / 8;
}

static inline bool
sim_format_is_integer(const struct sim_format *format)
{
   return format->number == SIM_UINT || format->number == SIM_SINT;
}

/* Which of red, green, blue and alpha a stored channel stands for. */
static inline unsigned
sim_channel_mask(char channel)
{
   switch (channel) {
   case 'R':
      return 0x1;
   case 'G':
      return 0x2;
   case 'B':
      return 0x4;
   case 'A':
      return 0x8;
   case 'L':
      return 0x7;
   case 'I':
      return 0xf;
   default:
      return 0;
   }
}

/* A missing channel reads as zero, or as one if it is alpha. */
void sim_format_unpack_lanes(const struct sim_format *format,
                             const union sim_lanes *restrict texels,
                             union sim_lanes *restrict colors);

/* Clamps to the format's range, and rounds to nearest even. */
void sim_format_pack_lanes(const struct sim_format *format,
                           const union sim_lanes *restrict colors,
                           union sim_lanes *restrict texels);

/* The same for one texel. */
union sim_color sim_format_unpack(const struct sim_format *format,
                                  const uint8_t bytes[SIM_MAX_TEXEL_BYTES]);
void sim_format_pack(const struct sim_format *format, union sim_color color,
                     uint8_t bytes[SIM_MAX_TEXEL_BYTES]);
