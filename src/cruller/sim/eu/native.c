/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Turns the ops of a hot kernel into host code, where the host has AVX-512.
 *
 * Its vectors and masks are so like the EU's that most ops become one or two
 * instructions, so no optimiser is needed, and translating an op takes as long
 * as interpreting it a few hundred times. An op that has no native form calls
 * its handler.
 *
 * Each stretch between branches is made twice: for when all its lanes are
 * active, and with masks. The code replaces the handlers of the ops at which a
 * thread is likely to enter. From any other, the interpreter runs on to one.
 */

#include <sys/mman.h>

#include "util/ralloc.h"

#include "native.h"

struct mapping {
   uint8_t *code;
   size_t size;
};

/* Called when a handler goes on to its next op. */
static const struct eu_op *
run_return(UNUSED struct eu_thread *thread, const struct eu_op *op)
{
   return op->original;
}

void
native_call_handler(struct native *n)
{
   struct eu_op *copy = ralloc_array(n->kernel, struct eu_op, 2);

   if (!copy) {
      n->x86.out_of_memory = true;
      return;
   }

   /* A thread that waits resumes at the copy, and gets back by the second. */
   copy[0] = *n->op;
   copy[1] = (struct eu_op){.run = run_return, .original = n->op + 1};

   native_flush(n);
   x86_plain(&n->x86, X86_VZEROUPPER);
   SCALAR(X86_LOAD | X86_WIDE, RDI, x86_register(RBX));
   x86_set_pointer(&n->x86, RSI, (uintptr_t)copy);
   SCALAR(X86_CALL, 0, x86_memory(RSI, offsetof(struct eu_op, run)));
   SCALAR(X86_TEST | X86_WIDE, RAX, x86_register(RAX));
   x86_jump(&n->x86, X86_IF_ZERO, n->exit);
}

void
native_end_message(struct native *n, unsigned detour,
                   const struct native_cache *before)
{
   const enum x86_section section = n->x86.section;
   const struct native_cache after = n->cache;
   const unsigned done = x86_label(&n->x86);

   SCALAR_IMM(X86_ADD_IMM | X86_WIDE, THREAD(sends), 1);
   x86_place(&n->x86, done);

   n->x86.section = X86_COLD;
   x86_place(&n->x86, detour);
   n->cache = *before;
   native_call_handler(n);
   n->cache = after;
   native_restore(n);
   x86_jump(&n->x86, X86_ALWAYS, done);
   n->x86.section = section;
}

static const struct native_rule *
find_rule(const struct native_rule *rule, eu_handler *run)
{
   while (rule->run && rule->run != run)
      rule++;
   return rule->run ? rule : NULL;
}

static void
translate_op(struct native *n)
{
   const struct native_rule *rule = find_rule(native_alu_rules, n->op->run);

   if (!rule)
      rule = find_rule(native_convert_rules, n->op->run);

   n->pinned = 0;
   if (rule) {
      native_set_mode(n, rule->mode);
      rule->emit(n, rule);
   } else if (n->op->run == eu_run_mark_flag) {
      native_mark_flag(n, n->op->invert);
   } else if (n->op->run != eu_run_unwind && !native_predicate(n) &&
              !native_scattered(n) && !native_block(n)) {
      native_call_handler(n);
   }
}

static void
translate_ops(struct native *n, const struct eu_op *first,
              const struct eu_op *end, bool all_active)
{
   const struct eu_kernel *kernel = n->kernel;

   n->all_active = all_active;
   for (n->op = first; n->op < end; n->op++) {
      const unsigned inst = n->op->inst;

      /* SIMD32 has been split in two. */
      if (inst < kernel->num_insts)
         n->lanes = MIN2(kernel->insts[inst].exec_size, 16);

      translate_op(n);
      if (n->op + 1 == end || n->op[1].inst != inst)
         native_discard_temps(n);
   }
   native_flush(n);
}

static void
translate_stretch(struct native *n, unsigned first, unsigned end)
{
   const struct eu_op *ops = n->kernel->ops;
   uint32_t lanes = 0;

   for (unsigned i = first; i < end; i++) {
      if (ops[i].enables == EU_OFFSET(active))
         lanes |= ops[i].lanes << ops[i].channel;
   }

   if (lanes) {
      const unsigned masked = x86_label(&n->x86);

      SCALAR(X86_LOAD, RAX, THREAD(active));
      SCALAR(X86_NOT, 0, x86_register(RAX));
      SCALAR_IMM(X86_TEST_IMM, x86_register(RAX), lanes);
      x86_jump(&n->x86, X86_IF_NOT_ZERO, masked);

      n->x86.section = X86_WARM;
      x86_place(&n->x86, masked);
      translate_ops(n, ops + first, ops + end, false);
      x86_jump(&n->x86, X86_ALWAYS, end);
      n->x86.section = X86_HOT;
   }
   translate_ops(n, ops + first, ops + end, true);
}

/* Marks the ops that start a stretch. A branch is a stretch of its own. */
static void
find_starts(const struct eu_kernel *kernel, BITSET_WORD *starts)
{
   BITSET_SET(starts, 0);
   BITSET_SET(starts, kernel->num_ops);

   for (unsigned i = 0; i < kernel->num_ops; i++) {
      const struct eu_op *op = &kernel->ops[i];

      if (eu_has_fixed_target(op->run))
         BITSET_SET(starts, i + op->jump.distance);
      if (eu_is_flow(op->run))
         BITSET_SET(starts, i);
      if (eu_is_flow(op->run) || op->run == eu_run_wait ||
          op->run == eu_run_quick_end)
         BITSET_SET(starts, i + 1);
   }
}

/* Returns the label of a function that goes to this op. */
static unsigned
emit_entry(struct native *n, unsigned index)
{
   const unsigned entry = x86_label(&n->x86);

   n->x86.section = X86_COLD;
   x86_place(&n->x86, entry);
   x86_plain(&n->x86, X86_PUSH_RBX);
   SCALAR(X86_LOAD | X86_WIDE, RBX, x86_register(RDI));
   x86_jump(&n->x86, X86_ALWAYS, index);
   n->x86.section = X86_HOT;
   return entry;
}

/* Sets the entry's label for each op that has one. */
static void
translate_kernel(struct native *n, const BITSET_WORD *starts, unsigned *entries)
{
   const struct eu_kernel *kernel = n->kernel;

   for (unsigned i = 0; i <= kernel->num_ops; i++)
      x86_label(&n->x86);
   n->exit = kernel->num_ops;
   n->mode = EU_OFFSET(mxcsr);

   for (unsigned first = 0, end; first < kernel->num_ops; first = end) {
      for (end = first + 1; !BITSET_TEST(starts, end);)
         end++;

      n->op = &kernel->ops[first];
      native_forget_flags(n);
      x86_place(&n->x86, first);

      if (!eu_is_flow(n->op->run)) {
         translate_stretch(n, first, end);
      } else if (!native_branch(n)) {
         x86_set_pointer(&n->x86, RAX, (uintptr_t)n->op);
         x86_jump(&n->x86, X86_ALWAYS, n->exit);
         continue;
      }
      entries[first] = emit_entry(n, first);
   }

   x86_place(&n->x86, n->exit);
   x86_plain(&n->x86, X86_VZEROUPPER X86_POP_RBX X86_RET);
}

static void
unmap(void *pointer)
{
   const struct mapping *mapping = pointer;

   munmap(mapping->code, mapping->size);
}

static void
install(struct native *n, const unsigned *entries)
{
   struct eu_kernel *kernel = n->kernel;
   struct mapping *mapping = ralloc(kernel, struct mapping);

   if (!mapping || !(mapping->code = x86_link(&n->x86, &mapping->size)))
      return;

   ralloc_set_destructor(mapping, unmap);
   for (unsigned i = 0; i < kernel->num_ops; i++) {
      if (entries[i]) {
         kernel->ops[i].run =
            (eu_handler *)(mapping->code +
                           x86_label_offset(&n->x86, entries[i]));
      }
   }
}

void
eu_translate(struct eu_kernel *kernel)
{
   struct native *n = rzalloc(NULL, struct native);
   if (!n)
      return;

   BITSET_WORD *starts =
      rzalloc_array(n, BITSET_WORD, BITSET_WORDS(kernel->num_ops + 1));
   unsigned *entries = rzalloc_array(n, unsigned, kernel->num_ops);

   if (starts && entries) {
      n->kernel = kernel;
      x86_init(&n->x86, n);
      find_starts(kernel, starts);
      translate_kernel(n, starts, entries);
      install(n, entries);
   }
   ralloc_free(n);
}
