/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Specialisation is done on the module's words, so the compiler and the disk
 * cache need know nothing of it. The module is not validated yet: only its
 * instructions' lengths can be trusted.
 */

#include "cruller_spirv.h"

#include <string.h>

#include "compiler/spirv/spirv.h"
#include "util/ralloc.h"
#include "util/u_math.h"

#define foreach_instruction(instruction, words, num_words)                     \
   for (uint32_t *instruction = (words) + CRULLER_SPIRV_HEADER_WORDS;          \
        instruction < (words) + (num_words);                                   \
        instruction += length(instruction))

static uint32_t
word_at(const uint8_t *bytes, size_t index)
{
   uint32_t magic, word;

   memcpy(&magic, bytes, sizeof(magic));
   memcpy(&word, bytes + index * sizeof(word), sizeof(word));
   return magic == SpvMagicNumber ? word : util_bswap32(word);
}

bool
cruller_spirv_is_module(const void *data, size_t size)
{
   const size_t num_words = size / sizeof(uint32_t);

   if (size % sizeof(uint32_t) || num_words <= CRULLER_SPIRV_HEADER_WORDS ||
       word_at(data, 0) != SpvMagicNumber)
      return false;

   const uint32_t version = word_at(data, 1);
   if ((version & ~0xff00u) != 0x10000 ||
       (version >> 8 & 0xff) > CRULLER_SPIRV_LAST_MINOR)
      return false;

   size_t index = CRULLER_SPIRV_HEADER_WORDS;
   while (index < num_words && word_at(data, index) >> SpvWordCountShift)
      index += word_at(data, index) >> SpvWordCountShift;
   return index == num_words;
}

uint32_t *
cruller_spirv_copy(void *mem_ctx, const void *data, size_t size)
{
   uint32_t *words = ralloc_size(mem_ctx, size);

   for (size_t i = 0; words && i < size / sizeof(*words); i++)
      words[i] = word_at(data, i);
   return words;
}

static unsigned
length(const uint32_t *instruction)
{
   return instruction[0] >> SpvWordCountShift;
}

static bool
is(const uint32_t *instruction, SpvOp opcode, unsigned least_length)
{
   return (instruction[0] & SpvOpCodeMask) == opcode &&
          length(instruction) >= least_length;
}

static size_t
size_of_number(uint32_t *words, size_t num_words, uint32_t type)
{
   foreach_instruction(instruction, words, num_words)
   {
      if ((is(instruction, SpvOpTypeInt, 3) ||
           is(instruction, SpvOpTypeFloat, 3)) &&
          instruction[1] == type)
         return instruction[2] / 8;
   }
   return 0;
}

static enum cruller_spirv_outcome
set_default(uint32_t *words, size_t num_words, uint32_t id, const void *value,
            size_t size)
{
   foreach_instruction(instruction, words, num_words)
   {
      if (length(instruction) < 3 || instruction[2] != id)
         continue;

      if (is(instruction, SpvOpSpecConstantTrue, 3) ||
          is(instruction, SpvOpSpecConstantFalse, 3)) {
         if (size != 1)
            return CRULLER_SPIRV_WRONG_SIZE;

         instruction[0] &= ~SpvOpCodeMask;
         instruction[0] |= *(const uint8_t *)value ? SpvOpSpecConstantTrue
                                                   : SpvOpSpecConstantFalse;
         return CRULLER_SPIRV_DONE;
      }

      if (is(instruction, SpvOpSpecConstant, 4)) {
         const size_t room = (length(instruction) - 3) * sizeof(*words);

         if (size != size_of_number(words, num_words, instruction[1]) ||
             size > room)
            return CRULLER_SPIRV_WRONG_SIZE;

         memset(&instruction[3], 0, room);
         memcpy(&instruction[3], value, size);
         return CRULLER_SPIRV_DONE;
      }
   }
   return CRULLER_SPIRV_NO_SUCH_CONSTANT;
}

enum cruller_spirv_outcome
cruller_spirv_specialize(uint32_t *words, size_t num_words,
                         uint32_t constant_id, const void *value, size_t size)
{
   enum cruller_spirv_outcome outcome = CRULLER_SPIRV_NO_SUCH_CONSTANT;

   /* Linked modules may have several constants of one ID. */
   foreach_instruction(instruction, words, num_words)
   {
      if (is(instruction, SpvOpFunction, 1) ||
          outcome == CRULLER_SPIRV_WRONG_SIZE)
         break;

      if (is(instruction, SpvOpDecorate, 4) &&
          instruction[2] == SpvDecorationSpecId &&
          instruction[3] == constant_id)
         outcome = set_default(words, num_words, instruction[1], value, size);
   }
   return outcome;
}
