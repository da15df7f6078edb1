/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The handlers that work on host vectors.
 *
 * Each takes packed or scalar sources and a packed destination, with lanes of
 * 32 bits (up to 16) or 64 bits (up to 8). A host vector is one register, not
 * two, so that a load never has to wait for two narrower stores to merge.
 */

#pragma once

#include "eu_private.h"

/* Marks a source that every lane shares. EU_NOWHERE has it too. */
#define EU_SCALAR 0x8000

#define EU_QUICK_OPS(X)                                                        \
   /* Dwords. */                                                               \
   X(mov)                                                                      \
   X(add)                                                                      \
   X(sub)                                                                      \
   X(mul)                                                                      \
   X(and)                                                                      \
   X(or)                                                                       \
   X(xor)                                                                      \
   X(shl)                                                                      \
   X(shr)                                                                      \
   X(asr)                                                                      \
   X(rol)                                                                      \
   X(ror)                                                                      \
   X(abs)                                                                      \
   X(lzd)                                                                      \
   X(fbl)                                                                      \
   X(bfrev)                                                                    \
   X(cbit)                                                                     \
   X(idiv)                                                                     \
   X(udiv)                                                                     \
   X(imin)                                                                     \
   X(imax)                                                                     \
   X(umin)                                                                     \
   X(umax)                                                                     \
   X(sel)                                                                      \
   X(equal)                                                                    \
   X(iless)                                                                    \
   X(uless)                                                                    \
   /* Eight dwords, and the accumulator at src[2]. */                          \
   X(addc)                                                                     \
   X(subb)                                                                     \
   X(mul_acc)                                                                  \
   X(macl)                                                                     \
   X(mach)                                                                     \
   /* Floats. */                                                               \
   X(fadd)                                                                     \
   X(fsub)                                                                     \
   X(fmul)                                                                     \
   X(fmad)                                                                     \
   X(hmad)                                                                     \
   X(fmin)                                                                     \
   X(fmax)                                                                     \
   X(fsat)                                                                     \
   X(frc)                                                                      \
   X(rndd)                                                                     \
   X(rndu)                                                                     \
   X(rnde)                                                                     \
   X(rndz)                                                                     \
   X(math)                                                                     \
   X(fequal)                                                                   \
   X(fless)                                                                    \
   X(fless_equal)                                                              \
   /* Qwords. */                                                               \
   X(mov64)                                                                    \
   X(add64)                                                                    \
   X(sub64)                                                                    \
   X(mul64)                                                                    \
   X(and64)                                                                    \
   X(or64)                                                                     \
   X(xor64)                                                                    \
   X(shl64)                                                                    \
   X(shr64)                                                                    \
   X(asr64)                                                                    \
   X(imin64)                                                                   \
   X(imax64)                                                                   \
   X(umin64)                                                                   \
   X(umax64)                                                                   \
   X(sel64)                                                                    \
   X(equal64)                                                                  \
   X(iless64)                                                                  \
   X(uless64)                                                                  \
   /* Doubles. */                                                              \
   X(dadd)                                                                     \
   X(dmul)                                                                     \
   X(dmad)                                                                     \
   X(dmin)                                                                     \
   X(dmax)                                                                     \
   X(dequal)                                                                   \
   X(dless)                                                                    \
   X(dless_equal)                                                              \
   /* Conversions; a half is in the low word of a dword. */                    \
   X(i2f)                                                                      \
   X(u2f)                                                                      \
   X(f2i)                                                                      \
   X(f2u)                                                                      \
   X(h2f)                                                                      \
   X(f2h)                                                                      \
   X(i2i64)                                                                    \
   X(u2u64)                                                                    \
   X(i2d)                                                                      \
   X(f2d)                                                                      \
   X(i642f)                                                                    \
   X(u642f)                                                                    \
   X(i642d)                                                                    \
   X(u642d)                                                                    \
   X(d2i64)                                                                    \
   X(d2u64)                                                                    \
   X(d2f)                                                                      \
   /* Between dword lanes and elements that are so many bytes apart. */        \
   X(get1)                                                                     \
   X(get2)                                                                     \
   X(get4)                                                                     \
   X(get8)                                                                     \
   X(get_each)                                                                 \
   X(put2)                                                                     \
   X(put4)                                                                     \
   X(put8)                                                                     \
   X(put_each)                                                                 \
   X(gather)                                                                   \
   X(nibbles)

#define EU_DECLARE_QUICK(name) eu_handler eu_quick_##name;
EU_QUICK_OPS(EU_DECLARE_QUICK)

/* For get_each: the bytes from a register's start to each lane's element, all
 * below 64, and the element's field.
 */
struct eu_region {
   uint8_t offsets[16];
   uint32_t mask, sign;
};

/* eu_op::function of mul_acc and mach. */
enum eu_product {
   EU_PRODUCT_SIGNED_0 = 1 << 0,
   EU_PRODUCT_SIGNED_1 = 1 << 1,
};
