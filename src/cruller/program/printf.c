/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Formats the records of a printf buffer. Mesa's u_printf() will not do: it
 * hands the kernel's format to the host's printf(), trusts a buffer that a
 * stray kernel may have written, and misprints halves and vectors of signed or
 * 64-bit integers.
 */

#include "cruller_printf.h"

#include <string.h>

#include "util/half_float.h"
#include "util/u_math.h"

/* Wider fields than this are cut, so that a few bytes cannot print forever. */
#define MAX_FIELD 4096

#define FLAGS "-+ #0"

struct conversion {
   char flags[sizeof(FLAGS)];
   int width, precision, components;

   /* Of an integer with the modifier hh or h; else zero. */
   unsigned narrow_bits;
   char specifier;
};

static int
parse_number(const char **text)
{
   int number = 0;
   for (; **text >= '0' && **text <= '9'; (*text)++)
      number = MIN2(number * 10 + **text - '0', MAX_FIELD);
   return number;
}

/* Takes the text after a percent sign, and returns what follows. */
static const char *
parse_conversion(const char *text, struct conversion *conversion)
{
   *conversion = (struct conversion){.precision = -1, .components = 1};

   for (unsigned count = 0; *text && strchr(FLAGS, *text); text++) {
      if (!strchr(conversion->flags, *text))
         conversion->flags[count++] = *text;
   }

   conversion->width = parse_number(&text);
   if (*text == '.') {
      text++;
      conversion->precision = parse_number(&text);
   }
   if (*text == 'v') {
      text++;
      conversion->components = parse_number(&text);
   }

   size_t length = strspn(text, "hlzt");
   if (length && text[0] == 'h' && text[1] != 'l')
      conversion->narrow_bits = text[1] == 'h' ? 8 : 16;

   conversion->specifier = text[length];
   return text + length + (text[length] != '\0');
}

static double
to_double(uint64_t bits, unsigned size)
{
   double value;
   memcpy(&value, &bits, sizeof(value));
   return size == 2 ? _mesa_half_to_float(bits) : size == 4 ? uif(bits) : value;
}

/* The host's format is made of checked parts, and matches its arguments. */
static void
print_value(FILE *file, const struct conversion *conversion,
            const struct cruller_printf_format *format, uint64_t value,
            unsigned size)
{
   int width = conversion->width, precision = conversion->precision;
   char specifier = conversion->specifier;
   unsigned bits = conversion->narrow_bits ? conversion->narrow_bits : size * 8;
   bool is_integer = strchr("diouxX", specifier);

   char host[sizeof("%" FLAGS "*.*jd")];
   snprintf(host, sizeof(host), "%%%s*.*%s%c", conversion->flags,
            is_integer ? "j" : "", specifier);

   if (strchr("di", specifier)) {
      fprintf(file, host, width, precision,
              (intmax_t)util_mask_sign_extend(value, bits));
   } else if (is_integer) {
      fprintf(file, host, width, precision,
              (uintmax_t)(value & BITFIELD64_MASK(bits)));
   } else if (strchr("aAeEfFgG", specifier)) {
      fprintf(file, host, width, precision, to_double(value, size));
   } else if (specifier == 'c') {
      fprintf(file, host, width, -1, (unsigned char)value);
   } else if (specifier == 'p') {
      fprintf(file, host, width, -1, (void *)(uintptr_t)value);
   } else if (specifier == 's' && value < format->string_size) {
      fprintf(file, host, width, precision, format->strings + value);
   }
}

static void
print_argument(FILE *file, const struct conversion *conversion,
               const struct cruller_printf_format *format, const uint8_t *data,
               unsigned size)
{
   unsigned count = conversion->components;
   size_t stride = count ? size / (count == 3 ? 4 : count) : 0;

   for (unsigned i = 0; stride && stride <= sizeof(uint64_t) && i < count;
        i++) {
      uint64_t value = 0;
      memcpy(&value, data + i * stride, stride);
      if (i)
         fputc(',', file);
      print_value(file, conversion, format, value, stride);
   }
}

static void
print_record(FILE *file, const struct cruller_printf_format *format,
             const uint8_t *data)
{
   const char *text = format->strings;

   for (unsigned next = 0; *text;) {
      size_t length = strcspn(text, "%");
      fwrite(text, 1, length, file);
      if (!text[length])
         break;

      struct conversion conversion;
      text = parse_conversion(text + length + 1, &conversion);
      if (conversion.specifier == '%') {
         fputc('%', file);
      } else if (conversion.specifier && next < format->num_args) {
         print_argument(file, &conversion, format, data,
                        format->arg_sizes[next]);
         data += align(format->arg_sizes[next++], 4);
      }
   }
}

void
cruller_printf(FILE *file, const struct cruller_program *program,
               const void *buffer, size_t size)
{
   /* The count goes on rising once the buffer is full. */
   const uint32_t *next = (const uint32_t *)buffer + 1;
   const uint32_t *end = next + MIN2(next[-1], size - sizeof(*next)) / 4;

   flockfile(file);
   while (next < end) {
      uint32_t id = *next++;
      if (id == 0 || id > program->num_printf_formats)
         break;

      const struct cruller_printf_format *format =
         &program->printf_formats[id - 1];
      ptrdiff_t dwords = 0;
      for (unsigned i = 0; i < format->num_args; i++)
         dwords += DIV_ROUND_UP(format->arg_sizes[i], 4);
      if (dwords > end - next)
         break;

      print_record(file, format, (const uint8_t *)next);
      next += dwords;
   }
   fflush(file);
   funlockfile(file);
}
