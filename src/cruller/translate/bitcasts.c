/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Regroups the bits of a vector, by way of 32-bit words. Elements follow each
 * other from the lowest bit up with no padding, as they do in memory.
 */

#include "integers.h"

/* Sizes that NIR packs in one operation, which the backend can do by moves. */
static nir_def *
pack_word(nir_builder *b, nir_def **parts, unsigned width)
{
   if (width == 16)
      return nir_pack_32_2x16_split(b, parts[0], parts[1]);
   return nir_pack_32_4x8_split(b, parts[0], parts[1], parts[2], parts[3]);
}

static void
add_bits(nir_builder *b, nir_def **word, nir_def *bits)
{
   *word = *word ? nir_ior(b, *word, bits) : bits;
}

struct integer
integer_pack(struct translator *t, LLVMTypeRef type, nir_def **parts)
{
   nir_builder *b = t->b;
   unsigned width = type_width(t, type), length = type_length(type);

   if (length == 1)
      return (struct integer){width, parts};

   unsigned total = width * length;
   nir_def **words = translate_parts(t, integer_num_words(total));

   if ((width == 8 || width == 16) && total % 32 == 0) {
      for (unsigned i = 0; i < total / 32; i++)
         words[i] = pack_word(b, parts + i * 32 / width, width);
      return integer_from_words(t, total, words);
   }

   for (unsigned i = 0; i < length; i++) {
      nir_def **element = integer_words(t, integer_at(parts, width, i));

      for (unsigned bit = 0; bit < width; bit += 32) {
         unsigned word = (i * width + bit) / 32, shift = i * width % 32;

         add_bits(b, &words[word], nir_ishl_imm(b, element[bit / 32], shift));
         if (shift + MIN2(width - bit, 32) > 32)
            add_bits(b, &words[word + 1],
                     nir_ushr_imm(b, element[bit / 32], 32 - shift));
      }
   }
   return integer_from_words(t, total, words);
}

nir_def **
integer_unpack(struct translator *t, LLVMTypeRef type, struct integer bits)
{
   nir_builder *b = t->b;
   unsigned width = type_width(t, type), length = type_length(type);

   if (length == 1)
      return bits.parts;

   nir_def **words = integer_words(t, bits);
   nir_def **element = translate_parts(t, integer_num_words(width));
   nir_def **parts = translate_parts(t, type_num_parts(t, type));

   for (unsigned i = 0; i < length; i++) {
      for (unsigned bit = 0; bit < width; bit += 32) {
         unsigned word = (i * width + bit) / 32, shift = i * width % 32;

         element[bit / 32] = nir_ushr_imm(b, words[word], shift);
         if (shift + MIN2(width - bit, 32) > 32)
            add_bits(b, &element[bit / 32],
                     nir_ishl_imm(b, words[word + 1], 32 - shift));
      }
      integer_put(parts, i, integer_from_words(t, width, element));
   }
   return parts;
}
