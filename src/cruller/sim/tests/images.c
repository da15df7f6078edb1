/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#include "images.h"

struct image
image_create(struct rig *rig, enum isl_surf_dim dim, enum isl_format format,
             enum isl_tiling tiling, unsigned width, unsigned height,
             unsigned depth)
{
   const bool volume = dim == ISL_SURF_DIM_3D;
   const struct isl_view view = {
      .usage = ISL_SURF_USAGE_TEXTURE_BIT,
      .format = format,
      .levels = 1,
      .array_len = volume ? 1 : depth,
      .swizzle = ISL_SWIZZLE_IDENTITY,
   };
   struct isl_device isl;
   struct image image;

   isl_device_init(&isl, &rig->devinfo);
   const bool laid_out = isl_surf_init(
      &isl, &image.surf, .dim = dim, .format = format, .width = width,
      .height = height, .depth = volume ? depth : 1, .levels = 1,
      .array_len = view.array_len, .samples = 1, .usage = view.usage,
      .tiling_flags = 1 << tiling);
   CHECK(laid_out);
   image.swizzled = isl.has_bit6_swizzling;
   image.buffer = rig_buffer(rig, image.surf.size_B);
   isl_surf_fill_state(&isl, rig_surface(rig, 1), .surf = &image.surf,
                       .view = &view, .address = image.buffer.address,
                       .mocs = isl_mocs(&isl, view.usage, false));
   return image;
}

struct isa_message
image_sample(enum isa_sampler_op op)
{
   return (struct isa_message){
      .op = ISA_MSG_SAMPLE,
      .sampler_op = op,
      .simd = 8,
      .bti = 1,
      .mlen = op == ISA_SAMPLER_LD ? 4 : 3,
      .rlen = 4,
   };
}

struct isa_message
image_typed(struct rig *rig, bool write)
{
   const bool header = rig->verx10 < 110;

   if (header)
      rig->payload[7] = 0xffff;
   return (struct isa_message){
      .op = write ? ISA_MSG_TYPED_WRITE : ISA_MSG_TYPED_READ,
      .bti = 1,
      .channels = 0xf,
      .header = header,
      .mlen = header + (write ? 7 : 3),
      .rlen = write ? 0 : 4,
   };
}
