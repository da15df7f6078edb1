/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The sampler, typed messages and media blocks. Layouts, tilings and formats
 * are held to Mesa's isl, and filters to the formulae of the OpenCL
 * specification.
 */

#include <math.h>
#include <stdlib.h>

#include "images.h"
#include "surface/format.h"
#include "util/u_math.h"

static uint64_t seed = 1;

static bool
run(struct rig *rig, struct isa_message message)
{
   rig_kernel(rig, &message);
   rig_setup(rig);
   rig_walker(rig);
   return CHECK(rig_submit(rig));
}

static void
forget_last_buffer(struct rig *rig)
{
   rig->num_objects--;
}

static void
check_format(const struct sim_format *format, enum isl_format code)
{
   const struct isl_format_layout *layout = isl_format_get_layout(code);

   CHECK_EQ(sim_format_bytes(format) * 8, layout->bpb);
   CHECK_EQ(sim_format_is_integer(format), isl_format_has_int_channel(code));

   for (unsigned round = 0; round < 200; round++) {
      const uint64_t random[2] = {test_random(&seed), test_random(&seed)};
      uint32_t texel[4], ours[4] = {0}, theirs[4] = {0};
      union isl_color_value expected;

      memcpy(texel, random, sizeof(texel));
      const union sim_color color = sim_format_unpack(format, (uint8_t *)texel);
      isl_color_value_unpack(&expected, code, texel);

      bool has_nan = false;
      for (unsigned i = 0; i < 4; i++) {
         has_nan |= !sim_format_is_integer(format) && isnan(color.f[i]);
         CHECK_MSG(has_nan || color.u[i] == expected.u32[i] ||
                      (!sim_format_is_integer(format) &&
                       fabsf(color.f[i] - expected.f32[i]) < 1e-6f),
                   "%s: channel %u is %#x, not %#x", format->name, i,
                   color.u[i], expected.u32[i]);
      }

      sim_format_pack(format, color, (uint8_t *)ours);
      isl_color_value_pack(&expected, code, theirs);
      CHECK_MSG(has_nan || !memcmp(ours, theirs, layout->bpb / 8),
                "%s packs to %#x, not %#x", format->name, ours[0], theirs[0]);
   }
}

static void
test_formats(void)
{
   static const int pci_ids[] = {0x0162, 0x0412, 0x1616, 0x1912, 0x8a52};

   for (unsigned code = 0; code < SIM_FORMAT_RAW; code++) {
      const struct sim_format *format = sim_format_find(code);

      /* isl does not know the channels of planes. */
      if (!format || code == SIM_FORMAT_PLANAR)
         continue;

      check_format(format, code);
      for (unsigned i = 0; i < ARRAY_SIZE(pci_ids); i++) {
         struct intel_device_info devinfo;

         intel_get_device_info_from_pci_id(pci_ids[i], &devinfo);
         CHECK_EQ(devinfo.verx10 >= format->typed_read,
                  isl_format_supports_typed_reads(&devinfo, code));
         CHECK_EQ(devinfo.verx10 >= format->typed_write,
                  isl_format_supports_typed_writes(&devinfo, code));
      }
   }
}

/* Of an image of 32-bit texels. */
static uint32_t
texel_at(const struct image *image, const uint32_t at[3])
{
   const struct isl_surf *surf = &image->surf;
   const bool volume = surf->dim == ISL_SURF_DIM_3D;
   const bool line = surf->dim == ISL_SURF_DIM_1D;
   uint32_t x, y, z, layer, texel;

   isl_surf_get_image_offset_el(surf, 0, volume ? 0 : at[line ? 1 : 2],
                                volume ? at[2] : 0, &x, &y, &z, &layer);
   x += at[0];
   y += line ? 0 : at[1];
   if (surf->tiling == ISL_TILING_LINEAR)
      return image->buffer.map[y * surf->row_pitch_B / 4 + x];

   isl_memcpy_tiled_to_linear(4 * x, 4 * x + 4, y, y + 1, (char *)&texel,
                              (const char *)image->buffer.map, 4,
                              surf->row_pitch_B, image->swizzled, surf->tiling,
                              ISL_MEMCPY);
   return texel;
}

static void
check_layout(struct rig *rig, enum isl_surf_dim dim, enum isl_tiling tiling,
             const uint32_t extent[3])
{
   const bool line = dim == ISL_SURF_DIM_1D;
   const struct image image =
      image_create(rig, dim, ISL_FORMAT_R32_UINT, tiling, extent[0],
                   line ? 1 : extent[1], extent[line ? 1 : 2]);
   const unsigned load_registers[3] = {0, rig->verx10 >= 90 ? 1 : 2, 3};
   uint32_t at[8][3];

   memset(rig->payload, 0, RIG_PAYLOAD_REGISTERS * 32ull);
   const struct isa_message write = image_typed(rig, true);
   for (unsigned lane = 0; lane < 8; lane++) {
      for (unsigned i = 0; i < 3; i++) {
         at[lane][i] = lane ? test_random(&seed) % extent[i] : extent[i] - 1;
         rig->payload[8 * (write.header + i) + lane] = at[lane][i];
      }
      rig->payload[8 * (write.header + 3) + lane] =
         1 + at[lane][0] + (at[lane][1] << 10) + (at[lane][2] << 20);
   }
   run(rig, write);

   memset(rig->payload, 0, RIG_PAYLOAD_REGISTERS * 32ull);
   for (unsigned lane = 0; lane < 8; lane++) {
      for (unsigned i = 0; i < 3; i++)
         rig->payload[8 * load_registers[i] + lane] = at[lane][i];
   }
   rig->payload[7] = extent[0];
   run(rig, image_sample(ISA_SAMPLER_LD));

   for (unsigned lane = 0; lane < 8; lane++) {
      const uint32_t value =
         1 + at[lane][0] + (at[lane][1] << 10) + (at[lane][2] << 20);

      CHECK_EQ(texel_at(&image, at[lane]), value);
      CHECK_EQ(rig->data.map[lane], lane < 7 ? value : 0);
      CHECK_EQ(rig->data.map[24 + lane], 1);
   }
   forget_last_buffer(rig);
}

static void
test_layouts(struct rig *rig)
{
   static const enum isl_tiling tilings[] = {
      ISL_TILING_LINEAR,
      ISL_TILING_X,
      ISL_TILING_Y0,
   };

   check_layout(rig, ISL_SURF_DIM_1D, ISL_TILING_LINEAR,
                (uint32_t[]){70, 1, 1});
   check_layout(rig, ISL_SURF_DIM_1D, ISL_TILING_LINEAR,
                (uint32_t[]){70, 5, 1});
   for (unsigned i = 0; i < ARRAY_SIZE(tilings); i++) {
      check_layout(rig, ISL_SURF_DIM_2D, tilings[i], (uint32_t[]){301, 71, 1});
      check_layout(rig, ISL_SURF_DIM_2D, tilings[i], (uint32_t[]){150, 9, 7});
      check_layout(rig, ISL_SURF_DIM_3D, tilings[i], (uint32_t[]){150, 9, 7});
   }
}

#define WIDTH  8
#define HEIGHT 4
#define BORDER (-3.0f)

/* OpenCL's section "Image Addressing and Filtering", along one axis. */
static void
spec_axis(uint32_t mode, bool linear, float s, int size, int index[2],
          float *weight)
{
   if (mode == SAMPLER_WRAP)
      s -= floorf(s);
   else if (mode == SAMPLER_MIRROR)
      s = fabsf(s - 2 * rintf(0.5f * s));

   const float u = s * (float)size - (linear ? 0.5f : 0);
   *weight = linear ? u - floorf(u) : 0;
   for (int i = 0; i < 2; i++) {
      index[i] = (int)floorf(u) + i;
      if (mode == SAMPLER_WRAP)
         index[i] = (index[i] + size) % size;
      else if (mode != SAMPLER_BORDER)
         index[i] = CLAMP(index[i], 0, size - 1);
   }
}

static float
spec_sample(uint32_t mode, bool linear, float s, float t)
{
   int x[2], y[2];
   float a, b, sum = 0;

   spec_axis(mode, linear, s, WIDTH, x, &a);
   spec_axis(mode, linear, t, HEIGHT, y, &b);
   for (unsigned i = 0; i < 4; i++) {
      const int column = x[i & 1], row = y[i >> 1];
      const bool inside =
         column >= 0 && column < WIDTH && row >= 0 && row < HEIGHT;

      sum += (i & 1 ? a : 1 - a) * (i >> 1 ? b : 1 - b) *
             (inside ? (float)(column * column + 100 * row) : BORDER);
   }
   return sum;
}

static struct image
ramp_image(struct rig *rig)
{
   const struct image image =
      image_create_2d(rig, ISL_FORMAT_R32_FLOAT, WIDTH, HEIGHT);

   for (unsigned y = 0; y < HEIGHT; y++) {
      for (unsigned x = 0; x < WIDTH; x++) {
         image.buffer.map[y * image.surf.row_pitch_B / 4 + x] =
            fui((float)(x * x + 100 * y));
      }
   }
   rig->state.map[RIG_BORDER / 4] = fui(BORDER);
   return image;
}

static void
test_filters(struct rig *rig)
{
   static const uint32_t modes[] = {
      SAMPLER_WRAP,
      SAMPLER_MIRROR,
      SAMPLER_EDGE,
      SAMPLER_BORDER,
   };
   struct isa_message message = image_sample(ISA_SAMPLER_SAMPLE);

   message.simd = 16;
   message.mlen = 4;
   message.rlen = 8;
   ramp_image(rig);

   for (unsigned round = 0; round < 64; round++) {
      const uint32_t mode = modes[round % 4];
      const bool linear = round & 4;

      /* Odd multiples of 1/256, which are exact and never on a texel's edge. */
      for (unsigned i = 0; i < 32; i++)
         rig->payload[i] =
            fui((float)(test_random(&seed) % 1024 | 1) / 256 - 2);
      rig->sampler[0] = linear ? SAMPLER_LINEAR : 0;
      rig->sampler[3] = mode;
      run(rig, message);

      for (unsigned lane = 0; lane < 16; lane++) {
         CHECK_EQ(rig->data.map[lane],
                  fui(spec_sample(mode, linear, uif(rig->payload[lane]),
                                  uif(rig->payload[16 + lane]))));
      }
   }
}

static void
test_errata(struct rig *rig)
{
   const bool broadwell = rig->devinfo.platform == INTEL_PLATFORM_BDW;

   /* isl would select a constant one for alpha. */
   ramp_image(rig);
   rig_surface(rig, 1)[7] |=
      rig->verx10 >= 75 ? ISL_CHANNEL_SELECT_ALPHA << 16 : 0;
   rig->sampler[3] = SAMPLER_BORDER | SAMPLER_UNNORMALIZED;
   rig->payload[0] = fui(-0x1p-21f);
   rig->payload[1] = fui(-0x1p-9f);
   run(rig, image_sample(ISA_SAMPLER_SAMPLE));
   CHECK_EQ(rig->data.map[0], fui(rig->verx10 <= 90 ? 0 : BORDER));
   CHECK_EQ(rig->data.map[1], fui(BORDER));
   CHECK_EQ(rig->data.map[24 + 1], fui(broadwell ? 0 : 1));

   /* A weight has eight bits. */
   rig->sampler[0] = SAMPLER_LINEAR;
   rig->payload[0] = fui(0.5f + 1.75f / 256);
   rig->payload[8] = fui(0.5f);
   run(rig, image_sample(ISA_SAMPLER_SAMPLE));
   CHECK_EQ(rig->data.map[0], fui(1.0f / 256));
}

static void
test_haswell_integer_border(struct rig *rig)
{
   uint32_t *border = &rig->state.map[RIG_BORDER / 4];

   image_create_2d(rig, ISL_FORMAT_R16G16B16A16_UINT, 4, 4);
   border[16] = 1 | 2 << 16;
   border[18] = 3 | 4 << 16;
   rig->sampler[3] = SAMPLER_BORDER;
   rig->payload[0] = fui(-1);
   run(rig, image_sample(ISA_SAMPLER_SAMPLE));
   for (size_t i = 0; i < 4; i++)
      CHECK_EQ(rig->data.map[8 * i], i + 1);
}

/* A pitch of one byte lets a load start anywhere in a buffer. */
static void
test_simd4x2_load(struct rig *rig)
{
   const struct rig_buffer buffer = rig_buffer(rig, 4096);
   struct isa_message message = image_sample(ISA_SAMPLER_LD);

   for (unsigned i = 0; i < 64; i++)
      buffer.map[i] = 100 + i;
   rig_raw_surface(rig, 1, buffer.address, 256);
   rig_surface(rig, 1)[0] = 4u << 29 | ISL_FORMAT_R32G32B32A32_UINT << 18;
   rig_surface(rig, 1)[7] = rig->verx10 >= 75 ? 04567 << 16 : 0;
   rig->payload[0] = 20;
   rig->payload[4] = 256;

   message.simd = 2;
   message.mlen = message.rlen = 1;
   run(rig, message);
   for (unsigned i = 0; i < 8; i++)
      CHECK_EQ(rig->data.map[i], i < 4 ? 105 + i : 0);
}

static void
test_pixel_mask(struct rig *rig)
{
   const struct image image = image_create_2d(rig, ISL_FORMAT_R32_UINT, 8, 1);
   struct isa_message write = image_typed(rig, true);

   for (unsigned lane = 0; lane < 8; lane++) {
      rig->payload[8 + lane] = lane;
      rig->payload[32 + lane] = 7;
   }
   rig->payload[7] = 0x21c0;
   write.high = true;
   run(rig, write);
   for (unsigned lane = 0; lane < 8; lane++)
      CHECK_EQ(image.buffer.map[lane], 0x21 >> lane & 1 ? 7 : 0);
}

static void
test_media_blocks(struct rig *rig)
{
   const struct image image = image_create(
      rig, ISL_SURF_DIM_2D, ISL_FORMAT_R32_UINT, ISL_TILING_Y0, 6, 40, 1);
   struct isa_message message = {
      .op = ISA_MSG_MEDIA_WRITE,
      .bti = 1,
      .header = true,
      .mlen = 3,
   };

   /* Three texels by four, of which the last column falls outside. */
   rig->payload[0] = 16;
   rig->payload[1] = 30;
   rig->payload[2] = 11 | 3 << 16;
   for (unsigned i = 0; i < 16; i++)
      rig->payload[8 + i] = 100 + i;
   run(rig, message);

   message.op = ISA_MSG_MEDIA_READ;
   message.mlen = 1;
   message.rlen = 2;
   run(rig, message);
   for (unsigned y = 0; y < 4; y++) {
      for (unsigned x = 0; x < 3; x++) {
         CHECK_EQ(texel_at(&image, (uint32_t[]){4 + x, 30 + y, 0}),
                  x < 2 ? 100 + 4 * y + x : 0);
         CHECK_EQ(rig->data.map[4 * y + x], 100 + 4 * y + MIN2(x, 1));
      }
   }
}

int
main(void)
{
   unsetenv("CRULLER_SIM_RULES");
   rig_run_each("Haswell's border", "hsw", test_haswell_integer_border);

   setenv("CRULLER_SIM_RULES", "strict", true);
   test_formats();
   rig_run_each("layouts", RIG_EACH_GEN, test_layouts);
   rig_run_each("filters", RIG_EACH_GEN, test_filters);
   rig_run_each("errata", RIG_EACH_GEN, test_errata);
   rig_run_each("SIMD4x2", "ivb hsw bdw", test_simd4x2_load);
   rig_run_each("pixel mask", "ivb hsw bdw skl", test_pixel_mask);
   rig_run_each("media blocks", RIG_EACH_GEN, test_media_blocks);
   return test_result();
}
