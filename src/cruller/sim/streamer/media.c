/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The commands that load the media pipeline's state for the walkers to come.
 */

#include "internal.h"
#include "util/hash_table.h"

#define DESCRIPTOR_SIZE 32

/* A stretch of memory that Gen7's vertex fetch cache may hold. */
struct fetch {
   uint64_t address;
   uint32_t size, hash;
};

bool
sim_media_vfe_state(struct sim_stream *stream, const uint32_t *dw)
{
   const struct sim_gpu *gpu = stream->gpu;
   struct sim_state *state = stream->state;
   struct eu_fault *fault = stream->fault;
   const unsigned verx10 = stream->verx10;
   const unsigned threads = sim_field(gpu, dw, SIM_VFE_last_thread) + 1;
   const unsigned entries = sim_field(gpu, dw, SIM_VFE_urb_entries);
   const unsigned entry_size = sim_field(gpu, dw, SIM_VFE_urb_entry_size);
   const unsigned curbe_size = sim_field(gpu, dw, SIM_VFE_curbe_size);

   /* Gen11 counts eight threads to an EU, although it has seven. */
   const unsigned max_threads = sim_gpu_num_subslices(gpu) * gpu->max_eus *
                                (verx10 >= 110 ? 8 : gpu->threads_per_eu);

   SIM_REQUIRE(state->gpgpu, fault, MISSING_STATE,
               "the GPGPU pipeline is not selected");
   SIM_REQUIRE(verx10 < 80 || !stream->busy, fault, BUSY_STATE_CHANGE,
               "no CS stall comes before it");
   SIM_REQUIRE(threads <= max_threads, fault, VFE_THREADS,
               "it allows %u threads, of %u", threads, max_threads);
   SIM_REQUIRE(verx10 >= 80 || sim_field(gpu, dw, SIM_VFE_gpgpu_mode), fault,
               VFE_MODE, "it is not in GPGPU mode");
   SIM_REQUIRE(verx10 > 80 || sim_field(gpu, dw, SIM_VFE_bypass_gateway), fault,
               VFE_GATEWAY, "it does not bypass the gateway's open and close");
   SIM_REQUIRE(verx10 >= 80 ? entries && entry_size : !entries, fault, VFE_URB,
               "it cannot have %u URB entries of %u registers", entries,
               entry_size);
   SIM_REQUIRE(curbe_size % 2 == 0, fault, VFE_URB,
               "the CURBE has an odd size, %u registers", curbe_size);
   SIM_REQUIRE(curbe_size + entries * entry_size <= gpu->urb_registers, fault,
               VFE_URB, "it allocates %u registers of the URB, which has %u",
               curbe_size + entries * entry_size, gpu->urb_registers);
   if (!sim_structure_check(gpu, SIM_VFE, dw, fault) ||
       !sim_dispatch_drain(stream))
      return false;

   /* The URB is laid out anew, so what was loaded into it is lost. */
   memcpy(state->vfe, dw, 4ull * sim_structure_length(gpu, SIM_VFE));
   state->has_vfe = true;
   state->curbe_length = 0;
   state->num_descriptors = 0;
   return true;
}

static bool
check_reuse(struct sim_stream *stream, uint64_t address, const void *data,
            uint32_t size)
{
   const struct fetch fetch = {address, size, _mesa_hash_data(data, size)};

   util_dynarray_foreach(&stream->fetched, struct fetch, earlier) {
      if (earlier->address == address && earlier->size == size) {
         SIM_REQUIRE(earlier->hash == fetch.hash, stream->fault, LOAD_REUSE,
                     "0x%" PRIx64 " has changed since it was last loaded, and "
                     "the vertex fetch cache was not invalidated",
                     address);
         return true;
      }
   }
   util_dynarray_append(&stream->fetched, struct fetch, fetch);
   return true;
}

static bool
load(struct sim_stream *stream, const uint32_t *dw, void *data, unsigned room,
     unsigned size_alignment)
{
   const struct eu_heap heap = sim_heap(stream, SIM_HEAP_DYNAMIC);
   const uint32_t size = dw[2] & 0x1ffff, offset = dw[3];
   const unsigned alignment = stream->verx10 >= 80 ? 64 : 32;

   SIM_REQUIRE(stream->state->has_vfe && stream->state->has_bases,
               stream->fault, MISSING_STATE,
               "STATE_BASE_ADDRESS and MEDIA_VFE_STATE must come first");
   SIM_REQUIRE(size % size_alignment == 0 && offset % alignment == 0,
               stream->fault, LOAD_ALIGNMENT,
               "%u bytes at offset 0x%x are not aligned", size, offset);
   SIM_REQUIRE(size <= room, stream->fault, PAYLOAD_SIZE,
               "it loads %u bytes into room for %u", size, room);

   return sim_heap_read(&stream->batch->memory, heap, offset, data, size,
                        stream->fault) &&
          (stream->verx10 >= 80 ||
           check_reuse(stream, heap.base + offset, data, size));
}

bool
sim_media_curbe_load(struct sim_stream *stream, const uint32_t *dw)
{
   struct sim_state *state = stream->state;
   const unsigned room =
      sim_field(stream->gpu, state->vfe, SIM_VFE_curbe_size) * EU_REGISTER_SIZE;

   if (!load(stream, dw, state->curbe, room, stream->verx10 >= 80 ? 64 : 32))
      return false;
   state->curbe_length = (dw[2] & 0x1ffff) / EU_REGISTER_SIZE;
   return true;
}

bool
sim_media_descriptor_load(struct sim_stream *stream, const uint32_t *dw)
{
   struct sim_state *state = stream->state;
   const unsigned room = stream->verx10 >= 75 ? SIM_MAX_DESCRIPTORS : 32;

   if (!load(stream, dw, state->descriptors, room * DESCRIPTOR_SIZE,
             DESCRIPTOR_SIZE))
      return false;
   state->num_descriptors = (dw[2] & 0x1ffff) / DESCRIPTOR_SIZE;
   return true;
}
