/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Says what went wrong and where. A kernel's name and source lines come from
 * the note that a driver may leave in front of it in GPU memory.
 */

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

#include "cruller/note.h"
#include "eu_private.h"

bool
eu_fail(struct eu_fault *fault, const char *format, ...)
{
   va_list args;

   va_start(args, format);
   vsnprintf(fault->text, sizeof(fault->text), format, args);
   va_end(args);
   return false;
}

const struct eu_mapping *
eu_find_mapping(const struct eu_memory *memory, uint64_t address)
{
   unsigned low = 0, high = memory->num_mappings;

   while (low < high) {
      const unsigned middle = low + (high - low) / 2;
      const struct eu_mapping *mapping = &memory->mappings[middle];

      if (address < mapping->address)
         high = middle;
      else if (address - mapping->address >= mapping->size)
         low = middle + 1;
      else
         return mapping;
   }
   return NULL;
}

void
eu_poison(void *memory, size_t size)
{
   static_assert(sizeof(wchar_t) == sizeof(uint32_t), "wmemset fills dwords");
   wmemset(memory, EU_POISON, size / sizeof(wchar_t));
}

void
eu_read_note(struct eu_job *job)
{
   const struct eu_dispatch *dispatch = job->dispatch;
   const uint64_t address =
      (dispatch->instruction.base + dispatch->kernel_offset) & EU_ADDRESS_MASK;
   const struct eu_mapping *mapping =
      eu_find_mapping(&dispatch->memory, address);
   const uint64_t before = address - mapping->address;
   const uint64_t after = mapping->size - before;
   const uint8_t *code = mapping->host + before;
   struct cruller_note note = {0};

   if (before >= CRULLER_NOTE_DISTANCE)
      memcpy(&note, code - CRULLER_NOTE_DISTANCE, sizeof(note));

   if (strncmp(note.magic, CRULLER_NOTE_MAGIC, sizeof(note.magic)) != 0 ||
       note.name_offset >= after) {
      snprintf(job->name, sizeof(job->name), "0x%" PRIx64, address);
      return;
   }

   job->has_note = true;
   job->uses_sub_group_barrier = note.uses_sub_group_barrier;
   snprintf(job->name, sizeof(job->name), "%.*s",
            (int)MIN2(after - note.name_offset, sizeof(job->name) - 1),
            code + note.name_offset);

   if (note.lines_offset % _Alignof(struct cruller_line) == 0 &&
       note.lines_offset + note.num_lines * sizeof(*job->lines) <= after) {
      job->lines = (const void *)(code + note.lines_offset);
      job->num_lines = note.num_lines;
   }
}

static unsigned
source_line(const struct eu_job *job, uint32_t offset)
{
   unsigned line = 0;

   for (unsigned i = 0; i < job->num_lines; i++) {
      if (job->lines[i].offset <= offset)
         line = job->lines[i].line;
   }
   return line;
}

/* IGA's syntax has columns, which a sentence does not need. */
static void
squeeze_spaces(char *text)
{
   char *to = text;

   for (const char *from = text; *from; from++) {
      if (*from != ' ' || (to > text && from[1] && from[1] != ' '))
         *to++ = *from;
   }
   *to = '\0';
}

void
eu_describe_place(const struct eu_thread *thread, unsigned inst, int lane,
                  char *text, size_t size)
{
   const struct eu_job *job = thread->worker->job;
   const struct eu_kernel *kernel = job->kernel;
   const uint32_t *group = thread->worker->group;
   const uint32_t offset = kernel->offsets[inst];
   const unsigned first = thread->index * job->dispatch->simd_width;
   char assembly[ISA_TEXT_BYTES] = "none", line[24] = "", who[48];

   if (inst < kernel->num_insts) {
      isa_format(kernel->isa, &kernel->insts[inst], offset, assembly);
      squeeze_spaces(assembly);
   }

   if (source_line(job, offset))
      snprintf(line, sizeof(line), ", line %u", source_line(job, offset));

   if (lane >= 0) {
      snprintf(who, sizeof(who), "work-item %u", first + lane);
   } else {
      snprintf(who, sizeof(who), "work-items %u-%u", first,
               first + util_last_bit(thread->dispatch_mask | 1) - 1);
   }

   snprintf(text, size,
            "kernel %s%s, %s of group (%u, %u, %u), instruction at 0x%x `%s`",
            job->name, line, who, group[0], group[1], group[2], offset,
            assembly);
}

const struct eu_op *
eu_lane_fault(struct eu_thread *thread, const struct eu_op *op, int lane,
              const char *format, ...)
{
   struct eu_job *job = thread->worker->job;
   char place[512], rule[sizeof(job->fault->text)];
   va_list args;

   if (atomic_exchange(&job->failed, true))
      return NULL;

   va_start(args, format);
   vsnprintf(rule, sizeof(rule), format, args);
   va_end(args);

   eu_describe_place(thread, op->inst, lane < 0 ? lane : lane + op->channel,
                     place, sizeof(place));
   eu_fail(job->fault, "%s: %s", place, rule);
   return NULL;
}
