/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * printf: appends a record to the printf buffer, for u_printf() on the host.
 *
 * The host hands each conversion to its own printf, so the format is rebuilt
 * here from what was understood of it. A vector becomes scalars with commas
 * between them, and every value has the size that its conversion reads. A
 * conversion that is malformed, or lacks a fitting argument, prints as text.
 */

#include "integers.h"

#define MAX_SPECIFIER 32

struct specifier {
   /* Of its text; of the part that has the flags, width and precision. */
   unsigned length, prefix_length;

   unsigned vector_length;

   /* Of an integer, by the length modifier. */
   unsigned width;
   char conversion;
};

struct record {
   char *format;

   /* The strings that %s may print, which follow the format. */
   struct util_dynarray strings;
   struct util_dynarray sizes, words;

   /* The words that are offsets among those strings. */
   struct util_dynarray string_words;
};

/* Returns false if the text, which starts with %, is no specifier. */
static bool
parse_specifier(const char *text, struct specifier *specifier)
{
   static const char digits[] = "0123456789";
   const char *next = text + 1;

   next += strspn(next, "-+ #0");
   next += MIN2(strspn(next, digits), 6);
   if (*next == '.')
      next += 1 + MIN2(strspn(next + 1, digits), 6);

   *specifier = (struct specifier){
      .prefix_length = next - text,
      .vector_length = 1,
      .width = 32,
   };

   if (*next == 'v') {
      specifier->vector_length = strtoul(next + 1, NULL, 10);
      next += 1 + MIN2(strspn(next + 1, digits), 2);
   }

   static const struct {
      const char *text;
      unsigned width;
   } modifiers[] = {{"hh", 8},  {"hl", 32}, {"h", 16},
                    {"ll", 64}, {"l", 64},  {"z", 64}};

   for (unsigned i = 0; i < ARRAY_SIZE(modifiers); i++) {
      if (starts_with(next, modifiers[i].text)) {
         specifier->width = modifiers[i].width;
         next += strlen(modifiers[i].text);
         break;
      }
   }

   specifier->conversion = *next;
   specifier->length = next + 1 - text;
   return *next && strchr("diouxXcfFeEgGaAsp", *next) &&
          specifier->length <= MAX_SPECIFIER && specifier->vector_length;
}

static const char *
string_at(struct translator *t, uint32_t offset)
{
   const struct cruller_program *program = t->module->program;
   const char *constants = program->constants;

   if (offset >= program->constants_size ||
       !memchr(constants + offset, 0, program->constants_size - offset))
      translate_fail(t, "a string for printf has no end");
   return constants + offset;
}

/* The offsets in the constants that a pointer to a string may hold. */
static struct util_dynarray
string_offsets(struct translator *t, LLVMValueRef pointer)
{
   struct util_dynarray choices = translate_choices(t, pointer), offsets;

   util_dynarray_init(&offsets, t->mem_ctx);
   util_dynarray_foreach(&choices, LLVMValueRef, choice) {
      uint32_t offset;
      if (!translate_locate_constant(t, *choice, &offset))
         translate_fail(t, "printf takes only literal strings");
      util_dynarray_append(&offsets, uint32_t, offset);
   }

   if (!offsets.size)
      translate_fail(t, "printf takes only literal strings");
   return offsets;
}

static void
add_value(struct translator *t, struct record *record, nir_def *value)
{
   nir_def **words = integer_words(t, integer_from_def(t, value));

   util_dynarray_append(&record->sizes, uint32_t, value->bit_size / 8);
   for (unsigned i = 0; i < value->bit_size / 32; i++)
      util_dynarray_append(&record->words, nir_def *, words[i]);
}

static void
add_string(struct translator *t, struct record *record, LLVMValueRef pointer)
{
   nir_builder *b = t->b;
   struct util_dynarray offsets = string_offsets(t, pointer);
   nir_def *given = pointer_get(t, pointer).def, *index = NULL;

   util_dynarray_foreach(&offsets, uint32_t, offset) {
      const char *string = string_at(t, *offset);
      nir_def *own = nir_imm_int(b, record->strings.size);
      size_t size = strlen(string) + 1;

      index =
         index ? nir_bcsel(b, nir_ieq_imm(b, given, *offset), own, index) : own;
      memcpy(util_dynarray_grow_bytes(&record->strings, 1, size), string, size);
   }

   util_dynarray_append(&record->string_words, unsigned,
                        util_dynarray_num_elements(&record->words, nir_def *));
   util_dynarray_append(&record->sizes, uint32_t, 8);
   util_dynarray_append(&record->words, nir_def *, index);
   util_dynarray_append(&record->words, nir_def *, nir_imm_int(b, 0));
}

static bool
is_float_conversion(char conversion)
{
   return strchr("fFeEgGaA", conversion);
}

static bool
fits(const struct specifier *specifier, LLVMTypeRef type)
{
   LLVMTypeKind kind = LLVMGetTypeKind(type_element(type));

   if (type_length(type) != specifier->vector_length)
      return false;
   if (specifier->conversion == 's')
      return type_is_pointer(type);
   if (is_float_conversion(specifier->conversion))
      return kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind ||
             kind == LLVMDoubleTypeKind;
   return kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind;
}

static nir_def *
promote(struct translator *t, const struct specifier *specifier,
        struct integer value)
{
   bool is_signed = strchr("di", specifier->conversion);
   unsigned width = specifier->conversion == 'p' ? 64 : specifier->width;

   if (is_float_conversion(specifier->conversion))
      return float_resize(t, value.parts[0], MAX2(value.width, 32));

   value = integer_resize(t, value, width, is_signed);
   return integer_resize(t, value, MAX2(width, 32), is_signed).parts[0];
}

static void
add_argument(struct translator *t, struct record *record, const char *text,
             const struct specifier *specifier, LLVMValueRef argument)
{
   char conversion = specifier->conversion;
   bool is_long = specifier->width == 64 && strchr("diouxX", conversion);
   nir_def **parts = conversion == 's' ? NULL : translate_get(t, argument);

   for (unsigned i = 0; i < specifier->vector_length; i++) {
      ralloc_asprintf_append(&record->format, "%s%.*s%s%c", i ? "," : "",
                             specifier->prefix_length, text,
                             is_long ? "ll" : "", conversion);

      if (parts) {
         unsigned width = type_width(t, LLVMTypeOf(argument));
         add_value(t, record,
                   promote(t, specifier, integer_at(parts, width, i)));
      } else {
         add_string(t, record, argument);
      }
   }
}

static void
build_record(struct translator *t, struct record *record, const char *text,
             LLVMValueRef call)
{
   unsigned next = 1;

   while (*text) {
      size_t plain = strcspn(text, "%");
      struct specifier specifier;

      ralloc_strncat(&record->format, text, plain);
      text += plain;
      if (!*text)
         break;

      if (parse_specifier(text, &specifier) &&
          next < LLVMGetNumArgOperands(call)) {
         LLVMValueRef argument = LLVMGetOperand(call, next++);

         if (fits(&specifier, LLVMTypeOf(argument))) {
            add_argument(t, record, text, &specifier, argument);
            text += specifier.length;
            continue;
         }
      }

      ralloc_strcat(&record->format, "%%");
      text += text[1] == '%' ? 2 : 1;
   }
}

/* Returns its number, counted from one. */
static unsigned
add_format(struct cruller_program *program, const struct record *record)
{
   size_t format_size = strlen(record->format) + 1;
   struct cruller_printf_format format = {
      .num_args = util_dynarray_num_elements(&record->sizes, uint32_t),
      .string_size = format_size + record->strings.size,
   };

   format.arg_sizes = ralloc_array(program, uint32_t, format.num_args);
   if (format.num_args)
      memcpy(format.arg_sizes, record->sizes.data, record->sizes.size);

   format.strings = ralloc_size(program, format.string_size);
   memcpy(format.strings, record->format, format_size);
   if (record->strings.size)
      memcpy(format.strings + format_size, record->strings.data,
             record->strings.size);

   program->printf_formats =
      reralloc(program, program->printf_formats, struct cruller_printf_format,
               program->num_printf_formats + 1);
   program->printf_formats[program->num_printf_formats] = format;
   return ++program->num_printf_formats;
}

/* Returns printf's result. A full buffer is left alone, so that its count of
 * bytes never wraps.
 */
static nir_def *
append_words(struct translator *t, nir_def **words, unsigned count)
{
   nir_builder *b = t->b;
   nir_def *binding =
      nir_imm_int(b, translate_binding(t, CRULLER_BINDING_PRINTF, 0));
   nir_def *zero = nir_imm_int(b, 0), *size = nir_imm_int(b, 4 * count);
   nir_def *room = nir_iadd_imm(b, translate_load_sysval(b, printf_size), -4);
   nir_def *used = nir_load_ssbo(b, 1, 32, binding, zero, .align_mul = 4,
                                 .access = ACCESS_VOLATILE | ACCESS_COHERENT);
   nir_def *wanted = nir_bcsel(b, nir_ult(b, used, room), size, zero);
   nir_def *start = nir_ssbo_atomic(b, 32, binding, zero, wanted,
                                    .atomic_op = nir_atomic_op_iadd);
   nir_def *fitting = nir_uge(b, room, nir_iadd(b, start, size));

   nir_push_if(b, fitting);
   for (unsigned i = 0; i < count; i += 4) {
      nir_def *data = nir_vec(b, words + i, MIN2(count - i, 4));
      nir_store_ssbo(b, data, binding, nir_iadd_imm(b, start, 4 + 4 * i),
                     .align_mul = 4);
   }

   /* The first record that does not fit ends the output. */
   nir_push_else(b, NULL);
   nir_push_if(b, nir_ult(b, start, room));
   nir_store_ssbo(b, zero, binding, nir_iadd_imm(b, start, 4), .align_mul = 4);
   nir_pop_if(b, NULL);
   nir_pop_if(b, NULL);

   return nir_bcsel(b, fitting, zero, nir_imm_int(b, -1));
}

static nir_def *
print(struct translator *t, uint32_t format_offset, void *call)
{
   struct record record = {.format = ralloc_strdup(t->mem_ctx, "")};

   util_dynarray_init(&record.strings, t->mem_ctx);
   util_dynarray_init(&record.sizes, t->mem_ctx);
   util_dynarray_init(&record.words, t->mem_ctx);
   util_dynarray_init(&record.string_words, t->mem_ctx);

   util_dynarray_append(&record.words, nir_def *, NULL);
   build_record(t, &record, string_at(t, format_offset), call);

   nir_def **words = record.words.data;
   words[0] = nir_imm_int(t->b, add_format(t->module->program, &record));
   util_dynarray_foreach(&record.string_words, unsigned, index)
      words[*index] =
         nir_iadd_imm(t->b, words[*index], strlen(record.format) + 1);

   return append_words(t, words,
                       util_dynarray_num_elements(&record.words, nir_def *));
}

nir_def **
translate_printf(struct translator *t, LLVMValueRef call, unsigned which)
{
   LLVMValueRef format = LLVMGetOperand(call, 0);
   struct util_dynarray offsets = string_offsets(t, format);
   nir_def *result =
      translate_each_case(t, pointer_get(t, format).def, &offsets, print, call);

   t->kernel->uses_printf = true;
   return integer_resize(t, integer_from_def(t, result),
                         type_width(t, LLVMTypeOf(call)), true)
      .parts;
}
