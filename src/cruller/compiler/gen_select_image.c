/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Selects the sampler's messages and typed writes. */

#include "gen_select.h"

void
gen_select_texture(struct gen_select *s, nir_tex_instr *tex)
{
   static const uint8_t ops[2][2] = {
      {ISA_SAMPLER_SAMPLE_L, ISA_SAMPLER_SAMPLE_LZ},
      {ISA_SAMPLER_LD, ISA_SAMPLER_LD_LZ},
   };
   const bool is_fetch = tex->op == nir_texop_txf;
   const bool implies_level = s->isa->verx10 >= 90;
   const nir_src coord =
      tex->src[nir_tex_instr_src_index(tex, nir_tex_src_coord)].src;
   struct gen_ref results[4];
   struct gen_request request = {
      .message.op = ISA_MSG_SAMPLE,
      .message.bti = tex->texture_index,
      .message.sampler = is_fetch ? 0 : tex->sampler_index,
      .message.sampler_op = ops[is_fetch][implies_level],
      .max_lanes = 16,

      /* From Gen9 a reply may stop short. */
      .num_results =
         implies_level ? util_last_bit(nir_def_components_read(&tex->def)) : 4,
   };

   if (!is_fetch && tex->sampler_index >= CRULLER_MAX_SAMPLERS)
      gen_fail(s->shader, "it uses more than %u samplers",
               CRULLER_MAX_SAMPLERS);

   /* The level comes first, or for a fetch after the first coordinate. */
   for (unsigned i = 0; i < tex->coord_components; i++) {
      if (!implies_level && i == is_fetch)
         request.addresses[request.num_addresses++] = gen_ud(0);

      request.addresses[request.num_addresses++] = gen_get_src(s, coord, i);
   }

   gen_send_request(s->b, &request, results);

   for (unsigned i = 0; i < MIN2(request.num_results, tex->def.num_components);
        i++)
      gen_set(s, &tex->def, i, results[i]);
}

bool
gen_select_image(struct gen_select *s, nir_intrinsic_instr *intrinsic)
{
   if (intrinsic->intrinsic != nir_intrinsic_image_store)
      return false;

   struct gen_request request = {
      .message.op = ISA_MSG_TYPED_WRITE,
      .message.bti = nir_src_as_uint(intrinsic->src[0]),
      .message.channels = BITFIELD_MASK(intrinsic->num_components),

      .max_lanes = 8,
      .reads = GEN_SPACE_GLOBAL,
      .writes = GEN_SPACE_GLOBAL,
      .num_addresses = nir_image_intrinsic_coord_components(intrinsic),
      .num_data = intrinsic->num_components,
   };

   for (unsigned i = 0; i < request.num_addresses; i++)
      request.addresses[i] = gen_get_src(s, intrinsic->src[1], i);

   if (s->isa->verx10 < 90)
      gen_add_header(s->b, &request);

   for (unsigned i = 0; i < request.num_data; i++)
      request.data[i] = gen_get_src(s, intrinsic->src[3], i);

   gen_send_request(s->b, &request, NULL);
   return true;
}
