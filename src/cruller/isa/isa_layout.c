/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The layouts of Gen7 (Ivy Bridge PRM, volume 4 part 3, "Instruction Fields"),
 * Gen8 and Gen11. The tests hold them against iga64 and Mesa's assembler.
 */

#include "isa_layout.h"

#define BIT  ISA_BIT
#define BITS ISA_BITS

#define RESERVED ISA_TYPE_COUNT
#define T(name)  ISA_TYPE_##name

#define DST                                                                    \
   .subnr = BITS(52, 48), .nr = BITS(60, 53), .hstride = BITS(62, 61),         \
   .indirect = BIT(63), .swizzle_low = BITS(51, 48), .upper_oword = BIT(52)

#define SRC(at)                                                                \
   .subnr = {(at), 5}, .nr = {(at) + 5, 8}, .abs = BIT((at) + 13),             \
   .negate = BIT((at) + 14), .indirect = BIT((at) + 15),                       \
   .hstride = {(at) + 16, 2}, .width = {(at) + 18, 3},                         \
   .vstride = {(at) + 21, 4}, .swizzle_low = {(at), 4},                        \
   .upper_oword = BIT((at) + 4), .swizzle_high = {(at) + 16, 4}

#define GEN7_ADDRESS(at)                                                       \
   .address_offset = {(at), 9}, .address_sign = BIT((at) + 9),                 \
   .address_subnr = {(at) + 10, 3}

#define GEN8_ADDRESS(at, sign)                                                 \
   .address_offset = {(at), 9}, .address_sign = BIT(sign),                     \
   .address_subnr = {(at) + 9, 4}

#define SRC_3SRC(at, modifiers)                                                \
   .replicate = BIT(at), .swizzle = {(at) + 1, 8}, .dword = {(at) + 9, 3},     \
   .type = {(at), 3}, .hstride = {(at) + 5, 2}, .subnr = {(at) + 7, 5},        \
   .nr = {(at) + 12, 8}, .abs = BIT(modifiers), .negate = BIT((modifiers) + 1)

/* clang-format off */
static const struct isa_layout gen7 = {
   .no_mask = BIT(9), .no_dep_clear = BIT(10), .no_dep_check = BIT(11),
   .nibble = BIT(47), .flag = BITS(90, 89),
   .dst = {DST, .file = BITS(33, 32), .type = BITS(36, 34), GEN7_ADDRESS(48)},
   .src = {
      {SRC(64), .file = BITS(38, 37), .type = BITS(41, 39), GEN7_ADDRESS(64)},
      {SRC(96), .file = BITS(43, 42), .type = BITS(46, 44), GEN7_ADDRESS(96)},
   },
   .jip = BITS(111, 96), .uip = BITS(127, 112),
   .flag_3src = BITS(34, 33),
   .src_type_3src = BITS(43, 42), .dst_type_3src = BITS(45, 44),
   .src_3src = {{SRC_3SRC(64, 36)}, {SRC_3SRC(85, 38)}, {SRC_3SRC(106, 40)}},
   .reg_types = {8, {T(UD), T(D), T(UW), T(W), T(UB), T(B), T(DF), T(F)}},
   .imm_types = {8, {T(UD), T(D), T(UW), T(W), T(UV), T(VF), T(V), T(F)}},
   .types_3src = {4, {T(F), T(D), T(UD), T(DF)}},
};

#define GEN8_FIELDS                                                            \
   .no_mask = BIT(34), .no_dep_clear = BIT(9), .no_dep_check = BIT(10),        \
   .nibble = BIT(11), .flag = BITS(33, 32),                                    \
   .dst = {DST, .file = BITS(36, 35), .type = BITS(40, 37),                    \
           GEN8_ADDRESS(48, 47)},                                              \
   .src = {                                                                    \
      {SRC(64), .file = BITS(42, 41), .type = BITS(46, 43),                    \
       GEN8_ADDRESS(64, 95)},                                                  \
      {SRC(96), .file = BITS(90, 89), .type = BITS(94, 91),                    \
       GEN8_ADDRESS(96, 121)},                                                 \
   },                                                                          \
   .jip = BITS(127, 96), .uip = BITS(95, 64),                                  \
   .flag_3src = BITS(33, 32),                                                  \
   .src_type_3src = BITS(45, 43), .dst_type_3src = BITS(48, 46),               \
   .src_3src = {                                                               \
      {SRC_3SRC(64, 37), .upper_word = BIT(84), .special = BIT(43),            \
       .vstride = BITS(68, 67), .imm = BITS(82, 67)},                          \
      {SRC_3SRC(85, 39), .upper_word = BIT(105), .special = BIT(44),           \
       .vstride = BITS(89, 88), .half = BIT(36)},                              \
      {SRC_3SRC(106, 41), .upper_word = BIT(126), .special = BIT(45),          \
       .imm = BITS(124, 109), .half = BIT(35)},                                \
   }

static const struct isa_layout gen8 = {
   GEN8_FIELDS,
   .reg_types = {11, {T(UD), T(D), T(UW), T(W), T(UB), T(B), T(DF), T(F),
                      T(UQ), T(Q), T(HF)}},
   .imm_types = {12, {T(UD), T(D), T(UW), T(W), T(UV), T(VF), T(V), T(F),
                      T(UQ), T(Q), T(DF), T(HF)}},
   .types_3src = {5, {T(F), T(D), T(UD), T(DF), T(HF)}},
};

static const struct isa_layout gen11 = {
   GEN8_FIELDS,
   .reg_types = {12, {T(UD), T(D), T(UW), T(W), T(UB), T(B), RESERVED,
                      RESERVED, T(HF), T(F), RESERVED, T(NF)}},
   .imm_types = {12, {T(UD), T(D), T(UW), T(W), T(UV), T(V), RESERVED,
                      RESERVED, T(HF), T(F), RESERVED, T(VF)}},
   .types_3src = {4, {T(HF), T(F), RESERVED, T(NF)}},
};

const struct isa_field isa_send_ex_desc_fields[4] = {
   BITS(67, 64), BITS(83, 80), BITS(88, 85), BITS(94, 91),
};
/* clang-format on */

const struct isa_layout *
isa_layout(const struct isa_info *isa)
{
   return isa->verx10 >= 110 ? &gen11 : isa->verx10 >= 80 ? &gen8 : &gen7;
}
