/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * CRULLER_SIM_DUMP: a line of JSON for each dispatch, with its decoded state
 * and the commands that led to it, so that two drivers can be compared.
 */

#include "internal.h"

static const char *const heap_names[SIM_HEAP_COUNT] = {
   "general", "surface", "dynamic", "indirect", "instruction",
};

void
sim_dump_command(struct sim_stream *stream, const uint32_t *dw)
{
   if (sim_settings()->dump && sim_opcode(dw[0]) != SIM_MI_NOOP) {
      const unsigned length = sim_command_length(dw[0]);
      void *copy = util_dynarray_grow(&stream->history, uint32_t, length);

      if (copy)
         memcpy(copy, dw, 4ull * length);
   }
}

static void
print_commands(const struct sim_stream *stream, FILE *out)
{
   const uint32_t *first = stream->history.data;
   const uint32_t *end = util_dynarray_end(&stream->history);

   fputs("\"commands\": [", out);
   for (const uint32_t *dw = first; dw < end; dw += sim_command_length(*dw)) {
      fprintf(out, "%s{\"name\": \"%s\", \"dwords\": [",
              dw == first ? "" : ", ", sim_command_name(*dw));
      for (unsigned i = 0; i < sim_command_length(*dw); i++)
         fprintf(out, "%s%u", i ? ", " : "", dw[i]);
      fputs("]}", out);
   }
   fputs("]", out);
}

static void
print_context(const struct sim_state *state, FILE *out)
{
   fputs("\"registers\": {", out);
   for (unsigned i = 0; i < state->num_registers; i++) {
      fprintf(out, "%s\"0x%x\": %u", i ? ", " : "", state->registers[i].offset,
              state->registers[i].value);
   }

   fputs("}, \"heaps\": {", out);
   for (unsigned i = 0; i < SIM_HEAP_COUNT; i++) {
      fprintf(out,
              "%s\"%s\": {\"base\": %" PRIu64 ", \"limit\": %" PRIu64
              ", \"mocs\": %u}",
              i ? ", " : "", heap_names[i], state->heap_bases[i],
              state->heap_limits[i], state->heap_mocs[i]);
   }
   fprintf(out, "}, \"stateless_mocs\": %u", state->stateless_mocs);
}

void
sim_dump_begin(struct sim_stream *stream, struct sim_dispatch *dispatch)
{
   const struct sim_gpu *gpu = stream->gpu;
   size_t size;

   FILE *out =
      sim_settings()->dump ? open_memstream(&dispatch->dump, &size) : NULL;
   if (!out)
      return;

   fprintf(out, "{\"gpu\": \"%s\", ", gpu->name);
   print_commands(stream, out);
   fputs(", ", out);
   print_context(stream->state, out);
   fputs(", \"vfe\": ", out);
   sim_structure_print(gpu, SIM_VFE, stream->state->vfe, out);
   fputs(", \"descriptor\": ", out);
   sim_structure_print(gpu, SIM_DESCRIPTOR, dispatch->descriptor, out);
   fputs(", \"walker\": ", out);
   sim_structure_print(gpu, SIM_WALKER, dispatch->walker, out);
   fclose(out);
   util_dynarray_clear(&stream->history);
}

void
sim_dump_end(const struct sim_dispatch *dispatch)
{
   const struct sim_bindings *bindings = &dispatch->bindings;
   char *line;
   size_t size;

   FILE *out = dispatch->dump ? open_memstream(&line, &size) : NULL;
   if (!out)
      return;

   fprintf(out, "%s, \"surfaces\": {", dispatch->dump);
   for (unsigned i = 0, count = 0; i < SIM_MAX_SURFACES; i++) {
      const struct sim_surface *surface = bindings->surfaces[i];

      if (surface) {
         fprintf(out, "%s\"%u\": ", count++ ? ", " : "", i);
         sim_structure_print(bindings->gpu, SIM_SURFACE, surface->dwords, out);
      }
   }

   fputs("}, \"samplers\": {", out);
   for (unsigned i = 0; i < bindings->num_samplers; i++) {
      fprintf(out, "%s\"%u\": ", i ? ", " : "",
              (bindings->samplers[i]->offset - bindings->sampler_offset) /
                 SIM_SAMPLER_SIZE);
      sim_structure_print(bindings->gpu, SIM_SAMPLER,
                          bindings->samplers[i]->dwords, out);
   }
   fputs("}}\n", out);

   if (fclose(out) == 0)
      sim_append(sim_settings()->dump, line, size);
   free(line);
}
