/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The data port's messages on buffers, SLM, scratch and flat addresses.
 *
 * Past the end of a surface or of SLM, reads give zero and writes vanish, as
 * on hardware. Memory that is not mapped is a fault, though hardware would
 * say nothing.
 */

#include <inttypes.h>

#include "eu_private.h"

/* What a message's offsets count from, and how far they may go. */
struct space {
   uint64_t base, size;
   bool slm, surface;
};

struct transfer {
   struct eu_request *request;
   struct space space;
   enum eu_access access;

   /* The last one used. */
   const struct eu_mapping *mapping;
   bool failed;
};

#define FAIL(request, lane, ...)                                               \
   (eu_lane_fault((request)->thread, (request)->op, lane, __VA_ARGS__), false)

static bool
is_stateless(const struct isa_message *message)
{
   return message->a64 || message->bti == ISA_BTI_STATELESS ||
          message->bti == ISA_BTI_STATELESS_NON_COHERENT;
}

static uint64_t
address_mask(const struct isa_message *message)
{
   if (message->a64)
      return EU_ADDRESS_MASK;
   return message->bti == ISA_BTI_SLM ? EU_SLM_ADDRESS_MASK : UINT32_MAX;
}

static const char *
find_slm(const struct eu_thread *thread, struct space *space)
{
   const struct eu_dispatch *dispatch = thread->worker->job->dispatch;

   *space = (struct space){.size = dispatch->slm_size, .slm = true};
   if (!dispatch->slm_size)
      return "the interface descriptor gives the group no SLM";
   if (!dispatch->slm_partitioned)
      return "the L3 partition has no room for SLM";
   if (!eu_has_slm_index(thread))
      return "sr0.1[11:8] must hold r0.0[27:24] before SLM is used";
   return NULL;
}

static bool
needs_raw_surface(const struct isa_message *message)
{
   return message->op == ISA_MSG_UNTYPED_READ ||
          message->op == ISA_MSG_UNTYPED_WRITE || message->op == ISA_MSG_ATOMIC;
}

static bool
find_space(struct eu_thread *thread, const struct isa_message *message,
           struct space *space, struct eu_fault *fault)
{
   struct eu_worker *worker = thread->worker;
   const struct eu_dispatch *dispatch = worker->job->dispatch;
   const unsigned index = message->bti;
   const bool slm = !message->a64 && index == ISA_BTI_SLM;

   if ((slm || message->a64) && dispatch->gpu.target.verx10 == 80 &&
       dispatch->general.size == 0) {
      return eu_fail(fault, "with a general state size of zero, every SLM and "
                            "A64 access is out of bounds");
   }

   if (slm) {
      const char *rule = find_slm(thread, space);

      return rule ? eu_fail(fault, "%s", rule) : true;
   }

   if (is_stateless(message)) {
      *space = (struct space){
         .base = message->a64 ? 0 : dispatch->general.base,
         .size = message->a64 ? UINT64_MAX : dispatch->general.size,
      };
      return true;
   }

   if (index >= EU_MAX_SURFACES)
      return eu_fail(fault, "binding table index %u is reserved", index);

   struct eu_buffer *buffer = &worker->buffers[index];

   if (!worker->has_buffer[index]) {
      eu_switch_mxcsr(thread->mxcsr, EU_MXCSR_DEFAULT);
      worker->has_buffer[index] = dispatch->shared.get_buffer(
         dispatch->shared.context, index, buffer, fault);
      eu_switch_mxcsr(EU_MXCSR_DEFAULT, thread->mxcsr);
      if (!worker->has_buffer[index])
         return false;
   }

   /* Beignet reads constants from a surface that has a format. */
   if (buffer->size && !buffer->raw && needs_raw_surface(message) &&
       (thread->kernel->variant & EU_VARIANT_STRICT))
      return eu_fail(fault, "untyped messages need a surface of format RAW");

   /* Bounds are checked in whole dwords. */
   *space = (struct space){
      .base = buffer->address,
      .size = buffer->size & ~3ull,
      .surface = true,
   };
   return true;
}

static enum eu_access
access_of(const struct isa_message *message)
{
   switch (message->op) {
   case ISA_MSG_UNTYPED_WRITE:
   case ISA_MSG_BYTE_WRITE:
   case ISA_MSG_DWORD_WRITE:
   case ISA_MSG_QWORD_WRITE:
   case ISA_MSG_BLOCK_WRITE:
   case ISA_MSG_SCRATCH_WRITE:
      return EU_ACCESS_WRITE;
   case ISA_MSG_ATOMIC:
      return EU_ACCESS_ATOMIC;
   default:
      return EU_ACCESS_READ;
   }
}

bool
eu_open_window(struct eu_thread *thread, const struct eu_send *send,
               uint64_t offset)
{
   /* Offsets within a window are positive in 32 bits. */
   const uint64_t reach = (1u << 30) - 4096;
   const struct eu_memory *memory = &thread->worker->job->dispatch->memory;
   struct eu_fault fault;
   struct space space;

   if (!find_space(thread, &send->message, &space, &fault) ||
       offset >= space.size)
      return false;

   const uint64_t address = (space.base + offset) & EU_ADDRESS_MASK;
   const struct eu_mapping *mapping = eu_find_mapping(memory, address);

   if (!mapping ||
       (mapping->read_only && access_of(&send->message) != EU_ACCESS_READ))
      return false;

   const uint64_t inside = address - mapping->address;
   const uint64_t before = MIN3(inside, offset, reach + offset % 16);
   const uint64_t after =
      MIN3(mapping->size - inside, space.size - offset, reach);

   /* Alignment is tested on offsets into the window. */
   if (before + after < send->bytes || (offset - before) % 4 ||
       (address - before) % 4)
      return false;

   thread->windows[send->window] = (struct eu_window){
      .host = mapping->host + inside - before,
      .start = offset - before,
      .address = address - before,
      .limit = before + after - send->bytes + 1,
   };
   return true;
}

static uint8_t *
map(struct transfer *transfer, int lane, uint64_t address, unsigned bytes)
{
   struct eu_request *request = transfer->request;
   const struct eu_mapping *mapping = transfer->mapping;

   if (!mapping || address - mapping->address >= mapping->size) {
      mapping = transfer->mapping = eu_find_mapping(
         &request->thread->worker->job->dispatch->memory, address);
   }

   const char *problem =
      !mapping || address - mapping->address + bytes > mapping->size
         ? "out of bounds: nothing is mapped there"
      : mapping->read_only && transfer->access != EU_ACCESS_READ
         ? "to read-only memory"
         : NULL;

   if (!problem)
      return mapping->host + (address - mapping->address);

   transfer->failed = true;
   eu_lane_fault(request->thread, request->op, lane,
                 "a %u-byte %s at 0x%" PRIx64 " is %s", bytes,
                 eu_access_name(transfer->access), address, problem);
   return NULL;
}

/* The host's copy of an element, or NULL if it is out of bounds or unmapped. */
static inline uint8_t *
locate(struct transfer *transfer, int lane, uint64_t offset, unsigned bytes,
       const void *data)
{
   struct eu_request *request = transfer->request;
   struct eu_worker *worker = request->thread->worker;
   const struct space *space = &transfer->space;

   if (unlikely(offset >= space->size || space->size - offset < bytes)) {
      if (!space->slm && !space->surface) {
         transfer->failed = true;
         eu_lane_fault(request->thread, request->op, lane,
                       "a stateless %s at offset 0x%" PRIx64
                       " passes the bound of general state",
                       eu_access_name(transfer->access), offset);
      } else if (worker->checker) {
         eu_check_out_of_bounds(request, lane, transfer->access, offset,
                                space->size);
      }
      return NULL;
   }

   if (!space->slm)
      return map(transfer, lane, (space->base + offset) & EU_ADDRESS_MASK,
                 bytes);

   if (worker->checker)
      eu_check_slm(request, lane, transfer->access, offset, bytes, data);
   return worker->slm + offset;
}

/* `data` is in the payload for a write, and in the reply for a read. */
static inline void
move(struct transfer *transfer, int lane, uint64_t offset, unsigned bytes,
     void *data)
{
   uint8_t *memory = locate(transfer, lane, offset, bytes, data);

   if (transfer->access == EU_ACCESS_WRITE) {
      if (memory)
         memcpy(memory, data, bytes);
   } else if (memory) {
      memcpy(data, memory, bytes);
   } else {
      memset(data, 0, bytes);
   }
}

static void
record(struct transfer *transfer, uint64_t offset, unsigned bytes)
{
   struct eu_request *request = transfer->request;

   request->addresses[request->num_addresses++] =
      (transfer->space.base + offset) & EU_ADDRESS_MASK;
   request->bytes_each = bytes;
}

static uint64_t
load64(const uint32_t *dwords)
{
   return dwords[0] | (uint64_t)dwords[1] << 32;
}

static bool
check_alignment(struct transfer *transfer, int lane, uint64_t offset,
                unsigned alignment)
{
   if (offset % alignment == 0 &&
       transfer->space.base % MIN2(alignment, 4) == 0)
      return true;

   return FAIL(transfer->request, lane,
               "address 0x%" PRIx64 " is not aligned to %u bytes",
               transfer->space.base + offset, alignment);
}

static bool
run_atomic(struct transfer *transfer, int lane, uint64_t offset,
           const uint32_t *data)
{
   struct eu_request *request = transfer->request;
   const struct isa_message *message = request->message;
   const size_t dwords = message->qword ? 2 : 1;
   uint64_t sources[2] = {0}, result = 0;

   if (message->atomic == ISA_ATOMIC_CMPWR8B)
      return FAIL(request, -1, "the atomic operation is not simulated");
   if (!check_alignment(transfer, lane, offset, 4 * dwords))
      return false;

   for (size_t i = 0; i < isa_atomic_num_srcs(message->atomic); i++)
      memcpy(&sources[i], &data[(i * message->simd + lane) * dwords],
             4 * dwords);

   uint8_t *memory = locate(transfer, lane, offset, 4 * dwords, NULL);

   if (memory) {
      result = eu_atomic(message, memory, sources[0], sources[1]);
   }
   if (message->returns)
      memcpy(&request->reply[lane * dwords], &result, 4 * dwords);

   record(transfer, offset, 4 * dwords);
   return true;
}

/* Each element of a lane is in a vector of its own, simd lanes long. */
static bool
run_lane(struct transfer *transfer, int lane, uint64_t offset, uint32_t *data)
{
   const struct isa_message *message = transfer->request->message;
   unsigned elements = BITFIELD_MASK(message->count);
   size_t dwords = 1;

   switch (message->op) {
   case ISA_MSG_ATOMIC:
      return run_atomic(transfer, lane, offset, data);

   case ISA_MSG_BYTE_READ:
   case ISA_MSG_BYTE_WRITE:
      dwords = DIV_ROUND_UP(message->count, 4);
      if (transfer->access == EU_ACCESS_READ)
         data[lane * dwords] = EU_POISON;

      /* An access may straddle the bound, or two mappings. */
      for (unsigned i = 0; i < message->count; i++) {
         move(transfer, lane, offset + i, 1,
              (uint8_t *)&data[lane * dwords] + i);
      }
      record(transfer, offset, message->count);
      return true;

   case ISA_MSG_UNTYPED_READ:
   case ISA_MSG_UNTYPED_WRITE:
      elements = message->channels;
      break;

   case ISA_MSG_QWORD_READ:
   case ISA_MSG_QWORD_WRITE:
      dwords = 2;
      break;

   default:
      break;
   }

   if (!check_alignment(transfer, lane, offset, 4))
      return false;

   data += lane * dwords;
   u_foreach_bit(element, elements) {
      for (size_t i = 0; i < dwords; i++)
         move(transfer, lane, offset + 4 * (element * dwords + i), 4, &data[i]);
      data += message->simd * dwords;
   }
   record(transfer, offset, 4 * dwords * util_last_bit(elements));
   return true;
}

static bool
run_scattered(struct transfer *transfer)
{
   struct eu_request *request = transfer->request;
   const struct isa_message *message = request->message;
   const uint32_t *header = request->payload;
   uint32_t *addresses = request->payload + (message->header ? 8 : 0);
   uint32_t *data =
      transfer->access == EU_ACCESS_READ
         ? request->reply
         : addresses + (size_t)message->simd * (message->a64 ? 2 : 1);
   const struct eu_header_effect effect = eu_header_effect(message, header);
   const uint32_t mask =
      request->mask & effect.mask & BITFIELD_MASK(message->simd);

   for (int i = 0; i < message->simd && !transfer->failed; i++) {
      /* Of lanes that write one address any may win. A driver is likelier to
       * count on the last by mistake, so the first does.
       */
      const int lane =
         transfer->access == EU_ACCESS_WRITE ? message->simd - 1 - i : i;

      if (!(mask >> lane & 1))
         continue;

      const uint64_t offset =
         (message->a64
             ? load64(&addresses[2 * (size_t)lane])
             : (addresses[lane] << eu_address_scale(message)) + effect.offset) &
         address_mask(message);

      if (!run_lane(transfer, lane, offset, data))
         return false;
   }
   return !transfer->failed;
}

/* The execution mask enables dwords, and repeats along the block. */
static uint32_t
block_mask(const struct eu_request *request)
{
   const struct isa_inst *inst = eu_inst(request->thread, request->op);

   if (inst->no_mask)
      return UINT16_MAX;
   return inst->exec_size > 8 ? request->mask & UINT16_MAX
                              : request->mask * 0x101;
}

static bool
move_block(struct transfer *transfer, uint64_t offset, unsigned dwords,
           uint32_t mask, uint32_t *data)
{
   const struct space *space = &transfer->space;
   const uint64_t address = (space->base + offset) & EU_ADDRESS_MASK;
   const unsigned bytes = 4 * dwords;

   record(transfer, offset, bytes);

   if (mask == UINT16_MAX && !space->slm && offset + bytes <= space->size &&
       address % 4096 + bytes <= 4096) {
      move(transfer, -1, offset, bytes, data);
      return !transfer->failed;
   }

   for (size_t i = 0; i < dwords && !transfer->failed; i++) {
      if (mask >> i % 16 & 1)
         move(transfer, -1, offset + 4 * i, 4, &data[i]);
   }
   return !transfer->failed;
}

uint64_t
eu_block_offset(const struct isa_message *message, const uint32_t *header)
{
   if (message->a64)
      return load64(header) & EU_ADDRESS_MASK;

   const uint32_t offset = header[2] * (message->unaligned ? 1 : 16) +
                           (is_stateless(message) ? header[5] & ~1023u : 0);

   return offset & address_mask(message);
}

static bool
run_block(struct transfer *transfer)
{
   struct eu_request *request = transfer->request;
   const struct isa_message *message = request->message;
   const bool write = transfer->access == EU_ACCESS_WRITE;
   uint32_t *data = write ? request->payload + 8 : request->reply;
   uint32_t mask = write && !message->a64 ? block_mask(request) : UINT16_MAX;
   const uint64_t offset = eu_block_offset(message, request->payload);

   if (!check_alignment(transfer, -1, offset, message->unaligned ? 4 : 16))
      return false;

   /* IGC keeps values in the other half of a single OWord's register. */
   if (message->high) {
      data += 4;
      mask = (mask >> 4 & 0xf) * 0x1111;
   }
   return move_block(transfer, offset, 4 * message->count, mask, data);
}

static bool
run_scratch(struct transfer *transfer)
{
   struct eu_request *request = transfer->request;
   const struct isa_message *message = request->message;
   const struct eu_thread *thread = request->thread;
   const struct eu_dispatch *dispatch = thread->worker->job->dispatch;
   const uint32_t start = thread->header[5] & ~1023u;
   uint32_t mask = block_mask(request);

   if ((request->payload[5] & ~1023u) != start)
      return FAIL(request, -1, "a scratch message needs r0.5 in its header");

   if ((message->offset + message->count) * (unsigned)ISA_REG_BYTES >
       dispatch->scratch_size) {
      return FAIL(request, -1,
                  "the message passes the thread's %u bytes of scratch space",
                  dispatch->scratch_size);
   }

   if (!message->dword_channels)
      mask = ((mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111) * 0xf;

   transfer->space = (struct space){
      .base = dispatch->general.base,
      .size = dispatch->general.size,
   };
   return move_block(transfer,
                     start + (uint64_t)message->offset * ISA_REG_BYTES,
                     8 * message->count, mask,
                     transfer->access == EU_ACCESS_WRITE ? request->payload + 8
                                                         : request->reply);
}

bool
eu_data_port(struct eu_request *request)
{
   const struct isa_message *message = request->message;
   struct transfer transfer = {
      .request = request,
      .access = access_of(message),
   };
   struct eu_fault fault;

   if (message->op == ISA_MSG_SCRATCH_READ ||
       message->op == ISA_MSG_SCRATCH_WRITE)
      return run_scratch(&transfer);

   if (!find_space(request->thread, message, &transfer.space, &fault))
      return FAIL(request, -1, "%s", fault.text);

   request->slm = transfer.space.slm;
   if (message->op == ISA_MSG_BLOCK_READ || message->op == ISA_MSG_BLOCK_WRITE)
      return run_block(&transfer);
   return run_scattered(&transfer);
}

struct eu_header_effect
eu_header_effect(const struct isa_message *message, const uint32_t *header)
{
   struct eu_header_effect effect = {.mask = UINT32_MAX};

   if (!message->header)
      return effect;

   if (needs_raw_surface(message))
      effect.mask = header[7];
   else
      effect.offset = header[2] << eu_address_scale(message);

   if (is_stateless(message))
      effect.offset += header[5] & ~1023u;
   return effect;
}
