/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The part of the builtin library that takes generic pointers, and so is built
 * as OpenCL C 2.0.
 *
 * A reserve_id_t, clk_event_t or queue_t is 32 bits, which travel as a private
 * pointer. Functions that take one have their mangled names spelt out.
 */

#include "address_tags.h"

#define BUILTIN       __attribute__((overloadable))
#define PURE          __attribute__((overloadable, const))
#define NAMED(symbol) __asm__(symbol)

typedef private void *handle;

/* Extending the sign makes -1 the header's CLK_NULL_EVENT. */
static handle
to_handle(int number)
{
   return (handle)(long)number;
}

static int
from_handle(handle value)
{
   return (long)value;
}

/* The translator's. */
__attribute__((const)) ulong __translate_address_tag(const void *pointer);

BUILTIN void mem_fence(cl_mem_fence_flags flags);

#define ATOMICS(T)                                                             \
   BUILTIN T atomic_add(volatile global T *object, T operand);                 \
   BUILTIN T atomic_sub(volatile global T *object, T operand);                 \
   BUILTIN T atomic_min(volatile global T *object, T operand);                 \
   BUILTIN T atomic_xchg(volatile global T *object, T value);                  \
   BUILTIN T atomic_cmpxchg(volatile global T *object, T expected, T value);
ATOMICS(int)
ATOMICS(uint)
#undef ATOMICS

global void *
__to_global(void *pointer)
{
   return __translate_address_tag(pointer) == CRULLER_TAG_GLOBAL
             ? (global void *)pointer
             : (global void *)0;
}

local void *
__to_local(void *pointer)
{
   return __translate_address_tag(pointer) == CRULLER_TAG_LOCAL
             ? (local void *)pointer
             : (local void *)0;
}

private
void *
__to_private(void *pointer)
{
   return __translate_address_tag(pointer) == CRULLER_TAG_PRIVATE
             ? (private void *)pointer
             : (private void *)0;
}

BUILTIN cl_mem_fence_flags
get_fence(const void *pointer)
{
   return __translate_address_tag(pointer) == CRULLER_TAG_LOCAL
             ? CLK_LOCAL_MEM_FENCE
             : CLK_GLOBAL_MEM_FENCE;
}

BUILTIN cl_mem_fence_flags
get_fence(void *pointer)
{
   return get_fence((const void *)pointer);
}

BUILTIN void
atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                       memory_scope scope)
{
   if (order != memory_order_relaxed)
      mem_fence(flags);
}

/* What comes before an atomic operation, and what after. */
void
__clc_release(const void *object, memory_order order)
{
   if (order != memory_order_relaxed && order != memory_order_acquire)
      mem_fence(get_fence(object));
}

void
__clc_acquire(const void *object, memory_order order)
{
   if (order != memory_order_relaxed && order != memory_order_release)
      mem_fence(get_fence(object));
}

#include "enqueue.inc"
#include "pipes.inc"
