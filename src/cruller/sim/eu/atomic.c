/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The data port's atomic operations, which other host threads may race with.
 */

#include <math.h>

#include "util/u_math.h"

#include "eu_private.h"

static ALWAYS_INLINE uint64_t
apply(enum isa_atomic operation, unsigned bits, uint64_t old, uint64_t a,
      uint64_t b)
{
   const bool less = util_sign_extend(a, bits) < util_sign_extend(old, bits);

   switch (operation) {
   case ISA_ATOMIC_AND:
      return old & a;
   case ISA_ATOMIC_OR:
      return old | a;
   case ISA_ATOMIC_XOR:
      return old ^ a;
   case ISA_ATOMIC_MOV:
      return a;
   case ISA_ATOMIC_INC:
      return old + 1;
   case ISA_ATOMIC_DEC:
   case ISA_ATOMIC_PREDEC:
      return old - 1;
   case ISA_ATOMIC_ADD:
      return old + a;
   case ISA_ATOMIC_SUB:
      return old - a;
   case ISA_ATOMIC_REVSUB:
      return a - old;
   case ISA_ATOMIC_IMAX:
      return less ? old : a;
   case ISA_ATOMIC_IMIN:
      return less ? a : old;
   case ISA_ATOMIC_UMAX:
      return MAX2(old, a);
   case ISA_ATOMIC_UMIN:
      return MIN2(old, a);
   case ISA_ATOMIC_FMAX:
      return isnan(uif(old)) || uif(a) > uif(old) ? a : old;
   case ISA_ATOMIC_FMIN:
      return isnan(uif(old)) || uif(a) < uif(old) ? a : old;
   case ISA_ATOMIC_FCMPWR:
      return uif(old) == uif(a) ? b : old;
   default:
      return old == a ? b : old;
   }
}

uint64_t
eu_atomic(const struct isa_message *message, void *memory, uint64_t source0,
          uint64_t source1)
{
   const enum isa_atomic operation = message->atomic;
   uint64_t before, after;

   if (message->qword) {
      _Atomic uint64_t *target = memory;

      before = atomic_load(target);
      do
         after = apply(operation, 64, before, source0, source1);
      while (!atomic_compare_exchange_weak(target, &before, after));
   } else if (message->a64 || message->bti != ISA_BTI_SLM) {
      _Atomic uint32_t *target = memory;
      uint32_t old = atomic_load(target);

      do
         after = apply(operation, 32, old, source0, source1);
      while (!atomic_compare_exchange_weak(target, &old, after));
      before = old;
   } else {
      /* One host thread runs the whole group. */
      before = eu_load32(memory);
      after = apply(operation, 32, before, source0, source1);
      eu_store32(memory, after);
   }

   return operation == ISA_ATOMIC_PREDEC ? after : before;
}
