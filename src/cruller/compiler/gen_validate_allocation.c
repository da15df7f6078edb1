/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Proves that each operand is where the allocator says, sharing none of its
 * code or analyses.
 *
 * It follows one lane, and tracks which dword of which value that lane would
 * find in each dword of the registers and of scratch. At a divergent branch the
 * lane either goes with the thread or waits at its target, while the thread
 * runs on along physical edges. What the thread writes meanwhile destroys all
 * but the written value's own contents, which the mask protects.
 */

#include "gen_passes.h"
#include "util/hash_table.h"

#define FILE_DWORDS (GEN_FILE_BYTES / 4)
#define NOTHING     0
#define ACTIVE      UINT32_MAX

/* The contents on entering a block, for a lane that is active or that waits
 * for some block.
 */
struct state {
   uint32_t block, waits_for;
   bool queued;
   uint32_t contents[];
};

/* Where the thread can go from a block besides the next one. */
struct exits {
   const struct gen_instr *jump, *end;

   /* The block at whose end the thread lands when no lane is left. */
   uint32_t join;
};

struct check {
   struct gen_shader *shader;
   unsigned size;

   /* The tag of each value's first dword. The payload's dwords come first. */
   uint32_t *tags;

   /* By tag: whether any instruction writes it, or any transfer copies it. */
   bool *written, *copied;

   struct exits *exits;
   struct hash_table_u64 *states;
   struct util_dynarray *queues;
   unsigned first_queued;
};

static void
meet(struct check *c, uint32_t block, uint32_t waits_for,
     const uint32_t *contents)
{
   const uint64_t key = (uint64_t)waits_for << 32 | block;
   struct state *state = _mesa_hash_table_u64_search(c->states, key);
   bool changed = !state;

   if (!state) {
      state = ralloc_size(c, sizeof(*state) + c->size * sizeof(*contents));
      *state = (struct state){.block = block, .waits_for = waits_for};
      memcpy(state->contents, contents, c->size * sizeof(*contents));
      _mesa_hash_table_u64_insert(c->states, key, state);
   }

   for (unsigned i = 0; i < c->size; i++) {
      if (state->contents[i] != contents[i] && state->contents[i] != NOTHING) {
         state->contents[i] = NOTHING;
         changed = true;
      }
   }

   if (changed && !state->queued) {
      state->queued = true;
      util_dynarray_append(&c->queues[block], struct state *, state);
      c->first_queued = MIN2(c->first_queued, block);
   }
}

/* Lists the dwords that an operand touches, counted from its value's start. */
static unsigned
list_dwords(const struct gen_instr *instr, const struct gen_ref *ref,
            unsigned *dwords)
{
   const bool is_run =
      gen_is_send(instr) ||
      (instr->src[0].file == GEN_FILE_INDIRECT && ref != &instr->dst);
   const unsigned lanes = is_run || !ref->stride ? 1 : instr->exec_size;
   const unsigned bytes =
      is_run ? gen_ref_span(instr, ref) : gen_type_bytes(*ref);
   unsigned count = 0;

   for (unsigned lane = 0; lane < lanes; lane++) {
      for (unsigned byte = 0; byte < bytes; byte += 4)
         dwords[count++] = (ref->offset + lane * ref->stride + byte) / 4;
   }

   return count;
}

static void
copy_contents(struct check *c, uint32_t *contents, unsigned to, unsigned from,
              unsigned count)
{
   memmove(&contents[to], &contents[from], count * sizeof(*contents));

   for (unsigned i = 0; i < count; i++)
      c->copied[contents[to + i]] = true;
}

static void
run_transfer(struct check *c, const struct gen_instr *instr, uint32_t *contents)
{
   const struct isa_message *message = &instr->message;
   const unsigned slot = FILE_DWORDS + message->offset * GEN_REG / 4;
   const unsigned dwords = message->count * GEN_REG / 4;

   if (!gen_is_send(instr))
      copy_contents(c, contents, instr->dst.offset / 4,
                    instr->src[0].offset / 4, instr->exec_size);
   else if (message->op == ISA_MSG_SCRATCH_READ)
      copy_contents(c, contents, instr->dst.offset / 4, slot, dwords);
   else if (message->ex_mlen)
      copy_contents(c, contents, slot, instr->src[1].offset / 4, dwords);
   else
      copy_contents(c, contents, slot, (instr->src[0].offset + GEN_REG) / 4,
                    dwords);
}

/* A write outdates every copy of those dwords, which are in rising order. */
static void
forget_copies(const struct check *c, uint32_t *contents, uint32_t first_tag,
              const unsigned *dwords, unsigned count)
{
   bool is_copied = false;

   for (unsigned i = 0; i < count; i++)
      is_copied |= c->copied[first_tag + dwords[i]];

   for (unsigned j = 0; is_copied && j < c->size; j++) {
      const uint32_t dword = contents[j] - first_tag;

      for (unsigned i = 0; dword <= dwords[count - 1] && i < count; i++) {
         if (dword == dwords[i])
            contents[j] = NOTHING;
      }
   }
}

static void
run_instr(struct check *c, struct gen_instr *instr, bool active,
          uint32_t *contents)
{
   gen_foreach_ref(instr, ref) {
      const bool is_value = ref->file == GEN_FILE_VALUE;
      unsigned dwords[FILE_DWORDS];

      if (!is_value && ref->file != GEN_FILE_FIXED &&
          ref->file != GEN_FILE_INDIRECT)
         continue;

      const uint32_t first_tag = is_value ? c->tags[ref->value] : 1;
      const unsigned count = list_dwords(instr, ref, dwords);

      if (active && ref == &instr->dst)
         forget_copies(c, contents, first_tag, dwords, count);

      for (unsigned i = count; i-- > 0;) {
         const uint32_t tag = first_tag + dwords[i];
         uint32_t *held = &contents[ref->location / 4 + dwords[i]];

         if (ref != &instr->dst) {
            if (active && c->written[tag] && *held != tag)
               gen_fail(c->shader,
                        "internal error: dword %u of %s %u is not at byte %u",
                        dwords[i], is_value ? "value" : "the payload",
                        ref->value, ref->location);
         } else if (active) {
            *held = tag;
         } else if (*held != tag) {
            *held = NOTHING;
         }
      }
   }
}

/* Sends the thread from one block to another, past or to a waiting lane. */
static void
follow(struct check *c, uint32_t from, uint32_t to, uint32_t waits_for,
       const uint32_t *contents)
{
   const bool inside_repeated_part = to < waits_for && waits_for <= from;

   if (to == waits_for)
      meet(c, to, ACTIVE, contents);
   else if (to <= from ? !inside_repeated_part
                       : waits_for <= from || to < waits_for)
      meet(c, to, waits_for, contents);
}

/* The ways on from the marker that closes a block's branch or loop body. After
 * a jump the thread may be empty of lanes, and pass one such marker after
 * another.
 */
static void
follow_end(struct check *c, const struct gen_block *block, uint32_t waits_for,
           const uint32_t *contents, bool empty)
{
   const struct exits *exits = &c->exits[block->index];
   const struct gen_instr *end = exits->end;
   const uint32_t index = block->index;

   if (end->op == GEN_OP_END_LOOP) {
      uint32_t header = index;

      while (c->exits[header - 1].end->construct != end->construct)
         header--;

      follow(c, index, header, waits_for, contents);

      /* A lane that has continued keeps the loop going. */
      if (waits_for != header)
         follow(c, index, index + 1, waits_for, contents);
      return;
   }

   follow(c, index, index + 1, waits_for, contents);

   if (end->op == GEN_OP_IF)
      follow(c, index, block->successors[1]->index, waits_for, contents);
   else if ((empty || end->op == GEN_OP_ELSE) && waits_for != index + 1)
      follow_end(c, &c->shader->blocks[exits->join], waits_for, contents,
                 empty);
}

static const struct gen_instr *
first_marker(const struct check *c, const struct gen_block *block)
{
   const struct exits *exits = &c->exits[block->index];

   return exits->jump ? exits->jump : exits->end;
}

static void
follow_physical(struct check *c, const struct gen_block *block,
                uint32_t waits_for, const uint32_t *contents)
{
   const struct gen_instr *marker = first_marker(c, block);

   if (!marker)
      return;

   if (marker->construct->divergent) {
      follow_end(c, block, waits_for, contents, marker->op >= GEN_OP_BREAK);
      return;
   }

   for (unsigned i = 0; i < 2 && block->successors[i]; i++)
      follow(c, block->index, block->successors[i]->index, waits_for, contents);
}

static void
run_block(struct check *c, const struct state *state, uint32_t *contents)
{
   struct gen_block *block = &c->shader->blocks[state->block];
   const bool active = state->waits_for == ACTIVE;

   memcpy(contents, state->contents, c->size * sizeof(*contents));

   gen_foreach_instr(block, instr) {
      if (instr->is_transfer)
         run_transfer(c, instr, contents);
      else
         run_instr(c, instr, active, contents);
   }

   if (!active) {
      follow_physical(c, block, state->waits_for, contents);
      return;
   }

   const struct gen_instr *marker = first_marker(c, block);

   for (unsigned i = 0; i < 2 && block->successors[i]; i++) {
      const uint32_t target = block->successors[i]->index;

      meet(c, target, ACTIVE, contents);

      if (marker->construct->divergent && marker->op != GEN_OP_END_LOOP &&
          (target != block->index + 1 || marker->op == GEN_OP_BREAK))
         follow_physical(c, block, target, contents);
   }
}

static void
survey(struct check *c)
{
   struct gen_shader *shader = c->shader;
   uint32_t *joins = rzalloc_array(c, uint32_t, shader->num_blocks + 1);
   unsigned depth = 0;

   for (unsigned i = shader->num_blocks; i-- > 0;) {
      struct exits *exits = &c->exits[i];

      gen_foreach_instr(&shader->blocks[i], instr) {
         unsigned dwords[FILE_DWORDS];

         if (instr->op == GEN_OP_BREAK || instr->op == GEN_OP_CONTINUE)
            exits->jump = instr;
         else if (gen_is_marker(instr))
            exits->end = instr;

         if (instr->dst.file != GEN_FILE_VALUE)
            continue;

         for (unsigned j = list_dwords(instr, &instr->dst, dwords); j-- > 0;)
            c->written[c->tags[instr->dst.value] + dwords[j]] = true;
      }

      exits->join = joins[depth];

      if (!exits->end)
         continue;
      if (exits->end->op == GEN_OP_IF || exits->end->op == GEN_OP_LOOP)
         depth--;
      else
         joins[depth += exits->end->op != GEN_OP_ELSE] = i;
   }
}

void
gen_validate_allocation(struct gen_shader *shader)
{
   struct check *c = rzalloc(NULL, struct check);
   unsigned num_tags = 1 + FILE_DWORDS;

   c->shader = shader;
   c->size = FILE_DWORDS + shader->kernel->code.scratch_size / 4;
   c->tags = ralloc_array(c, uint32_t, gen_num_values(shader));
   c->exits = rzalloc_array(c, struct exits, shader->num_blocks);
   c->queues = rzalloc_array(c, struct util_dynarray, shader->num_blocks);
   c->states = _mesa_hash_table_u64_create(c);

   for (unsigned i = 0; i < gen_num_values(shader); i++) {
      c->tags[i] = num_tags;
      num_tags += gen_value(shader, i)->bytes / 4;
   }

   for (unsigned i = 0; i < shader->num_blocks; i++)
      util_dynarray_init(&c->queues[i], c);

   c->written = rzalloc_array(c, bool, num_tags);
   c->copied = rzalloc_array(c, bool, num_tags);
   survey(c);

   uint32_t *contents = rzalloc_array(c, uint32_t, c->size);
   for (unsigned i = 0; i < shader->payload_regs * GEN_REG / 4; i++) {
      contents[i] = 1 + i;
      c->written[1 + i] = true;
   }

   meet(c, 0, ACTIVE, contents);

   while (c->first_queued < shader->num_blocks && !shader->error) {
      struct util_dynarray *queue = &c->queues[c->first_queued];

      if (!queue->size) {
         c->first_queued++;
         continue;
      }

      struct state *state = util_dynarray_pop(queue, struct state *);
      state->queued = false;
      run_block(c, state, contents);
   }

   ralloc_free(c);
}
