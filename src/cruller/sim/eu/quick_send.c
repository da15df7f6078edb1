/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Messages on AVX2, for the case in which every enabled lane
 * is aligned and within one mapping. Anything else goes to data_port.c before
 * a byte has moved. Lanes that are adjacent in memory move as one vector.
 */

#include "util/compiler.h"

#include "quick_vectors.h"

/* Lanes of a message, as offsets from host memory. */
struct reach {
   uint8_t *host;
   struct pair offsets;
   uint32_t mask;
};

enum place {
   PLACE_SLM,
   PLACE_SURFACE,
   PLACE_A64,
};

/* All ones where an offset is out of reach. */
static ALWAYS_INLINE u32x8
flat_offsets(const uint8_t *addresses, uint64_t start)
{
   const u64x4 low = ((u64x4)load_vector(addresses) & EU_ADDRESS_MASK) - start;
   const u64x4 high =
      ((u64x4)load_vector(addresses + 32) & EU_ADDRESS_MASK) - start;
   const u32x8 upper = even_dwords((u32x8)(low >> 32), (u32x8)(high >> 32));

   return even_dwords((u32x8)low, (u32x8)high) | (u32x8)(upper != 0);
}

static ALWAYS_INLINE bool
try_window(struct eu_thread *thread, const struct eu_op *op, enum place place,
           uint32_t added, struct reach *reach)
{
   const struct eu_send *send = op->send;
   const struct eu_window *window = &thread->windows[send->window];
   const uint8_t *addresses = eu_at(thread, send->addresses);
   struct pair *offsets = &reach->offsets;
   uint32_t limit;

   if (place == PLACE_SLM) {
      reach->host = thread->worker->slm;
      limit = thread->slm_size ? thread->slm_size - send->bytes + 1 : 0;
   } else {
      reach->host = window->host;
      limit = window->limit;
      added -= window->start;
   }

   if (place == PLACE_A64) {
      offsets->low = offsets->high = flat_offsets(addresses, window->start);
      if (reach->mask >> 8)
         offsets->high = flat_offsets(addresses + 64, window->start);
   } else {
      offsets->low = (load_vector(addresses) << send->scale) + added;
      offsets->high = (load_vector(addresses + 32) << send->scale) + added;
   }

   if (place == PLACE_SLM) {
      offsets->low &= EU_SLM_ADDRESS_MASK;
      offsets->high &= EU_SLM_ADDRESS_MASK;
   }

   /* Disabled lanes go to the start, which is safe to read. */
   if (reach->mask != UINT16_MAX) {
      offsets->low &= spread(reach->mask, 4);
      offsets->high &= spread(reach->mask >> 8, 4);
   }

   const u32x8 largest =
      (u32x8)_mm256_max_epu32(AS_INT(offsets->low), AS_INT(offsets->high));
   const u32x8 bad = (u32x8)(largest >= limit) |
                     ((offsets->low | offsets->high) & send->misaligned);

   return _mm256_testz_si256(AS_INT(bad), AS_INT(bad));
}

static ALWAYS_INLINE bool
find_reach_in(struct eu_thread *thread, const struct eu_op *op,
              enum place place, struct reach *reach)
{
   const struct eu_send *send = op->send;
   uint32_t added = 0;

   reach->mask = eu_enabled(thread, op) & BITFIELD_MASK(send->message.simd);
   if (place != PLACE_A64 && send->message.header) {
      const struct eu_header_effect effect =
         eu_header_effect(&send->message, (void *)eu_at(thread, op->src[0]));

      added = effect.offset;
      reach->mask &= effect.mask;
   }

   return reach->mask && try_window(thread, op, place, added, reach);
}

static ALWAYS_INLINE bool
find_reach(struct eu_thread *thread, const struct eu_op *op,
           struct reach *reach)
{
   if (op->send->message.a64)
      return find_reach_in(thread, op, PLACE_A64, reach);
   if (op->send->message.bti == ISA_BTI_SLM)
      return find_reach_in(thread, op, PLACE_SLM, reach);
   return find_reach_in(thread, op, PLACE_SURFACE, reach);
}

static ALWAYS_INLINE bool
is_observed(const struct eu_thread *thread)
{
   return unlikely(thread->kernel->variant & EU_VARIANT_OBSERVED);
}

/* With the lanes in the order that data_port.c takes them in. */
static void
observe(struct eu_thread *thread, const struct eu_op *op, struct reach reach,
        bool write)
{
   const struct eu_send *send = op->send;
   struct eu_request request = {
      .thread = thread,
      .message = &send->message,
      .num_addresses = util_bitcount(reach.mask),
      .bytes_each = send->bytes,
      .slm = reach.host == thread->worker->slm,
   };
   const uint64_t base =
      request.slm ? 0 : thread->windows[send->window].address;
   uint32_t offsets[16];
   unsigned i = 0;

   memcpy(offsets, &reach.offsets, sizeof(offsets));
   u_foreach_bit(lane, reach.mask) {
      request.addresses[write ? request.num_addresses - 1 - i : i] =
         base + offsets[lane];
      i++;
   }
   eu_observe_message(&request);
}

/* Moves the window to the first enabled lane. If it was not there already, the
 * quick handler has another try: a flat address may be in any buffer.
 */
static const struct eu_op *
run_slowly(struct eu_thread *thread, const struct eu_op *op, eu_handler *quick)
{
   const struct eu_send *send = op->send;
   const struct eu_window *window = &thread->windows[send->window];
   const struct eu_window before = *window;
   const struct isa_message *message = &send->message;
   const uint32_t mask = eu_enabled(thread, op) & BITFIELD_MASK(message->simd);
   const uint8_t *addresses = eu_at(thread, send->addresses);

   if (!eu_enabled(thread, op) && !is_observed(thread)) {
      thread->sends++;
      return op + 1;
   }

   if (mask && message->a64) {
      uint64_t address;

      memcpy(&address, addresses + 8 * (size_t)(ffs((int)mask) - 1), 8);
      eu_open_window(thread, send, address & EU_ADDRESS_MASK);
   } else if (mask && message->bti != ISA_BTI_SLM) {
      const uint32_t address =
         eu_load32(addresses + 4 * (size_t)(ffs((int)mask) - 1));
      const struct eu_header_effect effect =
         eu_header_effect(message, (void *)eu_at(thread, op->src[0]));

      eu_open_window(thread, send, (address << send->scale) + effect.offset);
   }

   const bool moved =
      window->start != before.start || window->limit != before.limit;

   return (moved ? quick : eu_run_send)(thread, op);
}

static ALWAYS_INLINE bool
are_adjacent(u32x8 offsets, unsigned bytes)
{
   const u32x8 lanes = {0, 1, 2, 3, 4, 5, 6, 7};
   const u32x8 difference = offsets - lanes * bytes - offsets[0];

   return _mm256_testz_si256(AS_INT(difference), AS_INT(difference));
}

/* An element of up to four bytes a lane. */
static ALWAYS_INLINE u32x8
read_elements(const uint8_t *host, u32x8 offsets, unsigned bytes)
{
   const uint8_t *first = host + offsets[0];
   u32x8 values;

   if (are_adjacent(offsets, bytes)) {
      values = bytes == 4 ? load_vector(first)
               : bytes == 2
                  ? (u32x8)_mm256_cvtepu16_epi32(_mm_loadu_si128((void *)first))
                  : (u32x8)_mm256_cvtepu8_epi32(_mm_loadu_si64(first));
   } else if (are_adjacent(offsets, 0)) {
      values = splat(load_bytes(first, bytes));
   } else {
      values = gather_elements(host, offsets, bytes);
   }
   return bytes < 4 ? values | (EU_POISON & ~BITFIELD_MASK(8 * bytes)) : values;
}

/* Eight lanes. Each dword of a lane goes to a vector of its own. */
static ALWAYS_INLINE void
read_lanes(const uint8_t *host, u32x8 offsets, uint32_t mask, unsigned bytes,
           uint8_t *data, size_t pitch)
{
   u32x8 rows[4];

   if (bytes <= 4)
      rows[0] = read_elements(host, offsets, bytes);
   else
      gather_rows(host, offsets, bytes, rows);

#pragma GCC unroll 4
   for (unsigned i = 0; i < DIV_ROUND_UP(bytes, 4); i++) {
      if (mask == UINT8_MAX)
         store_vector(data + i * pitch, rows[i]);
      else
         merge_vector(data + i * pitch, rows[i], mask, 4);
   }
}

static ALWAYS_INLINE void
write_adjacent(uint8_t *to, u32x8 values, unsigned bytes)
{
   const __m128i words = to_words(values & BITFIELD_MASK(8 * bytes));

   if (bytes == 4)
      store_vector(to, values);
   else if (bytes == 2)
      _mm_storeu_si128((void *)to, words);
   else
      _mm_storeu_si64(to, _mm_packus_epi16(words, words));
}

/* From the last lane to the first, as data_port.c does. */
static ALWAYS_INLINE void
write_lanes(uint8_t *host, u32x8 offsets, uint32_t mask, unsigned bytes,
            const uint8_t *data, size_t pitch)
{
   u32x8 rows[4] = {0};

   if (bytes <= 4 && mask == UINT8_MAX && are_adjacent(offsets, bytes)) {
      write_adjacent(host + offsets[0], load_vector(data), bytes);
      return;
   }

   if (bytes > 4) {
#pragma GCC unroll 4
      for (unsigned i = 0; i < bytes / 4; i++)
         rows[i] = load_vector(data + i * pitch);
      transpose(rows);
   }

#pragma GCC unroll 8
   for (int lane = 7; lane >= 0; lane--) {
      if (mask >> lane & 1) {
         memcpy(host + offsets[lane],
                bytes > 4 ? (uint8_t *)&rows[lane % 4] + lane / 4 * 16L
                          : data + 4L * lane,
                bytes);
      }
   }
}

static ALWAYS_INLINE const struct eu_op *
run_scattered(struct eu_thread *thread, const struct eu_op *op, bool write,
              unsigned bytes, eu_handler *self)
{
   const struct eu_send *send = op->send;
   const size_t pitch = 4 * (size_t)send->message.simd;
   uint8_t *data = eu_at(thread, send->data);
   struct reach reach;

   if (!find_reach(thread, op, &reach))
      return run_slowly(thread, op, self);

   const uint32_t low = reach.mask & UINT8_MAX, high = reach.mask >> 8;

   if (write) {
      if (high)
         write_lanes(reach.host, reach.offsets.high, high, bytes, data + 32,
                     pitch);
      write_lanes(reach.host, reach.offsets.low, low, bytes, data, pitch);
   } else {
      read_lanes(reach.host, reach.offsets.low, low, bytes, data, pitch);
      if (high)
         read_lanes(reach.host, reach.offsets.high, high, bytes, data + 32,
                    pitch);
   }

   thread->sends++;
   if (is_observed(thread))
      observe(thread, op, reach, write);
   return eu_next(thread, op);
}

#define SCATTERED(bytes)                                                       \
   static const struct eu_op *run_read_##bytes(struct eu_thread *thread,       \
                                               const struct eu_op *op)         \
   {                                                                           \
      return run_scattered(thread, op, false, bytes, run_read_##bytes);        \
   }                                                                           \
                                                                               \
   static const struct eu_op *run_write_##bytes(struct eu_thread *thread,      \
                                                const struct eu_op *op)        \
   {                                                                           \
      return run_scattered(thread, op, true, bytes, run_write_##bytes);        \
   }

SCATTERED(1)
SCATTERED(2)
SCATTERED(4)
SCATTERED(8)
SCATTERED(12)
SCATTERED(16)

/* By the bytes of a lane, and whether it writes. */
static eu_handler *const scattered_handlers[][2] = {
   [1] = {run_read_1, run_write_1},    [2] = {run_read_2, run_write_2},
   [4] = {run_read_4, run_write_4},    [8] = {run_read_8, run_write_8},
   [12] = {run_read_12, run_write_12}, [16] = {run_read_16, run_write_16},
};

bool
eu_is_quick_scattered(eu_handler *run, bool *write)
{
   for (unsigned i = 0; i < ARRAY_SIZE(scattered_handlers); i++) {
      *write = run == scattered_handlers[i][true];
      if (*write || run == scattered_handlers[i][false])
         return true;
   }
   return false;
}

/* On dwords. The second operand follows the first. */
static const struct eu_op *
run_atomic(struct eu_thread *thread, const struct eu_op *op)
{
   const struct isa_message *message = &op->send->message;
   const uint8_t *data = eu_at(thread, op->send->data);
   uint32_t offsets[16], results[16] = {0};
   struct reach reach;

   if (!find_reach(thread, op, &reach))
      return run_slowly(thread, op, run_atomic);

   memcpy(offsets, &reach.offsets, sizeof(offsets));
   u_foreach_bit(lane, reach.mask) {
      results[lane] = eu_atomic(message, reach.host + offsets[lane],
                                eu_load32(data + 4L * lane),
                                eu_load32(data + 4L * (message->simd + lane)));
   }

   if (message->returns) {
      merge_vector(eu_at(thread, op->dst), load_vector(results), reach.mask, 4);
      merge_vector(eu_at(thread, op->dst + 32), load_vector(results + 8),
                   reach.mask >> 8, 4);
   }

   thread->sends++;
   return op + 1;
}

static ALWAYS_INLINE void
copy_registers(uint8_t *to, const uint8_t *from, size_t bytes)
{
   if (bytes == 16) {
      memcpy(to, from, 16);
      return;
   }

   for (size_t i = 0; i < bytes; i += 32) {
      store_vector(to + i, load_vector(from + i));

      /* Or the compiler would make a call to memcpy() of the loop. */
      __asm__ volatile("");
   }
}

const struct eu_op *
eu_run_block_read(struct eu_thread *thread, const struct eu_op *op)
{
   const struct eu_send *send = op->send;
   const struct eu_window *window = &thread->windows[send->window];
   const uint64_t offset =
      eu_block_offset(&send->message, (void *)eu_at(thread, op->src[0]));

   if (offset - window->start >= window->limit || (offset & send->misaligned) ||
       !eu_enabled(thread, op)) {
      eu_open_window(thread, send, offset);
      return eu_run_send(thread, op);
   }

   copy_registers(eu_at(thread, send->data),
                  window->host + (offset - window->start), send->bytes);
   thread->sends++;
   return eu_next(thread, op);
}

const struct eu_op *
eu_run_scratch(struct eu_thread *thread, const struct eu_op *op)
{
   const struct eu_send *send = op->send;
   const size_t offset = (size_t)send->message.offset * ISA_REG_BYTES;
   const uint32_t pointer = eu_load32(eu_at(thread, op->src[0] + 20));

   if (!thread->scratch || (pointer ^ thread->header[5]) >> 10 ||
       eu_enabled(thread, op) != op->lanes)
      return eu_run_send(thread, op);

   if (send->message.op == ISA_MSG_SCRATCH_READ)
      copy_registers(eu_at(thread, send->data), thread->scratch + offset,
                     send->bytes);
   else
      copy_registers(thread->scratch + offset, eu_at(thread, send->data),
                     send->bytes);

   thread->sends++;
   return eu_next(thread, op);
}

/* The reply goes straight to its registers, which the payload may be in. */
static const struct eu_op *
run_image(struct eu_thread *thread, const struct eu_op *op)
{
   const struct isa_message *message = &op->send->message;
   const size_t first_bytes = (size_t)message->mlen * ISA_REG_BYTES;
   uint32_t payload[EU_MESSAGE_DWORDS];
   struct eu_request request;

   request.thread = thread;
   request.op = op;
   request.message = message;
   request.mask = eu_enabled(thread, op);
   request.payload = payload;
   request.reply = (void *)eu_at(thread, op->dst);

   copy_registers((uint8_t *)payload, eu_at(thread, op->src[0]), first_bytes);
   copy_registers((uint8_t *)payload + first_bytes, eu_at(thread, op->src[1]),
                  (size_t)message->ex_mlen * ISA_REG_BYTES);
   if (request.mask && !eu_call_shared_function(&request))
      return NULL;

   thread->sends++;
   return op + 1;
}

static const struct eu_op *
run_fence(struct eu_thread *thread, const struct eu_op *op)
{
   if (eu_enabled(thread, op)) {
      eu_fence();
      if (op->send->message.rlen)
         store_vector(eu_at(thread, op->dst), splat(EU_POISON));
   }

   thread->sends++;
   return eu_next(thread, op);
}

/* The bytes that a lane moves, or 0 if the layout is not one of ours. */
static unsigned
lane_bytes(const struct isa_message *message)
{
   switch (message->op) {
   case ISA_MSG_UNTYPED_READ:
   case ISA_MSG_UNTYPED_WRITE:
      return message->channels & (message->channels + 1)
                ? 0
                : 4 * util_bitcount(message->channels);
   case ISA_MSG_BYTE_READ:
   case ISA_MSG_BYTE_WRITE:
      return message->count <= 4 ? message->count : 0;
   case ISA_MSG_DWORD_READ:
   case ISA_MSG_DWORD_WRITE:
      return message->count <= 4 ? 4 * message->count : 0;
   case ISA_MSG_ATOMIC:
      return message->qword || message->atomic == ISA_ATOMIC_CMPWR8B ? 0 : 4;
   default:
      return 0;
   }
}

/* Where these registers of the payload are, or -1 if a split divides them. */
static int
find_payload(const struct isa_inst *inst, const struct isa_message *message,
             unsigned first, unsigned count)
{
   if (first + count <= message->mlen)
      return (int)(inst->src[0].nr + first) * ISA_REG_BYTES;
   if (first >= message->mlen)
      return (int)(inst->src[1].nr + first - message->mlen) * ISA_REG_BYTES;
   return -1;
}

static eu_handler *
choose_scattered(const struct isa_inst *inst, struct eu_send *send)
{
   const struct isa_message *message = &send->message;
   const unsigned bytes = lane_bytes(message);
   const unsigned vector = message->simd / 8;
   const unsigned address_length = message->a64 ? 2 * vector : vector;
   const int addresses =
      find_payload(inst, message, message->header, address_length);
   const unsigned data_length =
      message->mlen + message->ex_mlen - message->header - address_length;
   const int data =
      data_length ? find_payload(inst, message,
                                 message->header + address_length, data_length)
                  : inst->dst.nr % ISA_GRF_COUNT * ISA_REG_BYTES;

   if (!bytes || addresses < 0 || data < 0 || (message->a64 && message->header))
      return NULL;

   send->addresses = addresses;
   send->data = data;
   send->bytes = bytes;
   send->scale = eu_address_scale(message);
   send->misaligned =
      message->op == ISA_MSG_BYTE_READ || message->op == ISA_MSG_BYTE_WRITE ? 0
                                                                            : 3;
   return message->op == ISA_MSG_ATOMIC
             ? run_atomic
             : scattered_handlers[bytes][data_length > 0];
}

eu_handler *
eu_quick_send(const struct isa_inst *inst, struct eu_send *send)
{
   const struct isa_message *message = &send->message;
   int data = inst->dst.nr * ISA_REG_BYTES;

   if (message->rlen && inst->dst.file != ISA_FILE_GRF)
      return NULL;

   switch (message->op) {
   case ISA_MSG_FENCE:
      return message->rlen <= 1 ? run_fence : NULL;

   case ISA_MSG_SAMPLE:
   case ISA_MSG_TYPED_READ:
   case ISA_MSG_TYPED_WRITE:
      return run_image;

   case ISA_MSG_BLOCK_READ:
      send->data = data + 16 * message->high;
      send->bytes = 16 * message->count;
      send->misaligned = message->unaligned ? 3 : 15;
      return message->a64 || message->bti != ISA_BTI_SLM ? eu_run_block_read
                                                         : NULL;

   case ISA_MSG_SCRATCH_WRITE:
      data = find_payload(inst, message, 1, message->count);
      FALLTHROUGH;
   case ISA_MSG_SCRATCH_READ:
      send->data = data;
      send->bytes = ISA_REG_BYTES * message->count;
      return data >= 0 && (inst->no_mask || inst->exec_size >= 8)
                ? eu_run_scratch
                : NULL;

   default:
      return choose_scattered(inst, send);
   }
}
