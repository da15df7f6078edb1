/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The 64-bit form of an instruction.
 *
 * It keeps some fields as they are, and replaces groups of others by an index
 * into a table that is wired into the EU (Ivy Bridge PRM, volume 4 part 3, "EU
 * Compact Instructions"). One description of each form serves both directions.
 * An instruction compacts if the description accounts for all of its bits.
 */

#include <string.h>

#include "isa_layout.h"

#define BIT  ISA_BIT
#define BITS ISA_BITS

/* clang-format off */
static const uint32_t controls[32] = {
   0x00002, 0x04000, 0x04001, 0x04002, 0x04003, 0x04004, 0x04005, 0x04007,
   0x04008, 0x04009, 0x0400d, 0x06000, 0x06001, 0x06002, 0x06003, 0x06004,
   0x06005, 0x06007, 0x06009, 0x0600d, 0x06010, 0x06100, 0x08000, 0x08002,
   0x08004, 0x08100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100,
};

static const uint32_t gen7_types[32] = {
   0x8001, 0x8020, 0x8021, 0x8061, 0x80bd, 0x82fd, 0x83a1, 0x83a5,
   0x83bd, 0x8421, 0x8c20, 0x8c21, 0x94a5, 0x9ca4, 0x9ca5, 0xf3bd,
   0xf79d, 0xf7bc, 0xf7bd, 0xffbc, 0x020c, 0x803d, 0x80a5, 0x8420,
   0x94a4, 0x9c84, 0xa509, 0xdfbd, 0xffbd, 0xbdac, 0xa528, 0xad28,
};

static const uint32_t gen8_types[32] = {
   0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745,
   0x4075d, 0x41041, 0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x5c75d,
   0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c, 0x0040c, 0x4005d, 0x40145, 0x41040,
   0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c, 0x49248, 0x4b248,
};

static const uint32_t gen11_types[32] = {
   0x40001, 0x40040, 0x40041, 0x400c1, 0x40165, 0x40be5, 0x40941, 0x40945,
   0x40965, 0x41041, 0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x64965,
   0x65925, 0x65964, 0x65965, 0x67964, 0x0040c, 0x40065, 0x40145, 0x41040,
   0x45144, 0x47104, 0x49209, 0x6f965, 0x67965, 0x4f34c, 0x49248, 0x4b248,
};

static const uint32_t subregs[32] = {
   0x0000, 0x0001, 0x0008, 0x000f, 0x0010, 0x0080, 0x0100, 0x0180,
   0x0200, 0x0210, 0x0280, 0x1000, 0x1001, 0x1081, 0x1082, 0x1083,
   0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180, 0x11e8, 0x2000,
   0x2180, 0x3000, 0x3c87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701c,
};

static const uint32_t regions[32] = {
   0x000, 0x002, 0x010, 0x012, 0x018, 0x020, 0x028, 0x048,
   0x050, 0x070, 0x078, 0x300, 0x302, 0x308, 0x310, 0x312,
   0x320, 0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360,
   0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46a, 0x588,
};

static const uint32_t controls_3src[4] = {0x806001, 0x6001, 0x8001, 0x8021};

/* All floats and a full write mask, with no source negated or with one. */
static const uint32_t modifiers_3src[4] = {0xf000, 0xf002, 0xf008, 0xf020};
/* clang-format on */

/* A field of the compact form, and the native fields that it stands for. Side
 * by side, lowest first, they make its value or that of its table entry.
 */
struct group {
   struct isa_field compact;
   const uint32_t *table;
   struct isa_field native[5];
};

/* clang-format off */
static const struct group gen7_groups[] = {
   {BITS(17, 13), gen7_types, {BITS(46, 32), BITS(63, 61)}},
   {BITS(12, 8), controls, {BITS(23, 8), BIT(31), BITS(90, 89)}},
};

#define GEN8_GROUPS(types)                                                     \
   {BITS(17, 13), types, {BITS(46, 35), BITS(94, 89), BITS(63, 61)}},          \
   {BITS(12, 8), controls,                                                     \
    {BIT(8), BIT(34), BITS(10, 9), BITS(23, 12), BITS(33, 31)}}

static const struct group gen8_groups[] = {GEN8_GROUPS(gen8_types)};
static const struct group gen11_groups[] = {GEN8_GROUPS(gen11_types)};

static const struct group common_groups[] = {
   {BITS(34, 30), regions, {BITS(88, 77)}},
   {BITS(6, 0),   NULL,    {BITS(6, 0)}},
   {BIT(7),       NULL,    {BIT(30)}},
   {BITS(27, 23), NULL,    {BIT(28), BITS(27, 24)}},
   {BITS(55, 40), NULL,    {BITS(60, 53), BITS(76, 69)}},
};

static const struct group register_groups[] = {
   {BITS(22, 18), subregs, {BITS(52, 48), BITS(68, 64), BITS(100, 96)}},
   {BITS(39, 35), regions, {BITS(120, 109)}},
   {BITS(63, 56), NULL,    {BITS(108, 101)}},
};

/* The immediate has 13 bits, and is sign-extended. */
static const struct group immediate_groups[] = {
   {BITS(22, 18), subregs, {BITS(52, 48), BITS(68, 64)}},
   {BITS(63, 56), NULL,    {BITS(103, 96)}},
   {BITS(39, 35), NULL,    {BITS(108, 104)}},
};

#define IMM_SIGN      ISA_AT(108, 108)
#define IMM_EXTENSION ISA_AT(127, 109)

/* All three swizzles are .xyzw. */
static const struct group groups_3src[] = {
   {BITS(9, 8),   controls_3src,  {BITS(28, 8), BITS(34, 32)}},
   {BITS(11, 10), modifiers_3src, {BITS(55, 37)}},
   {BITS(6, 0),   NULL, {BITS(6, 0)}},
   {BITS(18, 12), NULL, {BITS(62, 56)}},
   {BIT(28),      NULL, {BIT(64)}},
   {BITS(33, 30), NULL, {BITS(31, 30), BIT(85), BIT(106)}},
   {BITS(42, 34), NULL, {BITS(75, 73), BITS(96, 94), BITS(117, 115)}},
   {BITS(63, 43), NULL, {BITS(82, 76), BITS(103, 97), BITS(124, 118)}},
};
/* clang-format on */

/* Moves groups from `rest` to `compact`. Inlined and unrolled, the constant
 * descriptions become plain shifts.
 */
static ALWAYS_INLINE bool
pack(const struct group *groups, unsigned count, struct isa_word *rest,
     struct isa_word *compact)
{
#pragma GCC unroll 8
   for (unsigned g = 0; g < count; g++) {
      const struct group *group = &groups[g];
      uint32_t value = 0;
      unsigned shift = 0;

#pragma GCC unroll 5
      for (unsigned i = 0; i < ARRAY_SIZE(group->native); i++) {
         value |= isa_get(rest, group->native[i]) << shift;
         isa_set(rest, group->native[i], 0);
         shift += group->native[i].bits;
      }

      if (group->table) {
         const unsigned entries = 1 << group->compact.bits;
         unsigned index = 0;

         while (index < entries && group->table[index] != value)
            index++;

         if (index == entries)
            return false;

         value = index;
      }

      isa_set(compact, group->compact, value);
   }

   return true;
}

static void
unpack(const struct group *groups, unsigned count,
       const struct isa_word *compact, struct isa_word *native)
{
   for (const struct group *group = groups; group < groups + count; group++) {
      uint32_t value = isa_get(compact, group->compact);

      if (group->table)
         value = group->table[value];

      for (unsigned i = 0; i < ARRAY_SIZE(group->native); i++) {
         isa_set(native, group->native[i], value);
         value >>= group->native[i].bits;
      }
   }
}

#define PACK(groups)   pack(groups, ARRAY_SIZE(groups), &rest, &out)
#define UNPACK(groups) unpack(groups, ARRAY_SIZE(groups), &in, &out)

static bool
has_3src(const struct isa_word *word)
{
   static const uint8_t opcodes[] = {
      ISA_OP_CSEL, ISA_OP_BFE, ISA_OP_BFI2, ISA_OP_MAD, ISA_OP_LRP, ISA_OP_MADM,
   };

   for (unsigned i = 0; i < ARRAY_SIZE(opcodes); i++) {
      if (isa_get(word, ISA_F_OPCODE) == isa_opcodes[opcodes[i]].encoding)
         return true;
   }

   return false;
}

/* Gen7 has no compact form for three sources, and Gen11's is of no use: its
 * tables hold only Align16 instructions.
 */
static bool
compacts_3src(const struct isa_info *isa)
{
   return isa->verx10 >= 80 && isa->has_align16;
}

static bool
is_imm(const struct isa_layout *layout, const struct isa_word *word,
       unsigned src)
{
   return isa_get(word, layout->src[src].file) == ISA_FILE_IMM;
}

bool
isa_compact(const struct isa_info *isa, const void *native, void *compact)
{
   const struct isa_layout *layout = isa_layout(isa);
   struct isa_word rest, out = {0};

   memcpy(&rest, native, ISA_INST_BYTES);

   if (has_3src(&rest)) {
      if (!compacts_3src(isa) || !PACK(groups_3src))
         return false;

      for (unsigned i = 0; i < 3; i++) {
         const struct isa_3src_layout *at = &layout->src_3src[i];
         struct isa_word original;

         /* A replicated source's swizzle has no effect, except in madm. */
         memcpy(&original, native, ISA_INST_BYTES);
         if (isa_get(&rest, at->swizzle) == ISA_SWIZZLE_XYZW ||
             (isa_get(&original, at->replicate) &&
              isa_get(&out, ISA_F_OPCODE) != isa_opcodes[ISA_OP_MADM].encoding))
            isa_set(&rest, at->swizzle, 0);
         else
            return false;
      }
   } else {
      const bool has_imm = is_imm(layout, &rest, 0) || is_imm(layout, &rest, 1);

      if (has_imm) {
         const uint32_t extension = isa_get(&rest, IMM_SIGN) ? 0x7ffff : 0;

         if (isa_get(&rest, IMM_EXTENSION) != extension)
            return false;

         isa_set(&rest, IMM_EXTENSION, 0);
      }

      /* The tables have only type 0 for the src1 that an immediate displaces.
       * None of their entries has a 64-bit immediate.
       */
      if (is_imm(layout, &rest, 0))
         isa_set(&rest, layout->src[1].type, 0);

      if (!(isa->verx10 >= 110  ? PACK(gen11_groups)
            : isa->verx10 >= 80 ? PACK(gen8_groups)
                                : PACK(gen7_groups)) ||
          !PACK(common_groups) ||
          !(has_imm ? PACK(immediate_groups) : PACK(register_groups)))
         return false;
   }

   if (rest.half[0] || rest.half[1])
      return false;

   isa_set(&out, ISA_F_COMPACT, true);
   memcpy(compact, &out, ISA_COMPACT_BYTES);
   return true;
}

bool
isa_uncompact(const struct isa_info *isa, const void *compact, void *native)
{
   const struct isa_layout *layout = isa_layout(isa);
   struct isa_word in = {0}, out = {0};

   memcpy(&in, compact, ISA_COMPACT_BYTES);

   if (has_3src(&in)) {
      if (!compacts_3src(isa))
         return false;

      UNPACK(groups_3src);

      for (unsigned i = 0; i < 3; i++)
         isa_set(&out, layout->src_3src[i].swizzle, ISA_SWIZZLE_XYZW);
   } else {
      if (isa->verx10 >= 110)
         UNPACK(gen11_groups);
      else if (isa->verx10 >= 80)
         UNPACK(gen8_groups);
      else
         UNPACK(gen7_groups);

      UNPACK(common_groups);

      if (is_imm(layout, &out, 0) || is_imm(layout, &out, 1)) {
         UNPACK(immediate_groups);
         isa_set(&out, IMM_EXTENSION, -isa_get(&out, IMM_SIGN));
      } else {
         UNPACK(register_groups);
      }
   }

   memcpy(native, &out, ISA_INST_BYTES);
   return true;
}
