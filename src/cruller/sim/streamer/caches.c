/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The rules on caches that depend on which surfaces a walker really used.
 */

#include "internal.h"

#define LINE_SIZE 64

/* A surface that the texture cache may hold. */
struct texture {
   uint64_t start, end;
   const struct sim_format *format;

   /* A later walker has written it. */
   bool overwritten;
};

static bool
check_sampled(struct sim_stream *stream, const struct sim_surface *surface)
{
   const struct texture texture = {
      .start = surface->address,
      .end = surface->address + surface->size,
      .format = surface->format,
   };
   bool known = false;

   util_dynarray_foreach(&stream->textures, struct texture, cached) {
      if (cached->end <= texture.start || cached->start >= texture.end)
         continue;

      SIM_REQUIRE(!cached->overwritten, stream->fault, STALE_TEXTURE,
                  "the surface at 0x%" PRIx64 " was sampled, written and "
                  "sampled again without a texture invalidation",
                  texture.start);
      SIM_REQUIRE(stream->verx10 < 90 || cached->format == texture.format,
                  stream->fault, REDESCRIBED_TEXTURE,
                  "the surface at 0x%" PRIx64 " is sampled as %s and as %s "
                  "without a texture invalidation",
                  texture.start, cached->format->name, texture.format->name);
      known |= cached->start == texture.start && cached->end == texture.end;
   }
   if (!known)
      util_dynarray_append(&stream->textures, struct texture, texture);
   return true;
}

static void
note_written(struct sim_stream *stream, const struct sim_surface *surface)
{
   util_dynarray_foreach(&stream->textures, struct texture, cached) {
      cached->overwritten |=
         cached->start == surface->address && cached->end > surface->address;
   }
}

static bool
is_cached_in_l3(unsigned verx10, unsigned mocs)
{
   /* i915's table of Gen9 leaves entry 0 uncached, and Gen11's entry 3 too. */
   if (verx10 >= 90)
      return mocs >> 1 != 0 && (verx10 < 110 || mocs >> 1 != 3);
   return (mocs >> 3 & 3) == 3;
}

/* The host's address of a writable buffer in the application's memory that
 * goes through the L3, or 0.
 */
static uintptr_t
cached_host_address(const struct sim_stream *stream,
                    const struct sim_surface *surface)
{
   const struct eu_memory *memory = &stream->batch->memory;

   if (!surface || surface->type != SIM_SURFACE_BUFFER ||
       !is_cached_in_l3(stream->verx10, surface->mocs))
      return 0;

   const struct eu_mapping *mapping = eu_find_mapping(memory, surface->address);
   if (!mapping)
      return 0;

   const struct sim_mapping_use *use =
      &stream->batch->uses[mapping - memory->mappings];
   if (!use->userptr || !use->declared_written)
      return 0;
   return (uintptr_t)mapping->host + (surface->address - mapping->address);
}

static bool
check_host_lines(struct sim_stream *stream, const struct sim_bindings *bindings,
                 unsigned index)
{
   const struct sim_surface *surface = bindings->surfaces[index];
   const uintptr_t host = cached_host_address(stream, surface);

   if (!host)
      return true;
   SIM_REQUIRE((host | surface->size) % LINE_SIZE == 0, stream->fault,
               PARTIAL_LINE,
               "surface %u is writable host memory that covers part of a line, "
               "and does not bypass the L3",
               index);

   for (unsigned i = 0; i < index; i++) {
      const struct sim_surface *other = bindings->surfaces[i];
      const uintptr_t other_host = cached_host_address(stream, other);

      SIM_REQUIRE(!other_host || other_host >= host + surface->size ||
                     host >= other_host + other->size ||
                     other->address - other_host == surface->address - host,
                  stream->fault, ALIASED_LINE,
                  "surfaces %u and %u write the same host memory through two "
                  "GPU addresses",
                  i, index);
   }
   return true;
}

bool
sim_caches_check(struct sim_stream *stream, const struct sim_dispatch *dispatch)
{
   const struct sim_bindings *bindings = &dispatch->bindings;

   for (unsigned i = 0; i < SIM_MAX_SURFACES; i++) {
      const struct sim_surface *surface = bindings->surfaces[i];

      if (surface && surface->sampled && !check_sampled(stream, surface))
         return false;
      if (stream->verx10 >= 80 && !check_host_lines(stream, bindings, i))
         return false;
   }
   for (unsigned i = 0; i < SIM_MAX_SURFACES; i++) {
      const struct sim_surface *surface = bindings->surfaces[i];

      if (surface && surface->written)
         note_written(stream, surface);
   }
   return true;
}
