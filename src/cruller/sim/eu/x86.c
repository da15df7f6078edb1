/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Encodes x86-64 instructions, as volume 2 of Intel's Software Developer's
 * Manual has them. General registers are the first eight.
 */

#include "x86.h"

#include <sys/mman.h>

#include "util/hash_table.h"
#include "util/u_math.h"

#define CACHE_LINE   64
#define TO_CONSTANTS UINT32_MAX

struct place {
   enum x86_section section;
   uint32_t offset;
};

/* A 32-bit distance, to which that from its own place to a label is added. */
struct reference {
   struct place place;
   uint32_t label;
};

struct encoding {
   uint8_t bytes[24];
   unsigned length;
};

void
x86_init(struct x86 *x, void *memory_context)
{
   *x = (struct x86){0};
   for (unsigned i = 0; i < X86_NUM_SECTIONS; i++)
      util_dynarray_init(&x->sections[i], memory_context);
   util_dynarray_init(&x->labels, memory_context);
   util_dynarray_init(&x->references, memory_context);
}

static ALWAYS_INLINE void
append(struct x86 *x, struct util_dynarray *array, const void *data,
       size_t size)
{
   void *to = util_dynarray_grow_bytes(array, size, 1);

   if (to)
      memcpy(to, data, size);
   else
      x->out_of_memory = true;
}

static ALWAYS_INLINE void
put(struct encoding *e, uint64_t value, unsigned size)
{
   memcpy(e->bytes + e->length, &value, sizeof(value));
   e->length += size;
}

static void
put_reference(struct x86 *x, struct encoding *e, uint32_t label, int32_t added)
{
   const struct reference reference = {
      {x->section, x->sections[x->section].size + e->length},
      label,
   };

   append(x, &x->references, &reference, sizeof(reference));
   put(e, added - 4, 4);
}

static void
finish(struct x86 *x, const struct encoding *e)
{
   append(x, &x->sections[x->section], e->bytes, e->length);
}

/* All that follows the prefixes. A short displacement counts in `unit` bytes;
 * with a unit of zero it is not used.
 */
static ALWAYS_INLINE void
finish_with_operands(struct x86 *x, struct encoding *e, unsigned opcode,
                     unsigned reg, struct x86_operand operand, int unit,
                     int64_t imm)
{
   const int imm_bytes = opcode & X86_IMM8 ? 1 : opcode & X86_IMM32 ? 4 : 0;
   const unsigned field = (reg & 7) << 3, number = operand.number & 7;
   const int32_t units = unit ? operand.offset >> (ffs(unit) - 1) : 0;

   put(e, opcode, 1);
   if (operand.kind == X86_REGISTER) {
      put(e, 0xc0 | field | number, 1);
   } else if (operand.kind == X86_CONSTANT) {
      put(e, field | 5, 1);
      put_reference(x, e, TO_CONSTANTS, operand.offset - imm_bytes);
   } else if (operand.kind == X86_INDEXED) {
      put(e, field | 4, 1);
      put(e, (operand.index & 7) << 3 | number, 1);
   } else if (units * unit == operand.offset && units == (int8_t)units) {
      put(e, 0x40 | field | number, 1);
      put(e, units, 1);
   } else {
      put(e, 0x80 | field | number, 1);
      put(e, operand.offset, 4);
   }
   put(e, imm, imm_bytes);
   finish(x, e);
}

void
x86_plain(struct x86 *x, const char *bytes)
{
   append(x, &x->sections[x->section], bytes, strlen(bytes));
}

void
x86_scalar(struct x86 *x, unsigned opcode, unsigned reg,
           struct x86_operand operand, int64_t imm)
{
   struct encoding e = {.length = 0};

   if (opcode & X86_VEX)
      put(&e, 0xf8c5, 2);
   if (opcode & X86_66)
      put(&e, 0x66, 1);
   if (opcode & X86_WIDE)
      put(&e, 0x48, 1);
   finish_with_operands(x, &e, opcode,
                        opcode & X86_EXTENDED ? opcode >> 18 : reg, operand, 1,
                        imm);
}

void
x86_vector(struct x86 *x, struct x86_vector inst)
{
   const struct x86_operand last = inst.last;
   const bool extended = inst.opcode & X86_EXTENDED;
   const unsigned reg = extended ? inst.opcode >> 18 : inst.first;
   const unsigned bytes = MAX2(inst.bytes, 16);
   unsigned middle = extended ? inst.first : inst.middle, upper = 0;
   struct encoding e = {.length = 0};

   /* Bits 3 and 4 of each register's number are in the prefix, inverted. */
   if (last.kind == X86_REGISTER) {
      upper = last.number >> 3;
   } else if (last.kind == X86_INDEXED) {
      upper = last.index >> 2 & 2;
      middle |= last.index & 16;
   }

   put(&e, 0x62, 1);
   put(&e,
       (~((reg & 8) << 4 | upper << 5 | (reg & 16)) & 0xf0) |
          (inst.opcode >> 8 & 3),
       1);
   put(&e,
       (inst.opcode & X86_WIDE ? 0x80 : 0) | (~middle & 15) << 3 | 4 |
          (inst.opcode >> 10 & 3),
       1);
   put(&e,
       (inst.zeroing && inst.mask) << 7 | bytes / 32 << 5 |
          (last.broadcast != 0) << 4 | (~middle & 16) >> 1 | inst.mask,
       1);

   const unsigned unit = inst.opcode & X86_PARTIAL ? 0
                         : last.broadcast          ? last.broadcast
                                                   : bytes;

   finish_with_operands(x, &e, inst.opcode, reg, last, (int)unit, inst.imm);
}

void
x86_set_pointer(struct x86 *x, enum x86_general_register reg, uintptr_t pointer)
{
   struct encoding e = {{0x48, 0xb8 + reg}, 2};

   put(&e, pointer, 8);
   finish(x, &e);
}

struct x86_operand
x86_constant(struct x86 *x, const void *data, unsigned size)
{
   static const uint8_t padding[CACHE_LINE];
   struct util_dynarray *pool = &x->sections[X86_CONSTANTS];
   uint32_t *offset = &x->recent_constants[_mesa_hash_data(data, size) %
                                           ARRAY_SIZE(x->recent_constants)];

   if (*offset + size > pool->size ||
       memcmp((uint8_t *)pool->data + *offset, data, size) != 0) {
      if (pool->size % size)
         append(x, pool, padding, size - pool->size % size);
      *offset = pool->size;
      append(x, pool, data, size);
   }
   return (struct x86_operand){.kind = X86_CONSTANT, .offset = (int)*offset};
}

unsigned
x86_label(struct x86 *x)
{
   const unsigned label = util_dynarray_num_elements(&x->labels, struct place);

   append(x, &x->labels, &(struct place){0}, sizeof(struct place));
   return label;
}

void
x86_place(struct x86 *x, unsigned label)
{
   if (!x->out_of_memory) {
      *util_dynarray_element(&x->labels, struct place, label) =
         (struct place){x->section, x->sections[x->section].size};
   }
}

void
x86_jump(struct x86 *x, enum x86_condition condition, unsigned label)
{
   struct encoding e = condition == X86_ALWAYS
                          ? (struct encoding){{0xe9}, 1}
                          : (struct encoding){{0x0f, 0x80 + condition}, 2};

   put_reference(x, &e, label, 0);
   finish(x, &e);
}

size_t
x86_label_offset(const struct x86 *x, unsigned label)
{
   if (label == TO_CONSTANTS)
      return x->starts[X86_CONSTANTS];

   const struct place *place =
      util_dynarray_element(&x->labels, struct place, label);

   return x->starts[place->section] + place->offset;
}

uint8_t *
x86_link(struct x86 *x, size_t *size)
{
   *size = 0;
   for (unsigned i = 0; i < X86_NUM_SECTIONS; i++) {
      x->starts[i] = *size;
      *size += align64(x->sections[i].size, CACHE_LINE);
   }
   if (x->out_of_memory || *size > INT32_MAX)
      return NULL;

   uint8_t *code = mmap(NULL, *size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
   if (code == MAP_FAILED)
      return NULL;

   for (unsigned i = 0; i < X86_NUM_SECTIONS; i++) {
      if (x->sections[i].size)
         memcpy(code + x->starts[i], x->sections[i].data, x->sections[i].size);
   }

   util_dynarray_foreach(&x->references, struct reference, reference) {
      const size_t at =
         x->starts[reference->place.section] + reference->place.offset;
      uint32_t distance;

      memcpy(&distance, code + at, sizeof(distance));
      distance += x86_label_offset(x, reference->label) - at;
      memcpy(code + at, &distance, sizeof(distance));
   }

   if (mprotect(code, *size, PROT_READ | PROT_EXEC) != 0) {
      munmap(code, *size);
      return NULL;
   }
   return code;
}
