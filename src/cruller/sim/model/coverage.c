/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Appends a line, such as "gen90 opcode mad", for each kind of instruction,
 * message, command and surface, the first time that this process runs it.
 *
 * A name has as much detail as selects other code in the simulator: a message's
 * addressing model, but not its width.
 */

#include "coverage.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"
#include "util/simple_mtx.h"

static simple_mtx_t lock = SIMPLE_MTX_INITIALIZER;

/* A tree of the lines that have been written. */
static void *recorded;

static int
compare_lines(const void *a, const void *b)
{
   return strcmp(a, b);
}

static void
record(const char *path, struct cruller_target target, const char *kind,
       const char *name, const char *variant)
{
   char line[128];

   snprintf(line, sizeof(line), "gen%u %s %s%s%s\n", target.verx10, kind, name,
            *variant ? "." : "", variant);
   simple_mtx_lock(&lock);

   if (!tfind(line, &recorded, compare_lines)) {
      char *copy = strdup(line);
      FILE *file = fopen(path, "ae");

      if (copy && !tsearch(copy, &recorded, compare_lines))
         free(copy);

      if (file) {
         fputs(line, file);
         fclose(file);
      }
   }

   simple_mtx_unlock(&lock);
}

void
model_cover_instruction(const char *path, struct cruller_target target,
                        const struct isa_inst *inst)
{
   record(path, target, "opcode", isa_opcodes[inst->opcode].name,
          inst->opcode == ISA_OP_MATH ? isa_math_name(inst->math) : "");
}

static const char *
message_variant(const struct isa_message *message)
{
   if (message->op == ISA_MSG_SAMPLE) {
      switch (message->sampler_op) {
      case ISA_SAMPLER_SAMPLE_L:
         return "l";
      case ISA_SAMPLER_SAMPLE_LZ:
         return "lz";
      case ISA_SAMPLER_LD:
         return "ld";
      case ISA_SAMPLER_LD_LZ:
         return "ld_lz";
      case ISA_SAMPLER_RESINFO:
         return "resinfo";
      default:
         return "";
      }
   }

   return message->atomic >= ISA_ATOMIC_FMAX  ? "float"
          : message->qword                    ? "qword"
          : message->a64                      ? "a64"
          : message->constant_cache           ? "constant"
          : message->render_cache             ? "render"
          : message->bti == ISA_BTI_SLM       ? "slm"
          : isa_message_is_stateless(message) ? "stateless"
                                              : "";
}

void
model_cover_message(const char *path, struct cruller_target target,
                    const struct isa_message *message)
{
   record(path, target, "message", isa_message_name(message->op),
          message_variant(message));
}

void
model_cover_command(const struct model_options *options,
                    struct cruller_target target, const char *name)
{
   if (options->coverage)
      record(options->coverage, target, "command", name, "");
}

void
model_cover_surface(const struct model_options *options,
                    struct cruller_target target, const char *name)
{
   if (options->coverage)
      record(options->coverage, target, "surface", name, "");
}
