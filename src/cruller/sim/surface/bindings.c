/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A dispatch's binding table and samplers, and the way from the EUs to the
 * shared function that serves a message.
 */

#include <stdlib.h>

#include "internal.h"

static struct sim_surface *
load_surface(const struct sim_bindings *bindings, unsigned index,
             struct eu_fault *fault)
{
   const unsigned size = 4 * sim_structure_length(bindings->gpu, SIM_SURFACE);
   struct sim_surface *surface = calloc(1, sizeof(*surface));
   uint32_t offset;

   if (!surface) {
      eu_fail(fault, "the simulator is out of memory");
      return NULL;
   }
   if (sim_heap_read(bindings->memory, bindings->surface_heap,
                     bindings->table_offset + 4ull * index, &offset, 4,
                     fault) &&
       (offset % size == 0 ||
        SIM_FAIL(fault, SURFACE_STATE, "its offset, 0x%x, is not aligned",
                 offset)) &&
       sim_heap_read(bindings->memory, bindings->surface_heap, offset,
                     surface->dwords, size, fault) &&
       sim_surface_decode(bindings, surface, fault))
      return surface;

   free(surface);
   sim_fault_within(fault, "surface %u", index);
   return NULL;
}

static struct sim_surface *
get_surface(struct sim_bindings *bindings, unsigned index,
            struct eu_fault *fault)
{
   if (index >= SIM_MAX_SURFACES) {
      (void)SIM_FAIL(fault, SURFACE_MESSAGE, "index %u names no surface",
                     index);
      return NULL;
   }

   if (!bindings->surfaces[index]) {
      pthread_mutex_lock(&bindings->lock);
      if (!bindings->surfaces[index])
         bindings->surfaces[index] = load_surface(bindings, index, fault);
      pthread_mutex_unlock(&bindings->lock);
   }
   return bindings->surfaces[index];
}

static const struct sim_sampler *
find_sampler(const struct sim_bindings *bindings, uint32_t offset)
{
   for (unsigned i = 0, count = bindings->num_samplers; i < count; i++) {
      if (bindings->samplers[i]->offset == offset)
         return bindings->samplers[i];
   }
   return NULL;
}

static const struct sim_sampler *
load_sampler(struct sim_bindings *bindings, uint32_t offset,
             struct eu_fault *fault)
{
   struct sim_sampler *sampler = bindings->num_samplers < SIM_MAX_SAMPLERS
                                    ? calloc(1, sizeof(*sampler))
                                    : NULL;
   if (!sampler) {
      eu_fail(fault, "the simulator has no room for another sampler");
      return NULL;
   }

   sampler->offset = offset;
   if (!sim_heap_read(bindings->memory, bindings->dynamic_heap, offset,
                      sampler->dwords, SIM_SAMPLER_SIZE, fault) ||
       !sim_sampler_decode(bindings->gpu, sampler, fault)) {
      free(sampler);
      sim_fault_within(fault, "the sampler at offset 0x%x", offset);
      return NULL;
   }
   bindings->samplers[bindings->num_samplers] = sampler;
   bindings->num_samplers++;
   return sampler;
}

const struct sim_sampler *
sim_bindings_sampler(struct sim_bindings *bindings, uint32_t offset,
                     struct eu_fault *fault)
{
   const struct sim_sampler *sampler = find_sampler(bindings, offset);

   if (!sampler) {
      pthread_mutex_lock(&bindings->lock);
      sampler = find_sampler(bindings, offset);
      if (!sampler)
         sampler = load_sampler(bindings, offset, fault);
      pthread_mutex_unlock(&bindings->lock);
   }
   return sampler;
}

static bool
get_buffer(void *context, unsigned index, struct eu_buffer *buffer,
           struct eu_fault *fault)
{
   const struct sim_surface *surface = get_surface(context, index, fault);
   if (!surface)
      return false;

   SIM_REQUIRE(surface->type >= SIM_SURFACE_BUFFER, fault, SURFACE_MESSAGE,
               "surface %u is an image, where a buffer is needed", index);
   *buffer = (struct eu_buffer){
      .address = surface->address,
      .size = surface->size,
      .raw = !surface->format,
   };
   return true;
}

static bool
serve(void *context, const struct eu_message *raw, struct eu_fault *fault)
{
   struct sim_bindings *bindings = context;
   struct sim_send send = {
      .bindings = bindings,
      .verx10 = bindings->gpu->target.verx10,
      .raw = raw,
      .message = *raw->decoded,
      .fault = fault,
   };

   send.surface = get_surface(bindings, send.message.bti, fault);
   if (!send.surface)
      return false;
   SIM_REQUIRE(send.surface->format || send.surface->type == SIM_SURFACE_NULL,
               fault, SURFACE_MESSAGE, "surface %u is raw, and has no texels",
               send.message.bti);

   switch (send.message.op) {
   case ISA_MSG_SAMPLE:
      return sim_serve_sampler(&send);
   case ISA_MSG_TYPED_READ:
   case ISA_MSG_TYPED_WRITE:
      return sim_serve_typed(&send);
   case ISA_MSG_MEDIA_READ:
   case ISA_MSG_MEDIA_WRITE:
      return sim_serve_media_block(&send);
   default:
      return SIM_FAIL(fault, SURFACE_MESSAGE, "%s is not simulated",
                      isa_message_name(send.message.op));
   }
}

struct eu_shared_functions
sim_bindings_functions(struct sim_bindings *bindings)
{
   return (struct eu_shared_functions){
      .context = bindings,
      .get_buffer = get_buffer,
      .send = serve,
   };
}

void
sim_bindings_finish(struct sim_bindings *bindings)
{
   for (unsigned i = 0; i < SIM_MAX_SURFACES; i++)
      free(bindings->surfaces[i]);
   for (unsigned i = 0; i < bindings->num_samplers; i++)
      free(bindings->samplers[i]);
}
