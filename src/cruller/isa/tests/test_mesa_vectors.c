/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Every instruction that Mesa's assembler tests expect must decode, and encode
 * again to the same bits; and so must its compact form, if it has one.
 *
 * Usage: test_mesa_vectors MESA/src/intel/compiler
 */

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "cruller/util/cruller_test.h"
#include "isa_layout.h"

static const struct {
   const char *directory;
   unsigned verx10;
} suites[] = {
   {"elk/tests/gen7", 70}, {"elk/tests/gen7.5", 75}, {"elk/tests/gen8", 80},
   {"tests/gen9", 90},     {"tests/gen11", 110},
};

static bool
read_word(FILE *file, struct isa_word *word)
{
   uint8_t *bytes = (uint8_t *)word;

   for (unsigned i = 0; i < ISA_INST_BYTES; i++) {
      char digits[3];

      if (fscanf(file, "%2s", digits) != 1)
         return false;

      bytes[i] = strtoul(digits, NULL, 16);
   }

   return true;
}

static bool
test_compaction(const struct isa_info *isa, const struct isa_word *word,
                const char *expected)
{
   uint8_t compact[ISA_COMPACT_BYTES];
   char text[ISA_TEXT_BYTES];
   struct isa_inst inst;

   if (!isa_compact(isa, word, compact))
      return false;

   CHECK_EQ(isa_decode(isa, compact, sizeof(compact), &inst), sizeof(compact));
   isa_format(isa, &inst, 0, text);
   CHECK_STR(text, expected);
   return true;
}

static void
test_file(const struct isa_info *isa, const char *path, unsigned *total,
          unsigned *compacted)
{
   FILE *file = fopen(path, "r");
   struct isa_word word;

   if (!CHECK_MSG(file, "cannot read %s", path))
      return;

   for (unsigned line = 1; read_word(file, &word); line++) {
      char text[ISA_TEXT_BYTES];
      struct isa_word again = {0};
      struct isa_inst inst;

      ++*total;
      if (!CHECK_MSG(isa_decode(isa, &word, sizeof(word), &inst),
                     "%s:%u does not decode", path, line))
         continue;

      isa_format(isa, &inst, 0, text);
      CHECK_MSG(isa_encode(isa, &inst, &again) &&
                   !memcmp(&word, &again, sizeof(word)),
                "%s:%u: %s: %016" PRIx64 " %016" PRIx64
                " differs in %016" PRIx64 " %016" PRIx64,
                path, line, text, word.half[1], word.half[0],
                word.half[1] ^ again.half[1], word.half[0] ^ again.half[0]);

      if (!isa_opcode_is(inst.opcode, ISA_OPF_BRANCH))
         *compacted += test_compaction(isa, &word, text);
   }

   fclose(file);
}

int
main(int argc, char **argv)
{
   if (argc != 2 || chdir(argv[1]))
      return 2;

   for (unsigned i = 0; i < ARRAY_SIZE(suites); i++) {
      const struct isa_info *isa = isa_info_get(suites[i].verx10, false);
      unsigned total = 0, compacted = 0;
      char pattern[64];
      glob_t files;

      snprintf(pattern, sizeof(pattern), "%s/*.expected", suites[i].directory);
      if (!CHECK_EQ(glob(pattern, 0, NULL, &files), 0))
         continue;

      for (size_t f = 0; f < files.gl_pathc; f++)
         test_file(isa, files.gl_pathv[f], &total, &compacted);

      printf("%s: %u instructions, %u compact\n", suites[i].directory, total,
             compacted);
      globfree(&files);
   }

   return test_result();
}
