/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What native*.c share, as they turn a kernel's ops into AVX-512 code.
 *
 * RBX points to the thread. RAX, RCX, RDX, RSI and the two scratch masks hold
 * nothing from one op to the next.
 */

#pragma once

#include "quick.h"
#include "x86.h"

#define NATIVE_VECTORS 32

/* Mask registers 1 to 5 hold bits of the thread. */
#define NATIVE_MASKS 5
#define SCRATCH_MASK 6
#define SECOND_MASK  7

/* The bytes of the thread that vector registers stand in for. No two overlap.
 */
struct native_cache {
   uint32_t held, dirty;

   struct native_vector {
      uint16_t offset, bytes;
      uint32_t last_use;
   } vectors[NATIVE_VECTORS];
};

struct native {
   struct x86 x86;
   struct eu_kernel *kernel;

   /* The op at hand, and its number of lanes. */
   const struct eu_op *op;
   unsigned lanes;

   /* Whether this copy of the code runs only while all its lanes are active. */
   bool all_active;

   struct native_cache cache;
   uint32_t clock;

   /* The vector registers that the op at hand uses. */
   uint32_t pinned;

   struct native_mask {
      uint16_t offset, shift, lanes;
   } masks[NATIVE_MASKS];
   unsigned next_mask;

   /* The offset of the thread's MXCSR value that is in force. */
   unsigned mode;

   /* What eu_thread::flag_unread is known to hold, or -1. */
   int8_t flag_unread[2];

   /* Label i is at op i. This one returns RAX to the interpreter. */
   unsigned exit;
};

#define SCALAR(opcode, reg, operand)                                           \
   x86_scalar(&n->x86, opcode, reg, operand, 0)

#define SCALAR_IMM(opcode, operand, imm)                                       \
   x86_scalar(&n->x86, opcode, 0, operand, imm)

#define VECTOR(...) x86_vector(&n->x86, (struct x86_vector){__VA_ARGS__})

#define THREAD(member) x86_memory(RBX, EU_OFFSET(member))

/* Of the send at hand, where RCX points to the thread's windows. */
#define WINDOW(member)                                                         \
   x86_memory(RCX, n->op->send->window * sizeof(struct eu_window) +            \
                      offsetof(struct eu_window, member))

static inline struct x86_operand
native_flags(const struct eu_op *op)
{
   return x86_memory(RBX, EU_OFFSET(flags) + (size_t)op->flag * ISA_REG_BYTES);
}

/* The length of a host vector that holds the op's lanes. */
static inline unsigned
native_bytes(const struct native *n, unsigned lane_bytes)
{
   return n->lanes * lane_bytes > 32 ? 64 : 32;
}

static inline bool
native_all_enabled(const struct native *n)
{
   return n->op->enables == EU_OFFSET(all) ||
          (n->op->enables == EU_OFFSET(active) && n->all_active);
}

/* native_state.c */

/* A vector register, for as long as the op at hand lasts. */
unsigned native_vector(struct native *n);

/* Wherever these bytes of the thread now are. What follows them is garbage. */
struct x86_operand native_read(struct native *n, unsigned offset,
                               unsigned bytes);

/* The same, in a register that must not be changed. */
unsigned native_load(struct native *n, unsigned offset, unsigned bytes);

/* Takes a register of native_vector() as the new value of these bytes. */
void native_write(struct native *n, unsigned offset, unsigned bytes,
                  unsigned vector);

/* Before these bytes are read in memory, or changed there. */
void native_publish(struct native *n, unsigned offset, unsigned bytes);
void native_forget(struct native *n, unsigned offset, unsigned bytes);

/* Between instructions. */
void native_discard_temps(struct native *n);

/* Leaves all state in the thread, as the interpreter has it. */
void native_flush(struct native *n);

/* Loads the registers again, after a detour. */
void native_restore(struct native *n);
void native_forget_flags(struct native *n);

/* A mask register with a bit for each lane, from a dword of the thread. */
unsigned native_mask(struct native *n, unsigned offset, unsigned shift);

/* The same, for the caller to fill. */
unsigned native_new_mask(struct native *n, unsigned offset, unsigned shift);

/* The op's enabled lanes, or zero if it is known that all are. */
unsigned native_enabled(struct native *n);

void native_set_mode(struct native *n, unsigned mode);
void native_mark_flag(struct native *n, bool unread);

struct x86_operand native_constant(struct native *n, uint64_t value,
                                   unsigned lane_bytes);

/* native_operands.c */
struct x86_operand native_source(struct native *n, unsigned index,
                                 unsigned lane_bytes);

/* Both give a register that must not be changed. */
unsigned native_source_register(struct native *n, unsigned index,
                                unsigned lane_bytes);
unsigned native_in_register(struct native *n, struct x86_operand operand,
                            unsigned lane_bytes);

/* Copies any operand to a register. */
void native_move(struct native *n, unsigned to, struct x86_operand from,
                 unsigned bytes);

/* Each emits one instruction, and returns the new register that it fills. The
 * opcode says whether the lanes of the sources are qwords.
 */
unsigned native_unary(struct native *n, unsigned opcode, struct x86_operand a,
                      uint8_t imm);
unsigned native_binary(struct native *n, unsigned opcode, unsigned a,
                       struct x86_operand b);
unsigned native_widen(struct native *n, unsigned opcode, unsigned dwords);
unsigned native_narrow(struct native *n, unsigned opcode, unsigned vector,
                       unsigned lane_bytes);

/* native_write(), in the op's enabled lanes. */
void native_deliver(struct native *n, unsigned offset, unsigned lane_bytes,
                    unsigned vector);

static inline unsigned
native_lane_bytes(unsigned opcode)
{
   return opcode & X86_WIDE ? 8 : 4;
}

/* How a quick handler's work is done. */
struct native_rule {
   eu_handler *run;
   void (*emit)(struct native *n, const struct native_rule *rule);
   unsigned opcode;

   /* The offset of the thread's MXCSR value, or zero if any will do. */
   uint16_t mode;
   uint8_t imm;
};

/* Each ends with a rule of zeros. */
extern const struct native_rule native_alu_rules[], native_convert_rules[];

/* native_scattered.c, native_block.c and native_flow.c: false, with nothing
 * emitted, if the op is not theirs.
 */
bool native_scattered(struct native *n);
bool native_block(struct native *n);
bool native_predicate(struct native *n);
bool native_branch(struct native *n);

/* native.c: calls the op's handler, and leaves if the thread stops. */
void native_call_handler(struct native *n);

/* Counts the message, and emits its detour through the handler. `before` is
 * the cache as it was at every jump to the detour.
 */
void native_end_message(struct native *n, unsigned detour,
                        const struct native_cache *before);
