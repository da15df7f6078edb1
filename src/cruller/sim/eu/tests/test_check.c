/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * --check reports each kind of mistake once, and says nothing of sound code.
 */

#include <stdlib.h>
#include <unistd.h>

#include "cruller/note.h"
#include "cruller/program.h"
#include "machine.h"

#define SLM .simd = 16, .channels = 1, .bti = ISA_BTI_SLM

/* Two groups of two threads, with four times the local ID in r20. */
static struct machine *
start(void)
{
   struct machine *m = machine_start(SKL);
   const struct cruller_note note = {CRULLER_NOTE_MAGIC, 0, 7000, 7016, 2};
   const struct cruller_line lines[] = {{0, 11}, {32, 12}};

   memcpy(m->code, &note, sizeof(note));
   memcpy(m->code + 64 + note.name_offset, "blur", sizeof("blur"));
   memcpy(m->code + 64 + note.lines_offset, lines, sizeof(lines));

   m->options.check = true;
   m->dispatch.threads_per_group = 2;
   m->dispatch.group_end[0] = 2;
   EMIT(m, MOV, 16, R(22, UD), LOCAL_ID);
   EMIT(m, SHL, 16, R(20, UD), R(22, UD), IMM(2, UD));
   return m;
}

static const char *
reports(struct machine *m, unsigned expected)
{
   static char text[8192];
   FILE *file = tmpfile();
   const int saved = dup(STDERR_FILENO);
   unsigned count = 0;

   dup2(fileno(file), STDERR_FILENO);
   const bool ran = machine_run(m);
   dup2(saved, STDERR_FILENO);
   close(saved);

   rewind(file);
   text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
   fclose(file);

   for (const char *c = text; *c; c++)
      count += *c == '\n';
   CHECK_MSG(ran, "%s", m->fault.text);
   CHECK_MSG(count == expected, "%u reports, not %u:\n%s", count, expected,
             text);
   return text;
}

static void
read_neighbour(struct machine *m, unsigned distance)
{
   EMIT(m, XOR, 16, R(24, UD), R(20, UD), IMM(4L * distance, UD));
   SEND(m, 26, 24, UNTYPED_READ, SLM);
}

static void
test_sound_code(void)
{
   struct machine *m = start();

   SEND(m, 0, 20, UNTYPED_WRITE, SLM);
   read_neighbour(m, 0);
   machine_barrier(m);
   read_neighbour(m, 16);
   machine_barrier(m);

   /* All store the same value, and then all count. */
   SEND(m, 0, 1, UNTYPED_WRITE, SLM);
   machine_barrier(m);
   SEND(m, 0, 1, ATOMIC, .simd = 16, .atomic = ISA_ATOMIC_INC,
        .bti = ISA_BTI_SLM);
   reports(m, 0);
}

static void
test_out_of_bounds(void)
{
   struct machine *m = start();

   m->surface.size = 100;
   SEND(m, 24, 20, UNTYPED_READ, .simd = 16, .channels = 1);
   const char *text = reports(m, 1);

   CHECK_CONTAINS(text,
                  "kernel blur, line 12, work-item 25 of group (0, 0, 0), "
                  "instruction at 0x20 `send (16|M0) r24");
   CHECK_CONTAINS(text, "out-of-bounds read at offset 100 of the buffer at "
                        "binding 0, which has 100 bytes");

   m = start();
   EMIT(m, ADD, 16, R(20, D), R(20, D), IMM((uint32_t)-4, D));
   SEND(m, 0, 20, UNTYPED_WRITE, SLM);
   CHECK_CONTAINS(reports(m, 1),
                  "out-of-bounds write at offset 65532 of local");
}

static void
test_uninitialised(void)
{
   struct machine *m = start();

   /* Only the first group writes. */
   EMIT(m, CMP, 16, ARF(NULL, D), SCALAR(0, 1, D), IMM(0, D))->condition =
      ISA_COND_EQ;
   SEND(m, 0, 20, UNTYPED_WRITE, SLM)->predicate = true;
   read_neighbour(m, 0);

   const char *text = reports(m, 1);

   CHECK_CONTAINS(text, "work-item 0 of group (1, 0, 0)");
   CHECK_CONTAINS(text, "read of uninitialised local memory at offset 0");
}

static void
test_races(void)
{
   struct machine *m = start();

   SEND(m, 0, 20, UNTYPED_WRITE, SLM);
   read_neighbour(m, 1);
   CHECK_CONTAINS(reports(m, 1), "this read at offset 4 has no barrier between "
                                 "it and a write by kernel blur, line 12, "
                                 "work-item 1 of");

   m = start();
   SEND(m, 0, 20, UNTYPED_WRITE, SLM);
   machine_barrier(m);
   read_neighbour(m, 16);
   EMIT(m, MOV, 16, R(22, UD), IMM(99, UD));
   SEND(m, 0, 20, UNTYPED_WRITE, SLM);
   CHECK_CONTAINS(reports(m, 2), "between it and a read by");

   m = start();
   EMIT(m, MOV, 16, R(20, UD), IMM(0, UD));
   SEND(m, 0, 20, UNTYPED_WRITE, SLM);
   CHECK_CONTAINS(reports(m, 1), "race on local memory: this write");
}

static void
test_partial_barriers(void)
{
   struct machine *m = start();

   EMIT(m, CMP, 16, ARF(NULL, W), LOCAL_ID, IMM(21, UW))->condition =
      ISA_COND_NE;
   BRANCH(m, IF, true, 4, 4);
   machine_barrier(m);
   BRANCH(m, ENDIF, false, 1, 0);

   const char *text = reports(m, 1);

   CHECK_CONTAINS(text, "work-item 21 of");
   CHECK_CONTAINS(text, "only part of the work-group reaches this barrier");

   /* Each thread has a barrier of its own. */
   m = start();
   EMIT(m, CMP, 16, ARF(NULL, W), LOCAL_ID, IMM(16, UW))->condition =
      ISA_COND_LT;
   BRANCH(m, IF, true, 5, 8);
   machine_barrier(m);
   BRANCH(m, ELSE, false, 4, 4);
   machine_barrier(m);
   BRANCH(m, ENDIF, false, 1, 0);
   CHECK_CONTAINS(reports(m, 1), "others wait at the one at 0x50");
}

int
main(void)
{
   static void (*const tests[])(void) = {
      test_sound_code, test_out_of_bounds,    test_uninitialised,
      test_races,      test_partial_barriers,
   };

   return machine_main(tests, ARRAY_SIZE(tests));
}
