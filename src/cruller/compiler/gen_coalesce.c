/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Merges the two sides of copies into one value, which ends SSA form.
 *
 * A phi's copies merge whole values whose lives do not overlap. Values that
 * are written under the mask share a lane layout, so only what one lane can see
 * matters, and their lives follow logical edges. An unmasked write reaches the
 * lanes that wait elsewhere too, so those lives follow physical edges as well.
 * So does that of a value which is read across lanes: its readers need it when
 * its own lanes no longer do.
 *
 * A loop's phi keeps its place through the whole loop, even while its value is
 * dead. So the result that ends that value's life, its heir, goes there too.
 *
 * A payload's copies merge a value into a part of a larger one, so that it is
 * computed in place.
 */

#include "gen_builder.h"
#include "gen_passes.h"

/* A part keeps its whole payload alive: this many instructions at the most
 * before and after its copy.
 */
#define MAX_PART_DISTANCE 96

/* Thousands of values that each live through thousands of blocks would take
 * quadratic time. Past this, the remaining values keep their copies.
 */
#define MAX_WALKS_PER_BLOCK 256

/* Instruction i reads at point 2i and writes at point 2i + 1. */
struct segment {
   uint32_t first, last;
};

struct node {
   /* Where it has been merged to: itself, at first. */
   uint32_t parent, offset;

   /* The first write and the last access. */
   uint32_t first, last;
   const struct gen_block *block;
   bool unmasked, crosses_lanes, is_copied;

   /* Only heirs, and values that a phi's copy names, have segments. */
   bool in_phi;
   struct util_dynarray segments;
};

struct heir {
   uint32_t from, to;
};

struct coalesce {
   struct gen_shader *shader;
   void *mem_ctx;
   struct node *nodes;
   struct segment *blocks;

   /* For the first block of a divergent loop, its last. */
   const struct gen_block **latches;

   /* For each block, the last value found to be live at its end, plus one. */
   uint32_t *live_out;
   struct util_dynarray worklist;
   uint64_t blocks_walked;
};

/* Whether an operand of a copy is all of its value, and lies as the other does.
 */
static bool
is_whole(const struct gen_shader *shader, const struct gen_instr *copy,
         const struct gen_ref *ref)
{
   const unsigned lane_bytes = gen_type_bytes(copy->dst);

   return ref->file == GEN_FILE_VALUE && ref->offset == 0 &&
          ref->stride == (copy->exec_size == 1 ? 0 : lane_bytes) &&
          gen_value(shader, ref->value)->bytes ==
             gen_value_size(copy->exec_size * lane_bytes);
}

static bool
is_phi_copy(const struct gen_shader *shader, const struct gen_instr *instr)
{
   return instr->is_copy && is_whole(shader, instr, &instr->dst) &&
          is_whole(shader, instr, &instr->src[0]) &&
          (gen_value(shader, instr->dst.value)->is_web ||
           gen_value(shader, instr->src[0].value)->is_web);
}

static void
number_instrs(struct coalesce *c)
{
   uint32_t point = 2;

   gen_foreach_block(c->shader, block) {
      c->blocks[block->index].first = point;

      gen_foreach_instr(block, instr) {
         gen_foreach_value_ref(instr, ref) {
            c->nodes[ref->value].last = point;
            c->nodes[ref->value].crosses_lanes |=
               instr->no_mask || !ref->stride;
         }

         if (instr->dst.file == GEN_FILE_VALUE) {
            struct node *node = &c->nodes[instr->dst.value];

            node->unmasked |= instr->no_mask;
            if (!node->first) {
               node->first = point + 1;
               node->block = block;
            }
         }

         if (instr->is_copy && instr->src[0].file == GEN_FILE_VALUE)
            c->nodes[instr->src[0].value].is_copied = true;

         if (is_phi_copy(c->shader, instr)) {
            c->nodes[instr->dst.value].in_phi = true;
            c->nodes[instr->src[0].value].in_phi = true;
         }

         point += 2;
      }

      c->blocks[block->index].last = point + 1;
      point += 2;
   }
}

/* The source whose place an instruction's result could take, or NULL. */
static const struct gen_ref *
inherited_source(const struct coalesce *c, const struct gen_block *block,
                 struct gen_instr *instr, uint32_t point)
{
   const struct gen_construct *loop = gen_innermost_loop(block->construct);

   if (!loop || instr->is_copy || instr->no_mask || gen_is_send(instr) ||
       !is_whole(c->shader, instr, &instr->dst))
      return NULL;

   gen_foreach_src(instr, ref) {
      if (!is_whole(c->shader, instr, ref))
         continue;

      const struct node *node = &c->nodes[ref->value];

      if (node->in_phi && node->last == point &&
          gen_innermost_loop(node->block->construct) == loop)
         return ref;
   }

   return NULL;
}

static void
add_segment(struct coalesce *c, struct node *node, uint32_t first,
            uint32_t last)
{
   node->segments.mem_ctx = c->mem_ctx;
   util_dynarray_append(&node->segments, struct segment,
                        ((struct segment){first, last}));
}

/* Whether each lane's result lands on that lane's source and on no other's. */
static bool
works_in_place(const struct gen_instr *instr, const struct gen_ref *src)
{
   return !gen_is_send(instr) && src->stride == instr->dst.stride &&
          src->offset / MAX2(src->stride, 8) ==
             instr->dst.offset / MAX2(src->stride, 8);
}

/* Gives each access a segment within its block. */
static void
add_local_segments(struct coalesce *c, struct gen_block *block)
{
   const struct segment extent = c->blocks[block->index];
   uint32_t point = extent.first;

   gen_foreach_instr(block, instr) {
      gen_foreach_value_ref(instr, ref) {
         struct node *node = &c->nodes[ref->value];
         const bool is_web = gen_value(c->shader, ref->value)->is_web;

         if (!node->in_phi)
            continue;

         if (ref == &instr->dst) {
            add_segment(c, node, point + 1, is_web ? extent.last : point + 1);
         } else {
            add_segment(c, node,
                        node->block == block && !is_web ? node->first
                                                        : extent.first,
                        point + !works_in_place(instr, ref));
         }
      }

      point += 2;
   }
}

static const struct gen_block *
block_starting_at(const struct coalesce *c, uint32_t point)
{
   unsigned low = 0, high = c->shader->num_blocks - 1;

   while (low < high) {
      const unsigned middle = (low + high) / 2;

      if (c->blocks[middle].first < point)
         low = middle + 1;
      else
         high = middle;
   }

   return c->blocks[low].first == point ? &c->shader->blocks[low] : NULL;
}

static void
mark_live_out(struct coalesce *c, unsigned value, const struct gen_block *block)
{
   struct node *node = &c->nodes[value];
   const struct segment extent = c->blocks[block->index];

   /* Physical edges can lead around the definition, to where it is not yet. */
   if (c->live_out[block->index] == value + 1 || block < node->block)
      return;

   c->live_out[block->index] = value + 1;
   add_segment(c, node, MAX2(extent.first, node->first), extent.last);

   if (block != node->block)
      util_dynarray_append(&c->worklist, const struct gen_block *, block);
}

/* A divergent loop repeats from its end, even if no lane goes that way: those
 * that have continued wait there while the others run to a last break.
 */
static void
find_latches(struct coalesce *c)
{
   struct util_dynarray ends;

   util_dynarray_init(&ends, c->mem_ctx);

   for (unsigned i = c->shader->num_blocks - 1; i-- > 0;) {
      const struct gen_block *block = &c->shader->blocks[i];
      const struct gen_instr *marker =
         list_last_entry(&block->instrs, struct gen_instr, link);

      if (marker->op == GEN_OP_END_LOOP && marker->construct->divergent)
         util_dynarray_append(&ends, const struct gen_block *, block);
      else if (marker->op == GEN_OP_LOOP && marker->construct->divergent)
         c->latches[i + 1] = util_dynarray_pop(&ends, const struct gen_block *);
   }
}

/* Walks back from each block that uses a value to the one that defines it. */
static void
add_global_segments(struct coalesce *c, unsigned value)
{
   struct node *node = &c->nodes[value];
   const uint64_t num_blocks = c->shader->num_blocks;

   if (c->blocks_walked > MAX_WALKS_PER_BLOCK * MAX2(num_blocks, 1024)) {
      add_segment(c, node, 0, c->blocks[num_blocks - 1].last);
      return;
   }

   util_dynarray_foreach(&node->segments, struct segment, segment) {
      const struct gen_block *block = block_starting_at(c, segment->first);

      if (block)
         util_dynarray_append(&c->worklist, const struct gen_block *, block);
   }

   while (c->worklist.size) {
      const struct gen_block *block =
         util_dynarray_pop(&c->worklist, const struct gen_block *);

      c->blocks_walked++;
      for (unsigned i = 0; i < block->num_predecessors; i++)
         mark_live_out(c, value, block->predecessors[i]);

      if (node->crosses_lanes && block->index && block[-1].falls_through)
         mark_live_out(c, value, block - 1);
      if (node->crosses_lanes && c->latches[block->index])
         mark_live_out(c, value, c->latches[block->index]);
   }
}

static int
compare_segments(const void *a, const void *b)
{
   const struct segment *x = a, *y = b;

   return (x->first > y->first) - (x->first < y->first);
}

static void
sort_and_join(struct util_dynarray *array)
{
   struct segment *segments = array->data;
   const unsigned count = util_dynarray_num_elements(array, struct segment);
   unsigned last = 0;

   qsort(segments, count, sizeof(*segments), compare_segments);

   for (unsigned i = 1; i < count; i++) {
      if (segments[i].first <= segments[last].last + 1)
         segments[last].last = MAX2(segments[last].last, segments[i].last);
      else
         segments[++last] = segments[i];
   }

   array->size = (last + 1) * sizeof(*segments);
}

/* The index of the first segment that ends at the point or later. */
static unsigned
find_segment(const struct util_dynarray *array, uint32_t point)
{
   const struct segment *segments = array->data;
   unsigned low = 0, high = util_dynarray_num_elements(array, struct segment);

   while (low < high) {
      const unsigned middle = (low + high) / 2;

      if (segments[middle].last < point)
         low = middle + 1;
      else
         high = middle;
   }

   return low;
}

static bool
overlap(const struct util_dynarray *few, const struct util_dynarray *many)
{
   const struct segment *segments = many->data;
   const unsigned count = util_dynarray_num_elements(many, struct segment);

   util_dynarray_foreach(few, struct segment, segment) {
      const unsigned i = find_segment(many, segment->first);

      if (i < count && segments[i].first <= segment->last)
         return true;
   }

   return false;
}

/* Merges from the back, since copies are visited in order and so most new
 * segments belong there.
 */
static void
merge_segments(struct util_dynarray *into, const struct util_dynarray *from)
{
   unsigned old = util_dynarray_num_elements(into, struct segment);
   unsigned new = util_dynarray_num_elements(from, struct segment);
   const struct segment *added = from->data;

   util_dynarray_append_dynarray(into, from);
   struct segment *segments = into->data;

   while (new) {
      const unsigned to = old + new - 1;

      if (old && segments[old - 1].first > added[new - 1].first)
         segments[to] = segments[--old];
      else
         segments[to] = added[--new];
   }
}

static unsigned
find_root(const struct coalesce *c, unsigned value, unsigned *offset)
{
   for (; c->nodes[value].parent != value; value = c->nodes[value].parent)
      *offset += c->nodes[value].offset;

   return value;
}

static void
merge_whole(struct coalesce *c, unsigned a, unsigned b)
{
   unsigned offset = 0;
   struct node *few = &c->nodes[find_root(c, a, &offset)];
   struct node *many = &c->nodes[find_root(c, b, &offset)];

   if (few->segments.size > many->segments.size) {
      struct node *larger = few;
      few = many;
      many = larger;
   }

   if (few == many || few->unmasked != many->unmasked ||
       overlap(&few->segments, &many->segments))
      return;

   merge_segments(&many->segments, &few->segments);
   few->parent = many->parent;
}

static void
merge_part(struct coalesce *c, const struct gen_block *block,
           const struct gen_instr *copy, uint32_t point)
{
   const struct gen_ref dst = copy->dst, src = copy->src[0];

   if (!is_whole(c->shader, copy, &copy->src[0]) || dst.stride != src.stride ||
       dst.file != GEN_FILE_VALUE || gen_value(c->shader, dst.value)->is_web)
      return;

   struct node *part = &c->nodes[src.value];
   if (part->in_phi || gen_value(c->shader, src.value)->is_web ||
       part->parent != src.value || part->block != block ||
       part->first + 2 * MAX_PART_DISTANCE < point ||
       part->last > point + 2 * MAX_PART_DISTANCE ||
       part->last > c->blocks[block->index].last || c->nodes[dst.value].in_phi)
      return;

   part->parent = dst.value;
   part->offset = dst.offset;
}

static void
merge_copies(struct coalesce *c, bool in_loops)
{
   gen_foreach_block(c->shader, block) {
      uint32_t point = c->blocks[block->index].first;

      if ((gen_innermost_loop(block->construct) != NULL) != in_loops)
         continue;

      gen_foreach_instr(block, instr) {
         if (is_phi_copy(c->shader, instr))
            merge_whole(c, instr->src[0].value, instr->dst.value);
         else if (instr->is_copy)
            merge_part(c, block, instr, point);

         point += 2;
      }
   }
}

/* One that goes into a payload is better computed there. */
static void
find_heirs(struct coalesce *c, struct util_dynarray *pairs)
{
   gen_foreach_block(c->shader, block) {
      uint32_t point = c->blocks[block->index].first;

      gen_foreach_instr(block, instr) {
         const struct gen_ref *source =
            inherited_source(c, block, instr, point);

         if (source && !c->nodes[instr->dst.value].in_phi &&
             !c->nodes[instr->dst.value].is_copied) {
            c->nodes[instr->dst.value].in_phi = true;
            util_dynarray_append(
               pairs, struct heir,
               ((struct heir){source->value, instr->dst.value}));
         }

         point += 2;
      }
   }
}

static void
rename_values(struct coalesce *c)
{
   gen_foreach_block(c->shader, block) {
      gen_foreach_instr_safe(block, instr) {
         gen_foreach_value_ref(instr, ref) {
            unsigned offset = ref->offset;

            ref->value = find_root(c, ref->value, &offset);
            ref->offset = offset;
         }

         const struct gen_ref dst = instr->dst, src = instr->src[0];
         if (instr->is_copy && src.file == GEN_FILE_VALUE &&
             dst.file == GEN_FILE_VALUE && src.value == dst.value &&
             src.offset == dst.offset && src.stride == dst.stride)
            list_del(&instr->link);
      }
   }
}

void
gen_coalesce(struct gen_shader *shader)
{
   const unsigned num_values = gen_num_values(shader);
   void *mem_ctx = ralloc_context(NULL);
   struct coalesce c = {
      .shader = shader,
      .mem_ctx = mem_ctx,
      .nodes = rzalloc_array(mem_ctx, struct node, num_values),
      .blocks = ralloc_array(mem_ctx, struct segment, shader->num_blocks),
      .latches =
         rzalloc_array(mem_ctx, const struct gen_block *, shader->num_blocks),
      .live_out = rzalloc_array(mem_ctx, uint32_t, shader->num_blocks),
   };
   struct util_dynarray heirs;

   util_dynarray_init(&c.worklist, mem_ctx);
   util_dynarray_init(&heirs, mem_ctx);
   number_instrs(&c);
   find_latches(&c);
   find_heirs(&c, &heirs);

   gen_foreach_block(shader, block)
      add_local_segments(&c, block);

   for (unsigned i = 0; i < num_values; i++) {
      c.nodes[i].parent = i;
      if (!c.nodes[i].in_phi)
         continue;

      if (!gen_value(shader, i)->is_web)
         add_global_segments(&c, i);

      sort_and_join(&c.nodes[i].segments);
   }

   /* Copies in loops cost the most, so they choose first. */
   merge_copies(&c, true);
   merge_copies(&c, false);

   util_dynarray_foreach(&heirs, struct heir, heir)
      merge_whole(&c, heir->from, heir->to);

   rename_values(&c);

   ralloc_free(mem_ctx);
}
