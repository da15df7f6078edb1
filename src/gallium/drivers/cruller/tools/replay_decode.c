/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Reads a captured job with Mesa's batch decoder.
 *
 * That decoder prints the fields that genxml has and passes over any other
 * bits, so a second pass looks for those.
 */

#include <stdlib.h>
#include <string.h>

#include "cruller/note.h"
#include "cruller_commands.h"
#include "decoder/intel_decoder_private.h"
#include "isa.h"
#include "replay.h"
#include "util/bitset.h"

#define MAX_GROUP_DWORDS 64
#define MAX_NAME_LENGTH  128

struct replay_decoder {
   struct intel_batch_decode_ctx mesa;
   const struct isa_info *isa;
   const struct replay_job *job;
};

static struct intel_batch_decode_bo
find_buffer(void *data, bool ppgtt, uint64_t address)
{
   const struct replay_job *job = ((struct replay_decoder *)data)->job;

   for (unsigned i = 0; i < job->header.num_buffers; i++) {
      const struct replay_buffer *buffer = &job->buffers[i];

      if (buffer->before &&
          address - buffer->facts.address < buffer->facts.size)
         return (struct intel_batch_decode_bo){
            buffer->facts.address, buffer->facts.size, buffer->before};
   }
   return (struct intel_batch_decode_bo){0};
}

/* NULL unless the capture holds all of these bytes. */
static const void *
find_bytes(struct replay_decoder *decoder, uint64_t address, uint64_t size)
{
   const struct intel_batch_decode_bo bo = find_buffer(decoder, true, address);

   return bo.map && address - bo.addr + size <= bo.size
             ? (const uint8_t *)bo.map + (address - bo.addr)
             : NULL;
}

static const struct cruller_note *
find_note(struct replay_decoder *decoder, uint64_t kernel)
{
   const struct cruller_note *note =
      find_bytes(decoder, kernel - CRULLER_NOTE_DISTANCE, sizeof(*note));

   return note && !strncmp(note->magic, CRULLER_NOTE_MAGIC, sizeof(note->magic))
             ? note
             : NULL;
}

static void
print_kernel_name(struct replay_decoder *decoder, uint64_t kernel, FILE *file)
{
   const struct cruller_note *note = find_note(decoder, kernel);

   for (unsigned i = 0; note && i < MAX_NAME_LENGTH; i++) {
      const char *letter =
         find_bytes(decoder, kernel + note->name_offset + i, 1);

      if (!letter || !*letter)
         break;
      fputc(*letter, file);
   }
}

static void
print_kernel(struct intel_batch_decode_ctx *mesa, uint32_t kernel,
             const char *short_name, const char *name)
{
   struct replay_decoder *decoder = mesa->user_data;
   const struct cruller_note *note = find_note(decoder, kernel);
   const void *code =
      note ? find_bytes(decoder, kernel, note->code_size) : NULL;

   if (!code) {
      fputs("  kernel unavailable\n", mesa->fp);
      return;
   }

   fputs("\nkernel ", mesa->fp);
   print_kernel_name(decoder, kernel, mesa->fp);
   fputs(":\n", mesa->fp);
   isa_disassemble(decoder->isa, code, note->code_size, mesa->fp);
}

struct replay_decoder *
replay_decoder_create(uint32_t pci_device_id)
{
   struct intel_device_info devinfo;

   if (!intel_get_device_info_from_pci_id((int)pci_device_id, &devinfo) ||
       !isa_info_get(devinfo.verx10, false))
      return NULL;

   struct replay_decoder *decoder = calloc(1, sizeof(*decoder));
   if (!decoder)
      return NULL;

   /* The Atom parts differ in their rules, not in their encoding. */
   decoder->isa = isa_info_get(devinfo.verx10, false);
   intel_batch_decode_ctx_init(&decoder->mesa, &devinfo, stdout,
                               INTEL_BATCH_DECODE_DEFAULT_FLAGS, NULL,
                               find_buffer, NULL, decoder);
   decoder->mesa.disassemble_program = print_kernel;
   return decoder;
}

void
replay_decoder_destroy(struct replay_decoder *decoder)
{
   if (decoder)
      intel_batch_decode_ctx_finish(&decoder->mesa);
   free(decoder);
}

static uint64_t
field_value(const struct intel_group *group, const uint32_t *dwords,
            const char *name)
{
   struct intel_field_iterator field;

   intel_field_iterator_init(&field, group, dwords, 0, false);
   while (intel_field_iterator_next(&field)) {
      if (!strcmp(field.name, name))
         return field.raw_value;
   }
   return 0;
}

/* A pass over the commands, which calls back for each of them and for the
 * registers and the state that they load.
 */
struct walk {
   struct replay_decoder *decoder;
   FILE *file;
   uint64_t surface_base, dynamic_base;
   uint64_t last_kernel;
   unsigned num_unknown;

   void (*visit)(struct walk *walk, const struct intel_group *group,
                 const uint32_t *dwords, unsigned length);
};

static void
visit_struct(struct walk *walk, const char *name, uint64_t address)
{
   const struct intel_group *group =
      intel_spec_find_struct(walk->decoder->mesa.spec, name);
   const uint32_t *dwords =
      find_bytes(walk->decoder, address, group->dw_length * sizeof(*dwords));

   if (!dwords)
      return;

   walk->visit(walk, group, dwords, group->dw_length);
   if (strcmp(name, "INTERFACE_DESCRIPTOR_DATA") != 0)
      return;

   const uint64_t count =
      field_value(group, dwords, "Binding Table Entry Count");
   const uint32_t *table = find_bytes(
      walk->decoder,
      walk->surface_base + field_value(group, dwords, "Binding Table Pointer"),
      count * sizeof(*table));
   const uint64_t samplers =
      field_value(group, dwords, "Sampler State Pointer");

   for (unsigned i = 0; table && i < count; i++)
      visit_struct(walk, "RENDER_SURFACE_STATE", walk->surface_base + table[i]);
   if (samplers)
      visit_struct(walk, "SAMPLER_STATE", walk->dynamic_base + samplers);
}

static void
visit_register(struct walk *walk, uint32_t offset, uint32_t value)
{
   const struct intel_group *group =
      intel_spec_find_register(walk->decoder->mesa.spec, offset);

   if (!group) {
      fprintf(walk->file, "unknown register %#x\n", offset);
      walk->num_unknown++;
      return;
   }

   if (!strcmp(group->name, "L3CNTLREG"))
      value &= ~(CRULLER_L3_GPGPU_CREDIT_MODE | CRULLER_L3_ERROR_DETECTION);
   walk->visit(walk, group, &value, 1);
}

static void
walk_commands(struct walk *walk)
{
   const struct replay_job *job = walk->decoder->job;
   const uint32_t *dwords = (const uint32_t *)job->buffers[0].before;
   const uint32_t *end = dwords + job->header.command_bytes / 4;

   while (dwords < end) {
      const struct intel_group *group = intel_spec_find_instruction(
         walk->decoder->mesa.spec, INTEL_ENGINE_CLASS_RENDER, dwords);
      const int length = group ? intel_group_get_length(group, dwords) : 0;

      if (length <= 0 || length > MIN2(end - dwords, MAX_GROUP_DWORDS)) {
         walk->num_unknown++;
         return;
      }

      if (length == 3 && !strcmp(group->name, "MI_LOAD_REGISTER_IMM"))
         visit_register(walk, dwords[1], dwords[2]);
      else
         walk->visit(walk, group, dwords, length);

      if (!strcmp(group->name, "STATE_BASE_ADDRESS")) {
         walk->surface_base =
            field_value(group, dwords, "Surface State Base Address");
         walk->dynamic_base =
            field_value(group, dwords, "Dynamic State Base Address");
      } else if (!strcmp(group->name, "MEDIA_INTERFACE_DESCRIPTOR_LOAD")) {
         visit_struct(walk, "INTERFACE_DESCRIPTOR_DATA",
                      walk->dynamic_base + dwords[3]);
      }
      dwords += length;
   }
}

static void
report_unknown_bits(struct walk *walk, const struct intel_group *group,
                    const uint32_t *dwords, unsigned length)
{
   BITSET_DECLARE(named, MAX_GROUP_DWORDS * 32) = {0};
   struct intel_field_iterator field;

   intel_field_iterator_init(&field, group, dwords, 0, false);
   while (intel_field_iterator_next(&field)) {
      if (field.end_bit < MAX_GROUP_DWORDS * 32)
         BITSET_SET_RANGE(named, field.start_bit, field.end_bit);
   }

   for (unsigned i = 0; i < length; i++) {
      if (dwords[i] & ~named[i]) {
         fprintf(walk->file, "unknown bits %08x in dword %u of %s\n",
                 dwords[i] & ~named[i], i, group->name);
         walk->num_unknown += util_bitcount(dwords[i] & ~named[i]);
      }
   }
}

unsigned
replay_decode(struct replay_decoder *decoder, const struct replay_job *job,
              FILE *file)
{
   const struct replay_buffer *stream = &job->buffers[0];
   struct walk walk = {decoder, file, .visit = report_unknown_bits};

   decoder->job = job;
   decoder->mesa.fp = file;
   intel_print_batch(&decoder->mesa, (const uint32_t *)stream->before,
                     job->header.command_bytes, stream->facts.address, false);
   walk_commands(&walk);
   return walk.num_unknown;
}

static void
name_kernel(struct walk *walk, const struct intel_group *group,
            const uint32_t *dwords, unsigned length)
{
   const uint64_t kernel = field_value(group, dwords, "Kernel Start Pointer");

   if (kernel && kernel != walk->last_kernel) {
      fputc(' ', walk->file);
      print_kernel_name(walk->decoder, kernel, walk->file);
      walk->last_kernel = kernel;
   }
}

void
replay_name_kernels(struct replay_decoder *decoder,
                    const struct replay_job *job, FILE *file)
{
   struct walk walk = {decoder, file, .visit = name_kernel};

   decoder->job = job;
   walk_commands(&walk);
   fputc('\n', file);
}
