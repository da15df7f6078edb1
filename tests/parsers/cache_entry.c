/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Entries of the disk cache. */

#include <stdlib.h>

#include "cache_entry.h"
#include "parser.h"
#include "sample_binary.h"
#include "util/ralloc.h"

void
parser_seeds(parser_take *take)
{
   struct cruller_dependency dependencies[] = {
      {"/usr/include/common.h", true, {1, 2, 3}},
      {"missing.h"},
   };

   for (unsigned count = 0; count <= ARRAY_SIZE(dependencies); count++) {
      const struct cruller_result result = {
         .binary = (struct cruller_binary *)&sample_binary,
         .log = count ? "warning: unused\n" : "",
         .dependencies = dependencies,
         .num_dependencies = count,
      };
      struct blob blob;

      blob_init(&blob);
      CHECK(cruller_cache_entry_write(&blob, &result));
      take(blob.data, blob.size);
      blob_finish(&blob);
   }
}

static void
check_stable(void *mem_ctx, const struct cruller_result *result)
{
   struct cruller_result again;
   struct blob blob;

   blob_init(&blob);
   if (CHECK(cruller_cache_entry_write(&blob, result) &&
             cruller_cache_entry_read(mem_ctx, SAMPLE_TARGET, blob.data,
                                      blob.size, &again)) &&
       CHECK_EQ(again.num_dependencies, result->num_dependencies)) {
      CHECK_STR(again.log, result->log);

      for (unsigned i = 0; i < again.num_dependencies; i++)
         CHECK_STR(again.dependencies[i].path, result->dependencies[i].path);
   }
   blob_finish(&blob);
}

bool
parser_run(const uint8_t *input, size_t size)
{
   void *mem_ctx = ralloc_context(NULL);
   uint8_t *entry = malloc(size);
   struct cruller_result result;

   memcpy(entry, input, size);

   uint8_t *binary = memmem(entry, size, "CRULLER", 8);
   if (binary)
      mend_checksum(binary, entry + size - binary);

   const bool accepted =
      cruller_cache_entry_read(mem_ctx, SAMPLE_TARGET, entry, size, &result);

   /* Nothing may point into the entry. */
   free(entry);

   if (accepted)
      check_stable(mem_ctx, &result);

   ralloc_free(mem_ctx);
   return accepted;
}
