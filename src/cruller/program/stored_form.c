/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The stored form of a binary, which docs/binary-format.md describes.
 *
 * One description of the program serves both directions, so that writer and
 * reader cannot drift apart. The checksum catches damage; the reader still
 * trusts no count and no index.
 */

#include <string.h>

#include "util/bitscan.h"
#include "util/blob.h"
#include "util/crc32.h"
#include "util/macros.h"
#include "util/ralloc.h"

#include "cruller_program.h"

static const char magic[8] = "CRULLER";

/* Of all that comes before the machine code. */
#define FORMAT_VERSION 1

/* Raise this when program.h changes in layout or in meaning. */
#define CODE_VERSION 3

struct header {
   char magic[sizeof(magic)];

   /* Of every byte after it. */
   uint32_t checksum;

   uint32_t format_version;
   uint32_t type;
   uint32_t bitcode_size;
};

#define CHECKED_FROM offsetof(struct header, format_version)

struct stream {
   /* One of the two is NULL. */
   struct blob *out;
   struct blob_reader *in;

   void *mem_ctx;
};

static void
transfer_bytes(struct stream *s, void *data, size_t size)
{
   if (s->out)
      blob_write_bytes(s->out, data, size);
   else
      blob_copy_bytes(s->in, data, size);
}

#define TRANSFER(s, field) transfer_bytes(s, &(field), sizeof(field))

static void
transfer_bool(struct stream *s, bool *value)
{
   uint8_t byte = *value;

   TRANSFER(s, byte);
   if (s->in)
      *value = byte != 0;
}

/* Transfers an array's length and, when reading, makes room for it. */
static void
transfer_length(struct stream *s, void *array_pointer, uint32_t *length,
                size_t element_size)
{
   TRANSFER(s, *length);
   if (s->out || *length == 0)
      return;

   /* No element is stored in less than a quarter of its size in memory. */
   const size_t left = s->in->end - s->in->current;
   void *array = NULL;

   if (!s->in->overrun && (uint64_t)*length * element_size / 4 <= left)
      array = rzalloc_array_size(s->mem_ctx, element_size, *length);

   if (!array) {
      s->in->overrun = true;
      *length = 0;
   }
   memcpy(array_pointer, &array, sizeof(array));
}

#define TRANSFER_LENGTH(s, array, length)                                      \
   transfer_length(s, &(array), &(length), sizeof(*(array)))

/* For elements with neither pointers nor padding. */
#define TRANSFER_ARRAY(s, array, length)                                       \
   do {                                                                        \
      TRANSFER_LENGTH(s, array, length);                                       \
      transfer_bytes(s, array, (length) * sizeof(*(array)));                   \
   } while (0)

static void
transfer_data(struct stream *s, void **data, uint32_t *size)
{
   transfer_length(s, data, size, 1);
   transfer_bytes(s, *data, *size);
}

static void
transfer_string(struct stream *s, char **string)
{
   uint32_t size = *string ? strlen(*string) + 1 : 0;

   TRANSFER_ARRAY(s, *string, size);
   if (s->in && size)
      (*string)[size - 1] = '\0';
}

static void
transfer_arg(struct stream *s, struct cruller_arg *arg)
{
   TRANSFER(s, arg->kind);
   TRANSFER(s, arg->image_type);
   TRANSFER(s, arg->access);
   TRANSFER(s, arg->pipe_access);
   TRANSFER(s, arg->offset);
   TRANSFER(s, arg->size);
   TRANSFER(s, arg->alignment);
   transfer_string(s, &arg->name);
   transfer_string(s, &arg->type_name);
   transfer_string(s, &arg->type_qualifiers);
}

static void
transfer_code(struct stream *s, struct cruller_code *code)
{
   transfer_data(s, &code->data, &code->size);
   TRANSFER(s, code->simd_width);
   TRANSFER_ARRAY(s, code->push, code->num_push);
   TRANSFER(s, code->local_id_mask);
   TRANSFER(s, code->scratch_size);
   TRANSFER(s, code->private_size);
   transfer_bool(s, &code->uses_barrier);
   transfer_bool(s, &code->uses_sub_group_barrier);
   TRANSFER_ARRAY(s, code->lines, code->num_lines);
   TRANSFER(s, code->stats);
}

static void
transfer_kernel(struct stream *s, struct cruller_kernel *kernel)
{
   transfer_string(s, &kernel->name);
   transfer_string(s, &kernel->attributes);

   TRANSFER_LENGTH(s, kernel->args, kernel->num_args);
   for (uint32_t i = 0; i < kernel->num_args; i++)
      transfer_arg(s, &kernel->args[i]);

   TRANSFER(s, kernel->input_size);
   TRANSFER_ARRAY(s, kernel->bindings, kernel->num_bindings);
   TRANSFER_ARRAY(s, kernel->samplers, kernel->num_samplers);
   TRANSFER(s, kernel->required_group_size);
   TRANSFER(s, kernel->required_simd_width);
   TRANSFER(s, kernel->static_local_size);
   transfer_bool(s, &kernel->uniform_groups_only);
   transfer_bool(s, &kernel->ignores_groups);
   transfer_bool(s, &kernel->uses_printf);
   transfer_bool(s, &kernel->enqueues);
   transfer_code(s, &kernel->code);
}

static void
transfer_program(struct stream *s, struct cruller_program *program)
{
   TRANSFER_LENGTH(s, program->kernels, program->num_kernels);
   for (uint32_t i = 0; i < program->num_kernels; i++)
      transfer_kernel(s, &program->kernels[i]);

   TRANSFER(s, program->num_blocks);
   transfer_bool(s, &program->untraced_buffers);
   transfer_data(s, &program->constants, &program->constants_size);
   TRANSFER(s, program->variables_size);
   TRANSFER_ARRAY(s, program->constant_pointers,
                  program->num_constant_pointers);

   TRANSFER_LENGTH(s, program->printf_formats, program->num_printf_formats);
   for (uint32_t i = 0; i < program->num_printf_formats; i++) {
      struct cruller_printf_format *format = &program->printf_formats[i];

      TRANSFER_ARRAY(s, format->arg_sizes, format->num_args);
      TRANSFER_ARRAY(s, format->strings, format->string_size);
   }
}

static bool
binding_is_sound(const struct cruller_kernel *kernel,
                 const struct cruller_binding *binding)
{
   const struct cruller_arg *arg =
      binding->arg < kernel->num_args ? &kernel->args[binding->arg] : NULL;

   switch (binding->kind) {
   case CRULLER_BINDING_BUFFER:
      return arg && (arg->kind == CRULLER_ARG_GLOBAL ||
                     arg->kind == CRULLER_ARG_CONSTANT);
   case CRULLER_BINDING_SAMPLED_IMAGE:
   case CRULLER_BINDING_STORAGE_IMAGE:
   case CRULLER_BINDING_IMAGE_BYTES:
      return arg && arg->kind == CRULLER_ARG_IMAGE;
   default:
      return binding->kind <= CRULLER_BINDING_PRIVATE;
   }
}

static bool
arg_is_sound(const struct cruller_kernel *kernel, const struct cruller_arg *arg)
{
   static const uint8_t slot_sizes[] = {
      [CRULLER_ARG_GLOBAL] = 8,
      [CRULLER_ARG_CONSTANT] = 8,
      [CRULLER_ARG_LOCAL] = 4,
      [CRULLER_ARG_IMAGE] = sizeof(struct cruller_image_info),
      [CRULLER_ARG_SAMPLER] = 4,
      [CRULLER_ARG_QUEUE] = 4,
   };

   return arg->kind < ARRAY_SIZE(slot_sizes) &&
          (arg->kind == CRULLER_ARG_VALUE ||
           arg->size == slot_sizes[arg->kind]) &&
          arg->image_type <= CRULLER_IMAGE_3D &&
          util_is_power_of_two_nonzero(arg->alignment) &&
          arg->offset % 4 == 0 &&
          arg->offset >= sizeof(struct cruller_sysvals) &&
          (uint64_t)arg->offset + arg->size <= kernel->input_size;
}

/* Whether a driver can follow every index that the kernel holds. */
static bool
kernel_is_sound(const struct cruller_kernel *kernel)
{
   const struct cruller_code *code = &kernel->code;
   bool sound = kernel->name && code->size && code->local_id_mask < 8 &&

                kernel->input_size >= sizeof(struct cruller_sysvals) &&
                (code->simd_width == 8 || code->simd_width == 16 ||
                 code->simd_width == 32);

   for (uint32_t i = 0; i < kernel->num_args; i++)
      sound &= arg_is_sound(kernel, &kernel->args[i]);

   for (uint32_t i = 0; i < kernel->num_bindings; i++)
      sound &= binding_is_sound(kernel, &kernel->bindings[i]);

   for (uint32_t i = 0; i < kernel->num_samplers; i++)
      sound &= kernel->samplers[i].arg < (int64_t)kernel->num_args;

   for (uint32_t i = 0; i < code->num_push; i++)
      sound &= code->push[i] < kernel->input_size / 4;

   return sound;
}

static bool
program_is_sound(const struct cruller_program *program)
{
   bool sound = program->num_blocks <= program->num_kernels &&
                program->variables_size <= program->constants_size;

   for (uint32_t i = 0; i < program->num_kernels; i++)
      sound &= kernel_is_sound(&program->kernels[i]);

   for (uint32_t i = 0; i < program->num_constant_pointers; i++) {
      sound &= program->constant_pointers[i] + sizeof(uint64_t) <=
               program->constants_size;
   }

   for (uint32_t i = 0; i < program->num_printf_formats; i++) {
      const struct cruller_printf_format *format = &program->printf_formats[i];

      sound &= format->string_size && !format->strings[format->string_size - 1];
   }

   return sound;
}

/* Machine code is used only by the release that made it, on its target. */
struct code_tag {
   char release[16];
   uint16_t code_version;
   uint8_t verx10, atom;
};

static struct code_tag
code_tag(struct cruller_target target)
{
   return (struct code_tag){CRULLER_VERSION, CODE_VERSION, target.verx10,
                            target.atom};
}

void *
cruller_binary_store(void *mem_ctx, const struct cruller_binary *binary,
                     size_t *size)
{
   struct header header = {
      .format_version = FORMAT_VERSION,
      .type = binary->type,
      .bitcode_size = binary->bitcode_size,
   };
   struct blob blob;

   memcpy(header.magic, magic, sizeof(magic));
   blob_init(&blob);
   blob_write_bytes(&blob, &header, sizeof(header));
   blob_write_bytes(&blob, binary->bitcode, binary->bitcode_size);

   if (binary->program) {
      const struct code_tag tag = code_tag(binary->program->target);

      blob_write_bytes(&blob, &tag, sizeof(tag));
      transfer_program(&(struct stream){.out = &blob}, binary->program);
   }

   void *data = NULL;
   if (!blob.out_of_memory) {
      header.checksum =
         util_hash_crc32(blob.data + CHECKED_FROM, blob.size - CHECKED_FROM);
      memcpy(blob.data, &header, sizeof(header));
      data = ralloc_memdup(mem_ctx, blob.data, blob.size);
   }

   *size = data ? blob.size : 0;
   blob_finish(&blob);
   return data;
}

/* Leaves binary->program NULL if the machine code is not for us. */
static bool
load_program(struct cruller_binary *binary, struct cruller_target target,
             struct blob_reader *reader)
{
   const struct code_tag ours = code_tag(target);
   const void *tag = blob_read_bytes(reader, sizeof(ours));

   if (!tag || memcmp(tag, &ours, sizeof(ours)) != 0)
      return true;

   struct cruller_program *program = rzalloc(binary, struct cruller_program);
   if (!program)
      return false;

   program->target = target;
   binary->program = program;
   transfer_program(&(struct stream){.in = reader, .mem_ctx = program},
                    program);

   return !reader->overrun && reader->current == reader->end &&
          program_is_sound(program);
}

struct cruller_binary *
cruller_binary_load(void *mem_ctx, struct cruller_target target,
                    const void *data, size_t size)
{
   struct header header;
   struct blob_reader reader;

   if (size < sizeof(header))
      return NULL;

   blob_reader_init(&reader, data, size);
   blob_copy_bytes(&reader, &header, sizeof(header));

   if (memcmp(header.magic, magic, sizeof(magic)) != 0 ||
       header.format_version != FORMAT_VERSION ||
       header.checksum != util_hash_crc32((const char *)data + CHECKED_FROM,
                                          size - CHECKED_FROM))
      return NULL;

   if (header.type != CRULLER_BINARY_OBJECT &&
       header.type != CRULLER_BINARY_LIBRARY &&
       header.type != CRULLER_BINARY_EXECUTABLE)
      return NULL;

   const void *bitcode = blob_read_bytes(&reader, header.bitcode_size);
   if (!bitcode)
      return NULL;

   struct cruller_binary *binary = rzalloc(mem_ctx, struct cruller_binary);
   if (!binary)
      return NULL;

   binary->type = header.type;
   binary->bitcode = ralloc_memdup(binary, bitcode, header.bitcode_size);
   binary->bitcode_size = header.bitcode_size;

   if (!binary->bitcode || (binary->type == CRULLER_BINARY_EXECUTABLE &&
                            !load_program(binary, target, &reader))) {
      ralloc_free(binary);
      return NULL;
   }

   return binary;
}
