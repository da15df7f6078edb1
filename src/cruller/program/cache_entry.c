/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#include "cache_entry.h"

#include "util/ralloc.h"

#include "cruller_program.h"

bool
cruller_cache_entry_write(struct blob *blob,
                          const struct cruller_result *result)
{
   size_t size;
   void *stored = cruller_binary_store(NULL, result->binary, &size);
   if (!stored)
      return false;

   blob_write_uint32(blob, result->num_dependencies);

   for (unsigned i = 0; i < result->num_dependencies; i++) {
      const struct cruller_dependency *dependency = &result->dependencies[i];

      blob_write_string(blob, dependency->path);
      blob_write_uint8(blob, dependency->exists);
      blob_write_bytes(blob, dependency->hash, CRULLER_HASH_SIZE);
   }

   blob_write_string(blob, result->log);
   blob_write_bytes(blob, stored, size);
   ralloc_free(stored);
   return !blob->out_of_memory;
}

bool
cruller_cache_entry_read(void *mem_ctx, struct cruller_target target,
                         const void *entry, size_t size,
                         struct cruller_result *result)
{
   struct blob_reader reader;
   blob_reader_init(&reader, entry, size);

   const uint32_t count = blob_read_uint32(&reader);
   if (count > size / CRULLER_HASH_SIZE)
      return false;

   *result = (struct cruller_result){
      .dump = ralloc_strdup(mem_ctx, ""),
      .dependencies = rzalloc_array(mem_ctx, struct cruller_dependency, count),
      .num_dependencies = count,
   };
   if (!result->dump || !result->dependencies)
      return false;

   for (uint32_t i = 0; i < count; i++) {
      struct cruller_dependency *dependency = &result->dependencies[i];

      dependency->path = ralloc_strdup(mem_ctx, blob_read_string(&reader));
      dependency->exists = blob_read_uint8(&reader);
      blob_copy_bytes(&reader, dependency->hash, CRULLER_HASH_SIZE);
      if (!dependency->path)
         return false;
   }

   result->log = ralloc_strdup(mem_ctx, blob_read_string(&reader));
   if (reader.overrun || !result->log)
      return false;

   result->binary = cruller_binary_load(mem_ctx, target, reader.current,
                                        reader.end - reader.current);
   return result->binary && (result->binary->program ||
                             result->binary->type != CRULLER_BINARY_EXECUTABLE);
}
