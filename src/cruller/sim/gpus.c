/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The table of GPUs, from the "Configurations" volumes of Intel's PRMs and
 * from i915_pci.c, and the fusing that a user may lay over it.
 */

#include "gpus.h"

#include <stdlib.h>
#include <string.h>

#include "util/bitscan.h"
#include "util/macros.h"

/* clang-format off */
#define GT2_EUS {{0xff, 0xff, 0xff}}
#define ATOM_EUS {{0x3f, 0x3f, 0x3f}}
#define ICL_EUS {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff}}
#define EHL_EUS {{0xff, 0xff, 0xff, 0xff}}

static const struct sim_gpu gpus[] = {
   {"ivb", SIM_IVB, {70, false}, 0x0162, 9, 2, 8, 8, {{0xff, 0xff}},
    0, 2016, 31, true, false, 12500000, 1150},
   {"byt", SIM_BYT, {70, true}, 0x0f31, 14, 1, 4, 8, {{0xf}},
    0, 992, 31, false, true, 12500000, 854},
   {"hsw", SIM_HSW, {75, false}, 0x0412, 6, 2, 10, 7, {{0x3ff, 0x3ff}},
    128, 2016, 31, true, false, 12500000, 1200},
   {"bdw", SIM_BDW, {80, false}, 0x1616, 9, 3, 8, 7, GT2_EUS,
    0, 2048, 48, true, true, 12500000, 950},
   {"chv", SIM_CHV, {80, true}, 0x22b0, 34, 2, 8, 7, {{0xff, 0xff}},
    56, 2048, 32, false, true, 12500000, 600},
   {"skl", SIM_SKL, {90, false}, 0x1912, 6, 4, 8, 7, GT2_EUS,
    56, 2048, 48, true, true, 12000000, 1150},
   {"bxt", SIM_BXT, {90, true}, 0x5a84, 11, 3, 6, 6, ATOM_EUS,
    36, 2048, 48, false, true, 19200000, 750},
   {"kbl", SIM_KBL, {90, false}, 0x5912, 4, 4, 8, 7, GT2_EUS,
    56, 2048, 48, true, true, 12000000, 1150},
   {"glk", SIM_GLK, {90, true}, 0x3184, 3, 3, 6, 6, ATOM_EUS,
    36, 2048, 48, false, true, 19200000, 800},
   {"cfl", SIM_CFL, {90, false}, 0x3e92, 0, 4, 8, 7, GT2_EUS,
    56, 2048, 48, true, true, 12000000, 1200},
   {"icl", SIM_ICL, {110, false}, 0x8a52, 7, 8, 8, 7, ICL_EUS,
    64, 2048, 48, true, false, 19200000, 1100},
   {"ehl", SIM_EHL, {110, true}, 0x4571, 1, 4, 8, 7, EHL_EUS,
    64, 2048, 36, true, false, 19200000, 850},
};
/* clang-format on */

static bool
parse_hex(const char **text, unsigned limit, uint16_t *value)
{
   char *end;
   unsigned long number = strtoul(*text, &end, 16);
   bool valid = end != *text && number <= limit;

   *value = number;
   *text = end;
   return valid;
}

static bool
parse_fuses(const char *text, struct sim_gpu *gpu)
{
   unsigned slice = 0, subslice = 0;

   memset(gpu->eu_masks, 0, sizeof(gpu->eu_masks));
   while (slice < SIM_MAX_SLICES && subslice < gpu->max_subslices &&
          parse_hex(&text, BITFIELD_MASK(gpu->max_eus),
                    &gpu->eu_masks[slice][subslice])) {
      switch (*text++) {
      case ',':
         subslice++;
         break;
      case '/':
         slice++;
         subslice = 0;
         break;
      case '\0':
         return sim_gpu_num_eus(gpu) > 0;
      default:
         return false;
      }
   }
   return false;
}

bool
sim_gpu_parse(const char *text, struct sim_gpu *gpu)
{
   for (unsigned i = 0; i < ARRAY_SIZE(gpus); i++) {
      size_t length = strlen(gpus[i].name);
      if (strncmp(text, gpus[i].name, length) != 0)
         continue;

      *gpu = gpus[i];
      text += length;
      if (*text == '@') {
         text++;
         if (!parse_hex(&text, UINT16_MAX, &gpu->pci_id))
            return false;
      }
      return *text == ':' ? parse_fuses(text + 1, gpu) : *text == '\0';
   }
   return false;
}

unsigned
sim_gpu_subslice_mask(const struct sim_gpu *gpu, unsigned slice)
{
   unsigned mask = 0;
   for (unsigned i = 0; i < SIM_MAX_SUBSLICES; i++)
      mask |= (gpu->eu_masks[slice][i] != 0) << i;
   return mask;
}

unsigned
sim_gpu_slice_mask(const struct sim_gpu *gpu)
{
   unsigned mask = 0;
   for (unsigned i = 0; i < SIM_MAX_SLICES; i++)
      mask |= (sim_gpu_subslice_mask(gpu, i) != 0) << i;
   return mask;
}

unsigned
sim_gpu_num_subslices(const struct sim_gpu *gpu)
{
   unsigned count = 0;
   for (unsigned i = 0; i < SIM_MAX_SLICES; i++)
      count += util_bitcount(sim_gpu_subslice_mask(gpu, i));
   return count;
}

unsigned
sim_gpu_num_eus(const struct sim_gpu *gpu)
{
   unsigned count = 0;
   for (unsigned i = 0; i < SIM_MAX_SLICES; i++) {
      for (unsigned j = 0; j < SIM_MAX_SUBSLICES; j++)
         count += util_bitcount(gpu->eu_masks[i][j]);
   }
   return count;
}
