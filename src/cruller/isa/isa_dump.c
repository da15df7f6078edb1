/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Collects machine code for tests/check_code.py.
 *
 * With CRULLER_CODE_DUMP_PATH set to a directory, each assembled program is
 * saved there twice: as bytes, and as the text of the instructions that the
 * encoder was given. Names come from the contents, so equal programs are kept
 * once, however many processes write.
 */

#include <limits.h>

#define XXH_INLINE_ALL
#include "isa_layout.h"
#include "util/os_misc.h"
#include "util/xxhash.h"

static FILE *
create(const char *directory, const struct isa_info *isa, uint64_t hash,
       const char *suffix)
{
   char path[PATH_MAX];

   snprintf(path, sizeof(path), "%s/gen%u%s-%016llx.%s", directory, isa->verx10,
            isa->atom ? "lp" : "", (unsigned long long)hash, suffix);
   return fopen(path, "wxe");
}

void
isa_dump(const struct isa_info *isa, const struct isa_inst *insts,
         unsigned count, const void *code, size_t size)
{
   const char *directory = os_get_option("CRULLER_CODE_DUMP_PATH");

   if (!directory)
      return;

   const uint64_t hash = XXH64(code, size, 0);
   FILE *file = create(directory, isa, hash, "bin");

   if (!file)
      return;

   fwrite(code, 1, size, file);
   fclose(file);

   file = create(directory, isa, hash, "asm");
   if (!file)
      return;

   for (unsigned i = 0; i < count; i++) {
      char text[ISA_TEXT_BYTES];

      isa_format(isa, &insts[i], i * ISA_INST_BYTES, text);
      fprintf(file, "%s\n", text);
   }

   fclose(file);
}
