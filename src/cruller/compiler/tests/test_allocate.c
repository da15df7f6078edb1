/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The allocator against its checker: the checker rejects wrong assignments, and
 * accepts the allocator's for random programs.
 */

#include "ir_text.h"

#define NUM_PROGRAMS 150
#define NUM_VALUES   48
#define MAX_DEPTH    4

/* Gives value i the register regs[i], and asks the checker. */
static bool
accepts(const char *text, const unsigned *regs)
{
   struct gen_shader *shader = ir_parse(90, false, text);

   gen_foreach_block(shader, block) {
      gen_foreach_instr(block, instr) {
         gen_foreach_value_ref(instr, ref)
            ref->location = regs[ref->value] * GEN_REG;
      }
   }

   gen_validate_allocation(shader);
   const bool accepted = !shader->error;
   ralloc_free(shader);
   return accepted;
}

#define ACCEPTS(text, ...) accepts(text, (const unsigned[]){__VA_ARGS__})

#define WRITE(n)  "mov (16|M0) %" #n "<4>:d 0:d;"
#define READ(n)   "mov (16|M0) null %" #n "<4>:d;"
#define SCALAR(n) "(W) mov (1|M0) %" #n "<0>:d 0:d;"

static void
test_checker(void)
{
   CHECK(ACCEPTS(WRITE(0) WRITE(1) READ(0), 10, 12));
   CHECK(!ACCEPTS(WRITE(0) WRITE(1) READ(0), 10, 11));

   /* Only a physical edge leads from one side of a branch to the other. */
   CHECK(ACCEPTS(WRITE(0) "(W) (f0) if;" SCALAR(1) "else;" READ(0) "end_if;",
                 10, 10));
   CHECK(!ACCEPTS(WRITE(0) "(f0) if;" SCALAR(1) "else;" READ(0) "end_if;", 10,
                  10));

   /* The first side's result must outlast the second side. */
   const char *phi =
      "(f0) if;" WRITE(0) "else;" SCALAR(1) WRITE(0) "end_if;" READ(0);
   CHECK(ACCEPTS(phi, 10, 12));
   CHECK(!ACCEPTS(phi, 10, 10));

   /* A lane that has left a loop must outlast the other lanes' turns. */
   const char *loop = "loop;" SCALAR(1) "(f0) if;" WRITE(
      0) "break;else;end_if;end_loop;" READ(0);
   CHECK(ACCEPTS(loop, 10, 12));
   CHECK(!ACCEPTS(loop, 10, 10));

   /* So must the payload, where it is read. */
   CHECK(!ACCEPTS(WRITE(0) "mov (16|M0) null r2<4>:d;", 2));
}

struct generator {
   uint64_t seed;
   char *text;
   unsigned next_temporary;
};

static unsigned
below(struct generator *g, unsigned limit)
{
   return test_random(&g->seed) % limit;
}

/* Values are scalars, or have 1, 2 or 4 dwords a lane. */
static void
write_value(struct generator *g, unsigned value, bool whole, const char *source)
{
   const unsigned parts = value % 4 == 3 ? 4 : value % 4;
   const unsigned first = whole || !parts ? 0 : below(g, parts);

   if (!parts)
      ralloc_asprintf_append(&g->text, "(W) mov (1|M0) %%%u<0>:d 0:d;", value);

   for (unsigned i = first; i < (whole ? parts : MIN2(first + 1, parts)); i++)
      ralloc_asprintf_append(&g->text, "mov (16|M0) %%%u+%u<4>:d %s;", value,
                             i * 64, source);
}

static void
add_statement(struct generator *g)
{
   const unsigned source = below(g, NUM_VALUES);
   const unsigned temporary = 4 * g->next_temporary++ + 1;
   char text[32];

   snprintf(text, sizeof(text), "%%%u<%u>:d", source, source % 4 ? 4 : 0);
   write_value(g, temporary, true, below(g, 8) ? text : "r2<4>:d");
   snprintf(text, sizeof(text), "%%%u<4>:d", temporary);
   write_value(g, below(g, NUM_VALUES), false, text);
}

/* `loop` is the prefix of the innermost loop's markers, if there is one. */
static void
add_sequence(struct generator *g, unsigned depth, const char *loop)
{
   for (unsigned count = 1 + below(g, 4); count--;) {
      const char *prefix = below(g, 3) ? "" : "(W) ";

      switch (depth < MAX_DEPTH ? below(g, 6) : 0) {
      case 1:
         prefix = loop ? loop : prefix;
         ralloc_asprintf_append(&g->text, "%s(f0) if;", prefix);
         add_sequence(g, depth + 1, loop);
         if (loop && below(g, 2))
            ralloc_strcat(&g->text, below(g, 3) ? "break;" : "continue;");
         ralloc_strcat(&g->text, "else;");
         add_sequence(g, depth + 1, loop);
         ralloc_strcat(&g->text, "end_if;");
         break;

      case 2:
         ralloc_asprintf_append(&g->text, "%sloop;", prefix);
         add_sequence(g, depth + 1, prefix);
         ralloc_asprintf_append(
            &g->text, "%s(f0) if;break;else;end_if;end_loop;", prefix);
         break;

      default:
         add_statement(g);
      }
   }
}

static void
test_random_programs(void)
{
   unsigned spilling = 0;

   for (unsigned i = 0; i < NUM_PROGRAMS; i++) {
      struct generator g = {i, ralloc_strdup(NULL, ""), 50};

      for (unsigned value = 0; value < NUM_VALUES; value++)
         write_value(&g, value, true, "0:d");
      for (unsigned part = 0; part < 6; part++)
         add_sequence(&g, 0, NULL);

      struct gen_shader *shader = ir_parse(i % 2 ? 90 : 75, false, g.text);

      gen_allocate(shader, i % 3 == 0);
      gen_validate_allocation(shader);
      CHECK_MSG(!shader->error, "program %u: %s", i, shader->error);
      spilling += shader->kernel->code.stats.spills > 0;

      ralloc_free(shader);
      ralloc_free(g.text);
   }

   CHECK(spilling > NUM_PROGRAMS / 2);
}

int
main(void)
{
   test_checker();
   test_random_programs();
   return test_result();
}
