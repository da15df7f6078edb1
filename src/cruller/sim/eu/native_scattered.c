/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Scattered reads and writes as native code, for the case that quick_send.c
 * serves. Anything else takes a detour through the op's handler, before a byte
 * has moved.
 *
 * RSI is the window's host memory. The thread's temporaries, which a message
 * does not use, take what must be read back lane by lane.
 */

#include "native.h"

#define ROW_BYTES 16

#define LANE_PLACES EU_OFFSET(temps)
#define LANE_ROWS   (EU_OFFSET(temps) + 128)

struct access {
   const struct eu_send *send;
   unsigned bytes, channels;

   /* Of a host vector with a dword for each lane. */
   unsigned length;

   /* Each lane's offset from RSI, and the mask of those enabled, or zero. */
   unsigned offsets, enabled;

   /* The registers of each channel, and some for passing use. */
   unsigned data[4], rows[4], spare[2];

   unsigned detour;
};

/* Leaves in RDX what offsets must be below. A read may take `extra` bytes more
 * than it needs, so it keeps that far from the window's end.
 */
static void
find_window(struct native *n, const struct access *a, unsigned extra)
{
   const struct isa_message *message = &a->send->message;

   if (!message->a64 && message->bti == ISA_BTI_SLM) {
      SCALAR(X86_LOAD | X86_WIDE, RSI, THREAD(worker));
      SCALAR(X86_LEA, RSI, x86_memory(RSI, offsetof(struct eu_worker, slm)));
      SCALAR(X86_LOAD, RDX, THREAD(slm_size));
      extra += a->bytes - 1;
   } else {
      SCALAR(X86_LOAD | X86_WIDE, RCX, THREAD(windows));
      SCALAR(X86_LOAD | X86_WIDE, RSI, WINDOW(host));
      SCALAR(X86_LOAD, RDX, WINDOW(limit));
   }

   if (extra) {
      SCALAR_IMM(X86_SUB_IMM, x86_register(RDX), extra);
      x86_jump(&n->x86, X86_IF_BELOW, a->detour);
   }
}

static void
find_offsets(struct native *n, const struct access *a,
             const unsigned addresses[2])
{
   const struct eu_send *send = a->send;
   struct x86_operand start = WINDOW(start);
   unsigned from = addresses[0];

   if (!send->message.a64) {
      if (send->scale) {
         VECTOR(VPSLLD, a->length, a->offsets, 0, x86_register(from),
                send->scale);
         from = a->offsets;
      }

      start.broadcast = 4;
      if (send->message.bti == ISA_BTI_SLM) {
         VECTOR(VPANDD, a->length, a->offsets, from,
                native_constant(n, EU_SLM_ADDRESS_MASK, 4));
      } else {
         VECTOR(VPSUBD, a->length, a->offsets, from, start);
      }
      return;
   }

   start.broadcast = 8;
   for (unsigned i = 0; i < n->lanes / 8; i++) {
      const unsigned part = i ? a->spare[0] : a->offsets;

      VECTOR(VPANDD | X86_WIDE, 64, part, addresses[i],
             native_constant(n, EU_ADDRESS_MASK, 8));
      VECTOR(VPSUBQ, 64, part, part, start);
      VECTOR(VPMINUD | X86_WIDE, 64, part, part,
             native_constant(n, UINT32_MAX, 8));
      VECTOR(VPMOVQD_TO, 64, part, 0, x86_register(part));
   }
   if (n->lanes == 16) {
      VECTOR(VINSERTI64X4, 64, a->offsets, a->offsets,
             x86_register(a->spare[0]), 1);
   }
}

static void
check_offsets(struct native *n, const struct access *a)
{
   const unsigned misaligned = a->send->misaligned;

   VECTOR(VPBROADCASTD_GENERAL, a->length, a->spare[0], 0, x86_register(RDX));
   VECTOR(VPCMPUD, a->length, SCRATCH_MASK, a->offsets,
          x86_register(a->spare[0]), X86_LESS + X86_NOT_THAT, a->enabled);
   if (misaligned) {
      VECTOR(VPTESTMD, a->length, SECOND_MASK, a->offsets,
             native_constant(n, misaligned, 4), .mask = a->enabled);
   }
   SCALAR(X86_KORTEST, SCRATCH_MASK,
          x86_register(misaligned ? SECOND_MASK : SCRATCH_MASK));
   x86_jump(&n->x86, X86_IF_NOT_ZERO, a->detour);
}

/* Goes on if lanes are adjacent, and returns where the first one is. */
static struct x86_operand
jump_unless_adjacent(struct native *n, const struct access *a, unsigned label)
{
   const unsigned firsts = a->spare[0], first = a->spare[1];
   uint32_t distances[16];

   for (unsigned lane = 0; lane < 16; lane++)
      distances[lane] = lane * a->bytes;

   VECTOR(VPSUBD, a->length, firsts, a->offsets,
          x86_constant(&n->x86, distances, sizeof(distances)));
   VECTOR(VPBROADCASTD, a->length, first, 0, x86_register(a->offsets));
   VECTOR(VPCMPD, a->length, SCRATCH_MASK, firsts, x86_register(first),
          X86_EQUAL + X86_NOT_THAT, a->enabled);
   SCALAR(X86_KORTEST, SCRATCH_MASK, x86_register(SCRATCH_MASK));
   x86_jump(&n->x86, X86_IF_NOT_ZERO, label);

   /* A disabled first lane may lie before the window. */
   VECTOR(VMOVD_TO, 16, a->offsets, 0, x86_register(RAX));
   SCALAR(X86_LOAD_SIGNED, RAX, x86_register(RAX));
   return x86_indexed(RSI, RAX);
}

static void
read_elements(struct native *n, const struct access *a)
{
   const unsigned scattered = x86_label(&n->x86), both = x86_label(&n->x86);
   const struct x86_operand first = jump_unless_adjacent(n, a, scattered);
   const unsigned opcode = a->bytes == 1   ? VPMOVZXBD
                           : a->bytes == 2 ? VPMOVZXWD
                                           : VMOVDQU32;
   const unsigned data = a->data[0];

   VECTOR(opcode, a->length, data, 0, first, .mask = a->enabled);
   x86_jump(&n->x86, X86_ALWAYS, both);

   /* A gather clears its mask, and merges into its destination. */
   x86_place(&n->x86, scattered);
   if (a->enabled) {
      SCALAR(X86_KMOV, SCRATCH_MASK, x86_register(a->enabled));
   } else {
      SCALAR_IMM(X86_MOV_IMM, x86_register(RAX), UINT16_MAX);
      SCALAR(X86_KMOV_FROM_GENERAL, SCRATCH_MASK, x86_register(RAX));
      VECTOR(VPXORD, 16, data, data, x86_register(data));
   }
   VECTOR(VPGATHERDD, a->length, data, 0, x86_indexed(RSI, a->offsets),
          .mask = SCRATCH_MASK);
   x86_place(&n->x86, both);

   if (a->bytes < 4) {
      const uint32_t element = BITFIELD_MASK(8 * a->bytes);

      VECTOR(VPANDD, a->length, data, data, native_constant(n, element, 4),
             .mask = a->enabled);
      VECTOR(VPORD, a->length, data, data,
             native_constant(n, EU_POISON & ~element, 4), .mask = a->enabled);
   }
}

/* Swaps rows and columns in each 128 bits, and gives the first `count`. Row i
 * has lanes i, i + 4 and so on. `from` may be the access's own rows.
 */
static void
transpose(struct native *n, const struct access *a, const unsigned from[4],
          const unsigned to[4], unsigned count, unsigned mask)
{
   const unsigned pairs[4] = {a->spare[0], a->spare[1], a->offsets, a->rows[0]};

   for (unsigned i = 0; i < (count > 2 ? 4 : 2); i++) {
      VECTOR(i < 2 ? VPUNPCKLDQ : VPUNPCKHDQ, a->length, pairs[i],
             from[i % 2 * 2], x86_register(from[i % 2 * 2 + 1]));
   }

   /* The first row is the last to be written, since it holds a pair. */
   for (unsigned i = count; i-- > 0;) {
      const unsigned whole = mask ? a->rows[1] : to[i];

      VECTOR(i % 2 ? VPUNPCKHQDQ : VPUNPCKLQDQ, a->length, whole,
             pairs[i / 2 * 2], x86_register(pairs[i / 2 * 2 + 1]));
      if (mask)
         VECTOR(VMOVDQU32, a->length, to[i], 0, x86_register(whole),
                .mask = mask);
   }
}

static void
read_rows(struct native *n, const struct access *a)
{
   /* Disabled lanes go to the start, which is safe to read. */
   if (a->enabled) {
      VECTOR(VMOVDQU32, a->length, a->offsets, 0, x86_register(a->offsets),
             .mask = a->enabled, .zeroing = true);
   }
   VECTOR(VMOVDQU32_TO, a->length, a->offsets, 0, x86_memory(RBX, LANE_PLACES));

   for (size_t lane = 0; lane < n->lanes; lane++) {
      const unsigned row = a->rows[lane % 4];

      SCALAR(X86_LOAD, RAX, x86_memory(RBX, LANE_PLACES + 4 * lane));
      if (lane < 4) {
         VECTOR(VMOVDQU32, ROW_BYTES, row, 0, x86_indexed(RSI, RAX));
      } else {
         VECTOR(VINSERTI32X4, lane < 8 ? 32 : 64, row, row,
                x86_indexed(RSI, RAX), lane / 4);
      }
   }
   transpose(n, a, a->rows, a->data, a->channels, a->enabled);
}

/* Each lane's host address. Disabled lanes write to a spare temporary. */
static void
store_pointers(struct native *n, const struct access *a)
{
   const unsigned pointers = a->spare[0], base = a->spare[1];

   for (size_t half = 0; half < n->lanes / 8; half++) {
      VECTOR(VEXTRACTI64X4_TO, 64, a->offsets, 0, x86_register(pointers), half);
      VECTOR(VPMOVZXDQ, 64, pointers, 0, x86_register(pointers));
      VECTOR(VPBROADCASTD_GENERAL | X86_WIDE, 64, base, 0, x86_register(RSI));
      VECTOR(VPADDQ, 64, pointers, pointers, x86_register(base));

      if (a->enabled) {
         SCALAR(X86_KMOV_TO_GENERAL, RAX, x86_register(a->enabled));
         SCALAR(X86_NOT, 0, x86_register(RAX));
         SCALAR_IMM(X86_SHR_IMM, x86_register(RAX), 8 * (int)half);
         SCALAR(X86_KMOV_FROM_GENERAL, SCRATCH_MASK, x86_register(RAX));
         SCALAR(X86_LEA, RAX, x86_memory(RBX, LANE_ROWS + 4L * 64));
         VECTOR(VPBROADCASTD_GENERAL | X86_WIDE, 64, pointers, 0,
                x86_register(RAX), .mask = SCRATCH_MASK);
      }
      VECTOR(VMOVDQU32_TO, 64, pointers, 0,
             x86_memory(RBX, LANE_PLACES + 64 * half));
   }
}

static void
copy_to_pointer(struct native *n, const struct access *a, size_t from)
{
   if (a->bytes == ROW_BYTES) {
      VECTOR(VMOVDQU32, ROW_BYTES, a->spare[0], 0, x86_memory(RBX, from));
      VECTOR(VMOVDQU32_TO, ROW_BYTES, a->spare[0], 0, x86_memory(RAX, 0));
      return;
   }

   for (size_t at = 0; at < a->bytes; at += 8) {
      const unsigned left = a->bytes - at, wide = left >= 8 ? X86_WIDE : 0;

      SCALAR(X86_LOAD | wide, RDX, x86_memory(RBX, from + at));
      SCALAR(left == 1   ? X86_STORE_BYTE
             : left == 2 ? X86_STORE_WORD
                         : X86_STORE | wide,
             RDX, x86_memory(RAX, at));
   }
}

/* From the last lane to the first, as data_port.c does. */
static void
write_each_lane(struct native *n, const struct access *a)
{
   store_pointers(n, a);

   if (a->channels == 1) {
      VECTOR(VMOVDQU32_TO, a->length, a->data[0], 0,
             x86_memory(RBX, LANE_ROWS));
   } else {
      transpose(n, a, a->data, a->rows, 4, 0);
      for (size_t i = 0; i < 4; i++) {
         VECTOR(VMOVDQU32_TO, a->length, a->rows[i], 0,
                x86_memory(RBX, LANE_ROWS + 64 * i));
      }
   }

   for (size_t lane = n->lanes; lane-- > 0;) {
      SCALAR(X86_LOAD | X86_WIDE, RAX, x86_memory(RBX, LANE_PLACES + 8 * lane));
      copy_to_pointer(n, a,
                      LANE_ROWS + (a->channels == 1
                                      ? 4 * lane
                                      : lane % 4 * 64 + lane / 4 * ROW_BYTES));
   }
}

static void
write_elements(struct native *n, const struct access *a)
{
   const enum x86_section section = n->x86.section;
   const unsigned scattered = x86_label(&n->x86), both = x86_label(&n->x86);
   const struct x86_operand first = jump_unless_adjacent(n, a, scattered);
   const unsigned opcode = a->bytes == 1   ? VPMOVDB_TO
                           : a->bytes == 2 ? VPMOVDW_TO
                                           : VMOVDQU32_TO;

   VECTOR(opcode, a->length, a->data[0], 0, first, .mask = a->enabled);
   x86_place(&n->x86, both);

   n->x86.section = X86_COLD;
   x86_place(&n->x86, scattered);
   write_each_lane(n, a);
   x86_jump(&n->x86, X86_ALWAYS, both);
   n->x86.section = section;
}

/* Takes every register first, so that all ways on agree on the cache. */
static void
take_registers(struct native *n, struct access *a, bool write,
               unsigned addresses[2])
{
   const struct eu_send *send = a->send;
   const bool a64 = send->message.a64;

   for (unsigned i = 0; i < (a64 ? n->lanes / 8 : 1); i++)
      addresses[i] =
         native_load(n, send->addresses + 64 * i, a64 ? 64 : a->length);

   for (unsigned i = 0; i < 4; i++) {
      const unsigned offset = send->data + i * a->length;

      if (i >= a->channels) {
         a->data[i] = a->data[0];
      } else if (write) {
         a->data[i] = native_load(n, offset, a->length);
      } else {
         a->data[i] = native_vector(n);
         if (a->enabled)
            native_move(n, a->data[i], native_read(n, offset, a->length),
                        a->length);
      }

      if (a->channels > 1)
         a->rows[i] = native_vector(n);
   }

   a->offsets = native_vector(n);
   a->spare[0] = native_vector(n);
   a->spare[1] = native_vector(n);
}

bool
native_scattered(struct native *n)
{
   bool write;

   if (!eu_is_quick_scattered(n->op->run, &write) ||
       n->op->send->message.header || n->op->send->message.simd != n->lanes)
      return false;

   const struct eu_send *send = n->op->send;
   const unsigned moved = x86_label(&n->x86);
   unsigned addresses[2] = {0};
   struct access a = {
      .send = send,
      .bytes = send->bytes,
      .channels = DIV_ROUND_UP(send->bytes, 4),
      .length = 4 * n->lanes,
      .enabled = native_enabled(n),
   };

   a.detour = x86_label(&n->x86);
   native_set_mode(n, EU_OFFSET(mxcsr));
   take_registers(n, &a, write, addresses);

   const struct native_cache before = n->cache;

   if (a.enabled) {
      SCALAR(X86_KORTEST, a.enabled, x86_register(a.enabled));
      x86_jump(&n->x86, X86_IF_ZERO, moved);
   }

   find_window(n, &a, write ? 0 : (a.channels > 1 ? ROW_BYTES : 4) - a.bytes);
   find_offsets(n, &a, addresses);
   check_offsets(n, &a);

   if (a.channels > 1)
      (write ? write_each_lane : read_rows)(n, &a);
   else
      (write ? write_elements : read_elements)(n, &a);

   x86_place(&n->x86, moved);
   for (unsigned i = 0; i < a.channels && !write; i++)
      native_write(n, send->data + i * a.length, a.length, a.data[i]);

   native_end_message(n, a.detour, &before);
   return true;
}
