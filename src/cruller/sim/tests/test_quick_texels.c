/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Random sampler and typed messages, on random surfaces, give the same replies
 * and memory with surface/quick.c as without it.
 *
 * Usage: test_quick_texels [CASES]
 */

#include <math.h>
#include <stdlib.h>

#include "cruller/util/cruller_test.h"
#include "surface/internal.h"
#include "util/u_cpu_detect.h"

#define ADDRESS 0x100000
#define PITCH   512
#define ROWS    64
#define SKIP    77

static uint64_t seed = 1;

struct outcome {
   bool served;
   uint32_t reply[4 * SIM_MAX_LANES];
   uint32_t memory[PITCH * ROWS / 4];
};

static unsigned
below(unsigned limit)
{
   return test_random(&seed) % limit;
}

static uint32_t
random_color(void)
{
   return below(4)   ? fui(((float)below(3000) - 1000) / 1020)
          : below(2) ? below(600) - 300
                     : test_random(&seed);
}

static void
make_surface(struct sim_surface *surface, const struct eu_mapping *mapping)
{
   *surface = (struct sim_surface){
      .type = below(3),
      .address = ADDRESS,
      .size = (uint64_t)PITCH * ROWS,
      .extent = {1 + below(20), 1, 1},
      .tiling = below(SIM_TILING_Y_SWIZZLED + 1),
      .pitch = PITCH,
      .row_steps = {0, 1, 12},
      .first_row = below(4),
      .mapping = mapping,
   };

   while (!surface->format || surface->format->code == SIM_FORMAT_PLANAR)
      surface->format = sim_format_find(below(SIM_FORMAT_RAW));

   surface->array = surface->type != SIM_SURFACE_3D && below(2);
   surface->byte_steps[0] = sim_format_bytes(surface->format);
   for (unsigned i = 1; i <= surface->type + surface->array; i++)
      surface->extent[i] = 1 + below(i == 1 ? 12 : 5);
   for (unsigned i = 0; i < 4; i++)
      surface->selects[i] = below(4) ? SIM_SELECT_RED + i : below(8);
}

static struct sim_sampler
random_sampler(const struct sim_surface *surface)
{
   struct sim_sampler sampler = {
      .linear = !sim_format_is_integer(surface->format) && below(2),
      .unnormalized = surface->type != SIM_SURFACE_1D && below(2),
   };

   for (unsigned i = 0; i < 3; i++) {
      sampler.modes[i] = below(4) ? SIM_ADDRESS_EDGE : below(3);
      sampler.rounds[i] = below(2);
   }
   return sampler;
}

/* Many fall on, or just beside, a step of the fixed point. */
static uint32_t
random_coordinate(uint32_t size, const struct sim_sampler *sampler)
{
   static const float rare[] = {-0x1p-21f, -0x1p-19f, NAN,
                                INFINITY,  -1e9f,     40000.25f};

   if (!sampler)
      return below(size + 2) - 1;
   if (!below(100))
      return fui(rare[below(ARRAY_SIZE(rare))]);

   const unsigned steps = below(2) ? 512 : 2;
   const float place = (float)below((size + 1) * steps) / (float)steps - 0.5f;

   return fui(sampler->unnormalized ? place : place / (float)size) +
          (place != 0 ? below(3) - 1 : 0);
}

static struct isa_message
random_message(void)
{
   struct isa_message message = {.op = ISA_MSG_SAMPLE, .simd = 8};

   if (below(3)) {
      message.sampler_op = below(3) ? ISA_SAMPLER_SAMPLE : ISA_SAMPLER_LD_LZ;
      message.simd = 8 << below(2);
      message.mlen = 3 * message.simd / 8;
      message.rlen = 4 * message.simd / 8;
      return message;
   }

   const bool write = below(2);

   message.op = write ? ISA_MSG_TYPED_WRITE : ISA_MSG_TYPED_READ;
   message.channels = below(2) ? 0xf : 1 + below(15);
   message.mlen = 3 + (write ? util_bitcount(message.channels) : 0);
   message.rlen = write ? 0 : util_bitcount(message.channels);
   return message;
}

static bool
same_replies(const struct outcome *a, const struct outcome *b, bool blended)
{
   for (unsigned i = 0; i < ARRAY_SIZE(a->reply); i++) {
      if (a->reply[i] != b->reply[i] &&
          !(blended && isnan(uif(a->reply[i])) && isnan(uif(b->reply[i]))))
         return false;
   }
   return true;
}

static bool
run_case(unsigned number, const struct outcome *start)
{
   static struct outcome outcomes[2];
   static struct sim_bindings bindings = {.num_samplers = 1};
   struct eu_mapping mapping = {ADDRESS, sizeof(start->memory)};
   const struct eu_memory memory = {&mapping, 1};
   const struct isa_message message = random_message();
   const bool sampled = message.op == ISA_MSG_SAMPLE;
   const bool filtered = sampled && message.sampler_op == ISA_SAMPLER_SAMPLE;
   uint32_t payload[7 * SIM_MAX_LANES];
   struct sim_surface surface;
   struct eu_fault fault;

   make_surface(&surface, &mapping);

   struct sim_sampler sampler = random_sampler(&surface);
   struct eu_message raw = {
      .exec_size = message.simd,
      .mask = below(2) ? UINT16_MAX : below(UINT16_MAX) >> below(16),
      .payload = payload,
      .payload_length = message.mlen,
      .reply_length = message.rlen,
   };
   const struct sim_send send = {
      &bindings, below(2) ? 90 : 110, &raw, message, &surface, &fault,
   };

   bindings.memory = &memory;
   bindings.samplers[0] = &sampler;
   for (unsigned i = 0; i < ARRAY_SIZE(payload); i++) {
      const unsigned axis = i / message.simd;

      payload[i] = axis < 3 ? random_coordinate(surface.extent[axis],
                                                filtered ? &sampler : NULL)
                            : random_color();
   }

   for (unsigned quick = 0; quick < 2; quick++) {
      struct outcome *outcome = &outcomes[quick];

      *outcome = *start;
      mapping.host = (uint8_t *)outcome->memory;
      raw.reply = outcome->reply;
      raw.quick = quick;
      outcome->served = (sampled ? sim_serve_sampler : sim_serve_typed)(&send);
   }

   CHECK_MSG(
      outcomes[0].served == outcomes[1].served &&
         same_replies(&outcomes[0], &outcomes[1], filtered && sampler.linear) &&
         memcmp(outcomes[0].memory, outcomes[1].memory,
                sizeof(start->memory)) == 0,
      "case %u: %s on %s", number, isa_message_name(message.op),
      surface.format->name);
   return outcomes[0].served;
}

int
main(int argc, char **argv)
{
   const struct util_cpu_caps_t *cpu = util_get_cpu_caps();
   const unsigned cases = argc > 1 ? strtoul(argv[1], NULL, 10) : 30000;
   static struct outcome start;
   unsigned served = 0;

   if (!cpu->has_avx2 || !cpu->has_fma || !cpu->has_f16c)
      return SKIP;

   for (unsigned i = 0; i < ARRAY_SIZE(start.memory); i++)
      start.memory[i] = random_color();
   for (unsigned i = 0; i < ARRAY_SIZE(start.reply); i++)
      start.reply[i] = i;

   for (unsigned i = 0; i < cases && test_failures < 20; i++)
      served += run_case(i, &start);

   /* The rest are typed messages on formats that have none. */
   CHECK_MSG(served > cases * 0.8, "only %u messages were served", served);
   return test_result();
}
