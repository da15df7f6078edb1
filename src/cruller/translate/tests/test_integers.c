/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Integer operations at widths that NIR has and lacks, against the host's. */

#include "harness.h"

/* In a body, $ is the type and # its width. It makes %r of %x, %y and %z, the
 * shift count %n, and the divisor %d.
 */
static const char *const bodies[] = {
   "%r = add $ %x, %y",
   "%r = sub $ %x, %y",
   "%r = mul $ %x, %y",
   "%r = xor $ %x, %y",
   "%r = shl $ %x, %n",
   "%r = lshr $ %x, %n",
   "%r = ashr $ %x, %n",
   "%r = udiv $ %x, %d",
   "%r = urem $ %x, %d",
   "%r = sdiv $ %x, %d",
   "%r = srem $ %x, %d",
   "%c = icmp slt $ %x, %y\n%r = sext i1 %c to $",
   "%c = icmp sge $ %x, %y\n%r = zext i1 %c to $",
   "%c = icmp ule $ %x, %y\n%r = select i1 %c, $ %z, $ %y",
   "%c = icmp ne $ %x, %y\n%r = zext i1 %c to $",
   "%t = trunc $ %x to i2\n%r = sext i2 %t to $",
   "%w = sext $ %x to i300\n%s = lshr i300 %w, 37\n%r = trunc i300 %s to $",
   "%w = zext $ %x to i256\n%s = shl i256 %w, 64\n%t = ashr i256 %s, 66\n"
   "%r = trunc i256 %t to $",
   "%v = bitcast $ %x to <# x i1>\n%u = insertelement <# x i1> %v, i1 1, $ %n\n"
   "%r = bitcast <# x i1> %u to $",
   "%r = call $ @llvm.smin.$($ %x, $ %y)",
   "%r = call $ @llvm.umax.$($ %x, $ %y)",
   "%r = call $ @llvm.abs.$($ %x, i1 0)",
   "%r = call $ @llvm.ctlz.$($ %x, i1 0)",
   "%r = call $ @llvm.cttz.$($ %x, i1 0)",
   "%r = call $ @llvm.ctpop.$($ %x)",
   "%r = call $ @llvm.bitreverse.$($ %x)",
   "%w = zext $ %x to i208\n%s = call i208 @llvm.bswap.i208(i208 %w)\n"
   "%t = lshr i208 %s, 197\n%u = xor i208 %t, %s\n%r = trunc i208 %u to $",
   "%r = call $ @llvm.fshl.$($ %x, $ %y, $ %n)",
   "%r = call $ @llvm.fshr.$($ %x, $ %x, $ %n)",
   "%r = call $ @llvm.fshr.$($ %x, $ %y, $ 2)",
   "%r = call $ @llvm.uadd.sat.$($ %x, $ %y)",
   "%r = call $ @llvm.usub.sat.$($ %x, $ %y)",
   "%r = call $ @llvm.sadd.sat.$($ %x, $ %y)",
   "%r = call $ @llvm.ssub.sat.$($ %x, $ %y)",
   "%o = call {$, i1} @llvm.uadd.with.overflow.$($ %x, $ %y)",
   "%o = call {$, i1} @llvm.ssub.with.overflow.$($ %x, $ %y)",
   "%o = call {$, i1} @llvm.umul.with.overflow.$($ %x, $ %y)",
};

static const char declarations[] =
   "declare $ @llvm.smin.$($, $) declare $ @llvm.umax.$($, $)\n"
   "declare $ @llvm.abs.$($, i1) declare $ @llvm.ctlz.$($, i1)\n"
   "declare $ @llvm.cttz.$($, i1) declare $ @llvm.ctpop.$($)\n"
   "declare $ @llvm.bitreverse.$($) declare i208 @llvm.bswap.i208(i208)\n"
   "declare $ @llvm.fshl.$($, $, $) declare $ @llvm.fshr.$($, $, $)\n"
   "declare $ @llvm.uadd.sat.$($, $) declare $ @llvm.usub.sat.$($, $)\n"
   "declare $ @llvm.sadd.sat.$($, $) declare $ @llvm.ssub.sat.$($, $)\n"
   "declare {$, i1} @llvm.uadd.with.overflow.$($, $)\n"
   "declare {$, i1} @llvm.ssub.with.overflow.$($, $)\n"
   "declare {$, i1} @llvm.umul.with.overflow.$($, $)\n";

/* A load of an odd width may see only what a store of that width wrote. */
static const char prologue[] =
   "(ptr addrspace(1) %p) {\n"
   "%py = getelementptr i8, ptr addrspace(1) %p, i64 64\n"
   "%pz = getelementptr i8, ptr addrspace(1) %p, i64 128\n"
   "%wx = load i256, ptr addrspace(1) %p\n%tx = trunc i256 %wx to $\n"
   "%wy = load i256, ptr addrspace(1) %py\n%y = trunc i256 %wy to $\n"
   "%wz = load i256, ptr addrspace(1) %pz\n%z = trunc i256 %wz to $\n"
   "%slot = alloca $\nstore volatile $ %tx, ptr %slot\n"
   "%x = load volatile $, ptr %slot\n"
   "%z32 = trunc i256 %wz to i32\n%n32 = urem i32 %z32, #\n"
   "%wn = zext i32 %n32 to i256\n%n = trunc i256 %wn to $\n"
   "%next = add $ %y, 1\n%bad = icmp ult $ %next, 2\n"
   "%d = select i1 %bad, $ -2, $ %y\n";

static const char overflow[] =
   "\n%value = extractvalue {$, i1} %o, 0\n%flag = extractvalue {$, i1} %o, 1\n"
   "%mask = sext i1 %flag to $\n%r = xor $ %value, %mask";

static const char epilogue[] =
   "\n%wr = zext $ %r to i256\nstore i256 %wr, ptr addrspace(1) %p\nret void}\n";

static void
expand(char **text, const char *pattern, unsigned width)
{
   for (; *pattern; pattern++) {
      if (*pattern == '$' || *pattern == '#')
         ralloc_asprintf_append(text, *pattern == '$' ? "i%u" : "%u", width);
      else
         ralloc_strncat(text, pattern, 1);
   }
}

/* LLVM cannot divide more than 128 bits, which its funnel shifts do too. */
static bool
host_can_compile(const char *body, unsigned width)
{
   if (strstr(body, "x i1>"))
      return width == 8 || width == 16 || width == 32 || width == 64;
   return width <= 128 || !(strstr(body, "%d") || strstr(body, "fsh"));
}

static void
check_width(unsigned width)
{
   for (unsigned first = 0; first < ARRAY_SIZE(bodies); first += MAX_KERNELS) {
      char *text = ralloc_strdup(NULL, "");

      expand(&text, declarations, width);
      for (unsigned i = first;
           i < MIN2(first + MAX_KERNELS, ARRAY_SIZE(bodies)); i++) {
         if (!host_can_compile(bodies[i], width))
            continue;

         ralloc_asprintf_append(&text, "define spir_kernel void @i%u_body%u",
                                width, i);
         expand(&text, prologue, width);
         expand(&text, bodies[i], width);
         expand(&text, strstr(bodies[i], "%o =") ? overflow : "", width);
         expand(&text, epilogue, width);
      }

      struct translation *translation = translate_text(text, NULL, 90);
      check_against_host(translation, width, 40);
      ralloc_free(translation);
      ralloc_free(text);
   }
}

int
main(void)
{
   static const unsigned widths[] = {3,  8,  12, 16, 24,  32, 33,
                                     48, 64, 65, 96, 128, 200};

   for (unsigned i = 0; i < ARRAY_SIZE(widths); i++)
      check_width(widths[i]);
   return test_result();
}
