/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Feeds a parser. With libFuzzer, the last argument is the folder of its
 * corpus. Without, it is a quick test: the seeds must be accepted, and seeded
 * mutations of them and any files that are named must do no harm.
 */

#include <limits.h>
#include <stdlib.h>

#include "parser.h"
#include "util/os_file.h"

#ifdef WITH_LIBFUZZER

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

static const char *corpus;

static void
save(const void *input, size_t size)
{
   static unsigned count;
   char path[PATH_MAX];

   snprintf(path, sizeof(path), "%s/seed-%u", corpus, count++);

   /* Not a folder if one input is being run again. */
   FILE *file = fopen(path, "w");
   if (file) {
      fwrite(input, 1, size, file);
      fclose(file);
   }
}

int
LLVMFuzzerInitialize(int *argc, char ***argv)
{
   corpus = (*argv)[*argc - 1];
   parser_seeds(save);
   return 0;
}

int
LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
   parser_run(input, size);
   if (test_failures)
      abort();
   return 0;
}

#else

#define MUTANTS_A_SEED 300

static void
mutate_and_run(const void *seed, size_t size)
{
   static uint64_t state;

   CHECK(parser_run(seed, size));

   for (unsigned i = 0; i < MUTANTS_A_SEED; i++) {
      const size_t length = i % 8 ? size : 1 + test_random(&state) % size;
      uint8_t *mutant = malloc(length);

      memcpy(mutant, seed, length);
      for (unsigned flips = i % 3 + 1; flips > 0; flips--)
         mutant[test_random(&state) % length] ^= 1 << test_random(&state) % 8;

      parser_run(mutant, length);
      free(mutant);
   }
}

int
main(int argc, char **argv)
{
   parser_seeds(mutate_and_run);

   for (int i = 1; i < argc; i++) {
      size_t size;
      char *input = os_read_file(argv[i], &size);

      if (CHECK_MSG(input, "cannot read %s", argv[i]))
         parser_run((uint8_t *)input, size);
      free(input);
   }

   return test_result();
}

#endif
