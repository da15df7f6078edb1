/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Each pass before allocation, on a program before and a program after. */

#include "ir_text.h"

#define LOAD_0  "send.untyped_read (16|M0) %0<4>:ud r2<4>:ud;"
#define STORE_2 "sends.untyped_write (16|M0) null r2<4>:ud %2<4>:ud;"

static void
propagate(struct gen_shader *shader)
{
   gen_opt_propagate(shader);
   gen_opt_dead_code(shader);
}

static void
test_propagate(void)
{
   CHECK_PASS(propagate, 90,
              LOAD_0 "mov (16|M0) %1<4>:f -%0<4>:f;"
                     "mul (16|M0) %2<4>:f (abs)%1<4>:f %1<4>:f;" STORE_2,
              LOAD_0 "mul (16|M0) %2<4>:f (abs)%0<4>:f -%0<4>:f;" STORE_2);

   /* A float's negation is not an integer's. */
   CHECK_UNCHANGED(propagate, 90,
                   LOAD_0 "mov (16|M0) %1<4>:f -%0<4>:f;"
                          "add (16|M0) %2<4>:d %1<4>:d %0<4>:d;" STORE_2);

   /* Saturation would see that -INT_MIN does not wrap. */
   CHECK_UNCHANGED(propagate, 90,
                   LOAD_0 "mov (16|M0) %1<4>:d -%0<4>:d;"
                          "add.sat (16|M0) %2<4>:d %1<4>:d %0<4>:d;" STORE_2);

   CHECK_PASS(propagate, 90,
              LOAD_0 "mov (16|M0) %1<4>:d %0<4>:w;"
                     "add (16|M0) %2<4>:d %1<4>:d %0<4>:d;" STORE_2,
              LOAD_0 "add (16|M0) %2<4>:d %0<4>:w %0<4>:d;" STORE_2);

   CHECK_PASS(propagate, 90,
              LOAD_0 "mov (16|M0) %1<4>:ud %0+2<4>:uw;"
                     "mov (16|M0) %3<4>:ud %1+1<4>:ub;"
                     "mul (16|M0) %2<4>:d %3<4>:ud 0x3:uw;" STORE_2,
              LOAD_0 "mul (16|M0) %2<4>:d %0+3<4>:ub 0x3:uw;" STORE_2);

   /* An unsigned comparison needs the sign's copies. */
   CHECK_UNCHANGED(propagate, 90,
                   LOAD_0
                   "mov (16|M0) %1<4>:d %0<4>:w;"
                   "cmp.lt.f0 (16|M0) %2<4>:ud %1<4>:ud %0<4>:ud;" STORE_2);

   const char *inverted = LOAD_0 "not (16|M0) %1<4>:d %0<4>:d;"
                                 "and (16|M0) %2<4>:d %1<4>:d r1<0>:d;" STORE_2;
   CHECK_UNCHANGED(propagate, 75, inverted);
   CHECK_PASS(propagate, 80, inverted,
              LOAD_0 "and (16|M0) %2<4>:d -%0<4>:d r1<0>:d;" STORE_2);
}

static void
test_dead_code(void)
{
   CHECK_PASS(gen_opt_dead_code, 90,
              LOAD_0 "cmp.lt.f0 (16|M0) %1<4>:d %0<4>:d 0:d;"
                     "cmp.gt.f1 (16|M0) %3<4>:d %0<4>:d 0:d;"
                     "(f0) sel (16|M0) %2<4>:d %0<4>:d 0:d;" STORE_2,
              LOAD_0 "cmp.lt.f0 (16|M0) null %0<4>:d 0:d;"
                     "(f0) sel (16|M0) %2<4>:d %0<4>:d 0:d;" STORE_2);
}

#define TO_PAYLOADS                                                            \
   "copy (8|M0) %1<4>:ud %0<4>:ud;copy (8|M8) %2<4>:ud %0+32<4>:ud;"

static void
test_pieces(void)
{
   CHECK_PASS(gen_opt_pieces, 90,
              "mul (16|M0) %0<4>:f r2<4>:f r1<0>:f;" TO_PAYLOADS,
              "mul (8|M0) %1<4>:f r2<4>:f r1<0>:f;"
              "mul (8|M8) %2<4>:f r3<4>:f r1<0>:f;");

   /* Another reader would have it computed twice. */
   CHECK_PASS(gen_opt_pieces, 90,
              "mul (16|M0) %0<4>:f r2<4>:f r1<0>:f;" TO_PAYLOADS
              "not (16|M0) %3<4>:d %0<4>:d;",
              "mul (16|M0) %0<4>:f r2<4>:f r1<0>:f;"
              "mov (8|M0) %1<4>:ud %0<4>:ud;mov (8|M8) %2<4>:ud %0+32<4>:ud;"
              "not (16|M0) %3<4>:d %0<4>:d;");
}

static void
test_legalize(void)
{
   CHECK_PASS(gen_legalize, 90, "cmp.lt.f0 (16|M0) null 0x1:d r2<4>:d;",
              "cmp.gt.f0 (16|M0) null r2<4>:d 0x1:d;");
   CHECK_PASS(gen_legalize, 90, "(f0) sel (16|M0) %0<4>:d 0x1:d r2<4>:d;",
              "(~f0) sel (16|M0) %0<4>:d r2<4>:d 0x1:d;");

   /* A constant leaves its loop, and is loaded once. */
   CHECK_PASS(gen_legalize, 90,
              "loop;mad (16|M0) %0<4>:f 0x1:f r2<4>:f 0x1:f;end_loop;",
              "(W) mov (1|M0) %1<0>:ud 0x1:ud;"
              "loop;mad (16|M0) %0<4>:f %1<0>:f r2<4>:f %1<0>:f;end_loop;");

   /* One side of a branch cannot use what the other has loaded. */
   CHECK_PASS(gen_legalize, 90,
              "(f0) if;shl (16|M0) %0<4>:d 0x1:d r2<4>:d;"
              "else;shl (16|M0) %1<4>:d 0x1:d r2<4>:d;end_if;",
              "(f0) if;(W) mov (1|M0) %2<0>:ud 0x1:ud;"
              "shl (16|M0) %0<4>:d %2<0>:d r2<4>:d;"
              "else;(W) mov (1|M0) %3<0>:ud 0x1:ud;"
              "shl (16|M0) %1<4>:d %3<0>:d r2<4>:d;end_if;");

   CHECK_PASS(
      gen_legalize, 70, "mov (8|M0) %0<8>:df 0x3ff0000000000001:df;",
      "mov (8|M0) %0<8>:ud 0x1:ud;mov (8|M0) %0+4<8>:ud 0x3ff00000:ud;");
   CHECK_PASS(
      gen_legalize, 110, "add (16|M0) %0<4>:d r2<4>:b r4<4>:b;",
      "mov (16|M0) %1<4>:w r4<4>:b;add (16|M0) %0<4>:d r2<4>:b %1<4>:w;");
}

static void
test_split(void)
{
   const char *doubles = "add (8|M8) %0<8>:df r2<8>:df r1<0>:df;";

   CHECK_UNCHANGED(gen_split, 75, doubles);
   CHECK_PASS(gen_split, 70, doubles,
              "add (4|M8) %0<8>:df r2<8>:df r1<0>:df;"
              "add (4|M12) %0+32<8>:df r3<8>:df r1<0>:df;");

   /* Gen7 steps packed words between halves in the first source only. */
   CHECK_UNCHANGED(gen_split, 75, "add (16|M0) %0<4>:d r2<2>:uw r4<4>:d;");
   CHECK_PASS(gen_split, 75, "add (16|M0) %0<4>:d r4<4>:d r2<2>:uw;",
              "add (8|M0) %0<4>:d r4<4>:d r2<2>:uw;"
              "add (8|M8) %0+32<4>:d r5<4>:d r2+16<2>:uw;");
}

static unsigned
copies_left(const char *text)
{
   struct gen_shader *shader = ir_parse(90, false, text);
   unsigned count = 0;

   gen_coalesce(shader);

   gen_foreach_block(shader, block) {
      gen_foreach_instr(block, instr)
         count += instr->is_copy;
   }

   ralloc_free(shader);
   return count;
}

#define LEAVE "(f0) if;break;else;end_if;"

static void
test_coalesce(void)
{
   CHECK_EQ(copies_left(LOAD_0 "copy (16|M0) %100<4>:ud %0<4>:ud;loop;"
                               "copy (16|M0) %1<4>:ud %100<4>:ud;"
                               "add (16|M0) %2<4>:d %1<4>:d 0x1:d;" LEAVE
                               "copy (16|M0) %100<4>:ud %2<4>:ud;end_loop;"),
            0);

   /* The old count is still wanted when the new one is made. */
   CHECK_EQ(copies_left(LOAD_0 "copy (16|M0) %100<4>:ud %0<4>:ud;loop;"
                               "copy (16|M0) %1<4>:ud %100<4>:ud;"
                               "add (16|M0) %2<4>:d %1<4>:d 0x1:d;"
                               "cmp.lt.f0 (16|M0) null %1<4>:d 0:d;" LEAVE
                               "copy (16|M0) %100<4>:ud %2<4>:ud;end_loop;"),
            1);

   /* The mask keeps what the else side needs of a divergent value. */
   CHECK_EQ(copies_left(LOAD_0 "(f0) if;copy (16|M0) %100<4>:ud %0<4>:ud;loop;"
                               "copy (16|M0) %1<4>:ud %100<4>:ud;"
                               "add (16|M0) %2<4>:d %1<4>:d 0x1:d;" LEAVE
                               "copy (16|M0) %100<4>:ud %2<4>:ud;end_loop;"
                               "else;mov (16|M0) %3<4>:d %0<4>:d;end_if;"),
            0);

   /* Nothing does for a uniform one. */
   CHECK_EQ(copies_left("(W) mov (1|M0) %0<0>:d r1<0>:d;"
                        "(f0) if;(W) copy (1|M0) %100<0>:ud %0<0>:ud;loop;"
                        "(W) copy (1|M0) %1<0>:ud %100<0>:ud;"
                        "(W) add (1|M0) %2<0>:d %1<0>:d 0x1:d;" LEAVE
                        "(W) copy (1|M0) %100<0>:ud %2<0>:ud;end_loop;"
                        "else;mov (16|M0) %3<4>:d %0<0>:d;end_if;"),
            1);

   /* Lanes that have continued need it after those that leave have run on. */
   CHECK_EQ(copies_left("(W) mov (1|M0) %0<0>:d r1<0>:d;loop;"
                        "mov (16|M0) %3<4>:d %0<0>:d;"
                        "(f0) if;continue;else;end_if;"
                        "(W) copy (1|M0) %100<0>:ud %0<0>:ud;(W) loop;"
                        "(W) copy (1|M0) %1<0>:ud %100<0>:ud;"
                        "(W) add (1|M0) %2<0>:d %1<0>:d 0x1:d;(W) " LEAVE
                        "(W) copy (1|M0) %100<0>:ud %2<0>:ud;end_loop;"
                        "break;end_loop;"),
            1);

   /* What lies between a phi and its next value needs no place of its own. */
   struct gen_shader *shader =
      ir_parse(90, false,
               LOAD_0 "copy (16|M0) %100<4>:ud %0<4>:ud;loop;"
                      "copy (16|M0) %1<4>:ud %100<4>:ud;"
                      "add (16|M0) %3<4>:d %1<4>:d 0x1:d;"
                      "shl (16|M0) %2<4>:d %3<4>:d 0x1:d;" LEAVE
                      "copy (16|M0) %100<4>:ud %2<4>:ud;end_loop;");

   gen_coalesce(shader);
   gen_foreach_instr(&shader->blocks[1], instr) {
      if (instr->op == ISA_OP_ADD || instr->op == ISA_OP_SHL)
         CHECK_EQ(instr->dst.value, instr->src[0].value);
   }
   ralloc_free(shader);

   /* A value can be computed in one part of a payload, but not in two. */
   CHECK_PASS(
      gen_coalesce, 75,
      "add (16|M0) %0<4>:d r2<4>:d 0x1:d;"
      "copy (16|M0) %1<4>:ud %0<4>:ud;copy (16|M0) %1+64<4>:ud %0<4>:ud;",
      "add (16|M0) %1<4>:d r2<4>:d 0x1:d;"
      "mov (16|M0) %1+64<4>:ud %1<4>:ud;");
}

#define LOAD_3 "send.untyped_read (16|M0) %3<4>:ud r4<4>:ud;"
#define USE_0  "add (16|M0) %2<4>:d %0<4>:d 0x1:d;"

static void
test_schedule(void)
{
   CHECK_PASS(gen_schedule, 90, LOAD_0 USE_0 LOAD_3 STORE_2,
              LOAD_0 LOAD_3 USE_0 STORE_2);

   /* A load does not pass a store. */
   CHECK_UNCHANGED(gen_schedule, 90, LOAD_0 USE_0 STORE_2 LOAD_3);
}

#define STEP "add (16|M0) %0<4>:d r2<4>:d 0x1:d;"

static void
test_simplify_branches(void)
{
   CHECK_PASS(gen_simplify_branches, 90, "(f0) if;else;" STEP "end_if;",
              "(~f0) " STEP);
   CHECK_PASS(gen_simplify_branches, 90, "loop;" STEP LEAVE "end_loop;",
              "loop;" STEP "(~f0) end_loop;");
   CHECK_PASS(gen_simplify_branches, 90,
              "loop;(f1) if;continue;else;end_if;" LEAVE "end_loop;",
              "loop;(f1) continue;(f0) break;end_loop;");

   CHECK_PASS(gen_simplify_branches, 90,
              "(f0) if;" STEP "else;mov (16|M0) %0<4>:d 0x5:d;end_if;",
              "(~f0) mov (16|M0) %0<4>:d 0x5:d;(f0) " STEP);

   /* The branch reads a lane that the constant would overwrite. */
   CHECK_PASS(gen_simplify_branches, 90,
              "(f0) if;mov (16|M0) %0<4>:d %0<0>:d;"
              "else;mov (16|M0) %0<4>:d 0x5:d;end_if;",
              "(f0) if;mov (16|M0) %0<4>:d %0<0>:d;"
              "else;mov (16|M0) %0<4>:d 0x5:d;end_if;");

   /* An unmasked store must not happen when no lane takes the branch. */
   CHECK_PASS(gen_simplify_branches, 90, "(f0) if;(W) " STORE_2 "else;end_if;",
              "(f0) if;(W) " STORE_2 "end_if;");
}

int
main(void)
{
   test_propagate();
   test_dead_code();
   test_pieces();
   test_legalize();
   test_split();
   test_coalesce();
   test_schedule();
   test_simplify_branches();
   return test_result();
}
