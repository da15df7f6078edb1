/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The cases for the rules on memory, surfaces and samplers.
 */

#include <stdlib.h>

#include "images.h"
#include "rule_cases.h"
#include "util/u_math.h"

static void
dispatch_message(struct rig *rig, struct isa_message message)
{
   rig_kernel(rig, &message);
   dispatch(rig);
}

static void
follow_with(struct rig *rig, uint32_t flags, struct isa_message message)
{
   rig_pipe_control(rig, flags);
   rig_kernel(rig, &message);
   rig_loads(rig);
   rig_walker(rig);
}

CASE(cached_map_without_llc, UNSNOOPED_MAP, "byt chv bxt")
{
   struct drm_i915_gem_mmap map = {.handle = rig->data.handle, .size = 4096};
   struct drm_i915_gem_caching snoop = {rig->data.handle, !broken};

   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GEM_MMAP, &map), 0);
   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GEM_SET_CACHING, &snoop), 0);
}

/* Reads surface 1, and writes surface 0. */
static const struct isa_message block_read = {
   .op = ISA_MSG_BLOCK_READ,
   .bti = 1,
   .count = 2,
   .header = true,
   .mlen = 1,
   .rlen = 1,
};

static void
cached_surface(struct rig *rig, unsigned index, uint64_t address, uint64_t size)
{
   rig_raw_surface(rig, index, address, size);
   rig_surface(rig, index)[1] = (rig->verx10 == 80 ? 0x78 : 2 << 1) << 24;
}

CASE(host_memory_in_part_of_line, PARTIAL_LINE, "bdw skl icl")
{
   struct rig_buffer host = rig_userptr(rig, aligned_alloc(4096, 4096), 4096);

   cached_surface(rig, 0, host.address, broken ? 132 : 128);
   rig_raw_surface(rig, 1, rig->data.address, 64);
   dispatch_message(rig, block_read);
}

CASE(host_memory_at_two_addresses, ALIASED_LINE, "skl")
{
   void *page = aligned_alloc(4096, 4096);

   cached_surface(rig, 0, rig_userptr(rig, page, 4096).address, 128);
   cached_surface(
      rig, 1, rig_userptr(rig, page, 4096).address + (broken ? 64 : 128), 64);
   dispatch_message(rig, block_read);
}

CASE(raw_buffer_over_1_gib, BUFFER_SIZE, "ivb bdw")
{
   rig_raw_surface(rig, 1, rig->data.address, (1u << 30) + 4 * broken);
   dispatch_message(rig, block_read);
}

CASE(typed_buffer_too_long, SURFACE_STATE, "ivb skl")
{
   rig_raw_surface(rig, 1, rig->data.address, (1u << 27) + broken);
   rig_surface(rig, 1)[0] = 4u << 29 | ISL_FORMAT_R8_UINT << 18;
   dispatch_message(rig, image_sample(ISA_SAMPLER_LD));
}

CASE(tiles_off_their_page, SURFACE_STATE, "hsw skl")
{
   image_create(rig, ISL_SURF_DIM_2D, ISL_FORMAT_R32_UINT, ISL_TILING_Y0, 8, 8,
                1);
   rig_surface(rig, 1)[rig->verx10 >= 80 ? 8 : 1] += 64 * broken;
   dispatch_message(rig, image_sample(ISA_SAMPLER_LD));
}

CASE(image_past_its_buffer, STRAY_ACCESS, "hsw skl")
{
   image_create_2d(rig, ISL_FORMAT_R32_UINT, 2048, 1);
   rig_surface(rig, 1)[rig->verx10 >= 80 ? 8 : 1] += 4 * broken;
   rig->payload[0] = 2047;
   dispatch_message(rig, image_sample(ISA_SAMPLER_LD));
}

CASE(header_straight_from_r0, SURFACE_MESSAGE, "skl")
{
   struct isa_message message = image_sample(ISA_SAMPLER_SAMPLE);

   message.header = true;
   image_create_2d(rig, ISL_FORMAT_R8_UNORM, 4, 4);
   rig->payload[2] = broken ? 0x03000000 : 0;
   rig->payload[3] = RIG_SAMPLER;
   dispatch_message(rig, message);
}

CASE(block_read_of_image, SURFACE_MESSAGE, "ivb skl")
{
   rig_raw_surface(rig, 1, rig->data.address, 64);
   if (broken)
      image_create_2d(rig, ISL_FORMAT_R8_UNORM, 4, 4);
   dispatch_message(rig, block_read);
}

CASE(typed_read_of_unorm, TYPED_FORMAT, "ivb hsw bdw skl")
{
   image_create_2d(
      rig, broken ? ISL_FORMAT_R8G8B8A8_UNORM : ISL_FORMAT_R32_UINT, 4, 4);
   dispatch_message(rig, image_typed(rig, false));
}

CASE(sample_after_write, STALE_TEXTURE, "ivb skl")
{
   image_create_2d(rig, ISL_FORMAT_R32_UINT, 4, 4);
   dispatch_message(rig, image_sample(ISA_SAMPLER_LD));
   follow_with(rig, RIG_FLUSH, image_typed(rig, true));
   follow_with(rig, RIG_FLUSH | (broken ? 0 : SIM_PC_TEXTURE_INVALIDATE),
               image_sample(ISA_SAMPLER_LD));
}

CASE(sample_under_two_formats, REDESCRIBED_TEXTURE, "skl")
{
   struct isa_message second = image_sample(ISA_SAMPLER_LD);

   image_create_2d(rig, ISL_FORMAT_R32_UINT, 4, 4);
   memcpy(rig_surface(rig, 2), rig_surface(rig, 1), 64);
   rig_surface(rig, 2)[0] ^= (ISL_FORMAT_R32_UINT ^ ISL_FORMAT_R32_FLOAT) << 18;
   second.bti = 2;
   dispatch_message(rig, image_sample(ISA_SAMPLER_LD));
   follow_with(rig, RIG_FLUSH | (broken ? 0 : SIM_PC_TEXTURE_INVALIDATE),
               second);
}

CASE(linear_integers, SAMPLER_STATE, "ivb icl")
{
   image_create_2d(rig, ISL_FORMAT_R8_UINT, 4, 4);
   rig->sampler[0] = broken ? SAMPLER_LINEAR : 0;
   dispatch_message(rig, image_sample(ISA_SAMPLER_SAMPLE));
}

CASE(unnormalized_wrap, UNNORMALIZED, "ivb skl")
{
   image_create_2d(rig, ISL_FORMAT_R8_UNORM, 4, 4);
   rig->sampler[3] = SAMPLER_UNNORMALIZED | (broken ? 0 : SAMPLER_EDGE);
   dispatch_message(rig, image_sample(ISA_SAMPLER_SAMPLE));
}

CASE(unnormalized_1d, UNNORMALIZED, "ivb skl")
{
   image_create(rig, broken ? ISL_SURF_DIM_1D : ISL_SURF_DIM_2D,
                ISL_FORMAT_R8_UNORM, ISL_TILING_LINEAR, 4, 1, 1);
   rig->sampler[3] = SAMPLER_UNNORMALIZED | SAMPLER_EDGE;
   dispatch_message(rig, image_sample(ISA_SAMPLER_SAMPLE));
}

static void
sample_border(struct rig *rig, enum isl_format format)
{
   image_create_2d(rig, format, 4, 4);
   rig->sampler[3] = SAMPLER_BORDER;
   rig->payload[0] = fui(-1);
   dispatch_message(rig, image_sample(ISA_SAMPLER_SAMPLE));
}

CASE(border_of_integers, INTEGER_BORDER, "ivb hsw bdw skl")
{
   sample_border(rig, broken ? ISL_FORMAT_R8_UINT : ISL_FORMAT_R8_UNORM);
}

CASE(border_without_bound, BORDER_BOUND, "ivb hsw")
{
   rig->bases[7] = broken ? 1 : rig->bases[7];
   sample_border(rig, ISL_FORMAT_R8_UNORM);
}
