/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Reads, checks and prints state by the table of fields.
 */

#include "fields.h"

#include <inttypes.h>

#include "rules.h"

#define MAX_LENGTH 16

struct place {
   uint8_t dword, bit, width;
};

static const struct field {
   const char *name;
   enum sim_structure structure;
   uint8_t first_verx10, last_verx10;
   bool address;
   struct place places[2];
} fields[] = {
#define X(structure, name, first, last, address, d7, b7, w7, d8, b8, w8)       \
   {#name, SIM_##structure, first, last, address, {{d7, b7, w7}, {d8, b8, w8}}},
   SIM_FIELDS(X)
#undef X
};

static const struct {
   const char *name;
   uint8_t lengths[2];
   bool has_header;
} structures[] = {
   [SIM_VFE] = {"MEDIA_VFE_STATE", {8, 9}, true},
   [SIM_DESCRIPTOR] = {"the interface descriptor", {8, 8}, false},
   [SIM_WALKER] = {"GPGPU_WALKER", {11, 15}, true},
   [SIM_SURFACE] = {"the surface state", {8, 16}, false},
   [SIM_SAMPLER] = {"the sampler state", {4, 4}, false},
};

/* NULL on a generation that lacks the field. */
static const struct place *
place_of(const struct sim_gpu *gpu, const struct field *field)
{
   const unsigned verx10 = gpu->target.verx10;

   if (verx10 < field->first_verx10 || verx10 > field->last_verx10)
      return NULL;
   return &field->places[verx10 >= 80];
}

uint64_t
sim_field(const struct sim_gpu *gpu, const uint32_t *dwords,
          enum sim_field field)
{
   const struct place *place = place_of(gpu, &fields[field]);
   if (!place)
      return 0;

   uint64_t bits = dwords[place->dword];
   if (place->bit + place->width > 32)
      bits |= (uint64_t)dwords[place->dword + 1] << 32;
   bits &= BITFIELD64_RANGE(place->bit, place->width);
   return fields[field].address ? bits : bits >> place->bit;
}

unsigned
sim_structure_length(const struct sim_gpu *gpu, enum sim_structure structure)
{
   return structures[structure].lengths[gpu->target.verx10 >= 80];
}

bool
sim_structure_check(const struct sim_gpu *gpu, enum sim_structure structure,
                    const uint32_t *dwords, struct eu_fault *fault)
{
   uint32_t known[MAX_LENGTH + 1] = {
      structures[structure].has_header ? UINT32_MAX : 0,
   };

   for (unsigned i = 0; i < ARRAY_SIZE(fields); i++) {
      const struct place *place = place_of(gpu, &fields[i]);

      if (place && fields[i].structure == structure) {
         uint64_t mask = BITFIELD64_RANGE(place->bit, place->width);
         known[place->dword] |= (uint32_t)mask;
         known[place->dword + 1] |= mask >> 32;
      }
   }

   for (unsigned i = 0; i < sim_structure_length(gpu, structure); i++) {
      SIM_REQUIRE(!(dwords[i] & ~known[i]), fault, RESERVED_BITS,
                  "dword %u of %s has bits 0x%x, which are reserved or not "
                  "simulated",
                  i, structures[structure].name, dwords[i] & ~known[i]);
   }
   return true;
}

void
sim_structure_print(const struct sim_gpu *gpu, enum sim_structure structure,
                    const uint32_t *dwords, FILE *out)
{
   const char *separator = "{";

   for (unsigned i = 0; i < ARRAY_SIZE(fields); i++) {
      if (fields[i].structure == structure && place_of(gpu, &fields[i])) {
         fprintf(out, "%s\"%s\": %" PRIu64, separator, fields[i].name,
                 sim_field(gpu, dwords, i));
         separator = ", ";
      }
   }
   fputc('}', out);
}
