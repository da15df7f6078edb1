/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Building through Mesa's disk cache.
 *
 * The key covers the compiler, the target, the options and the inputs. Which
 * files a source includes is known only after it is compiled, so the entry
 * lists them, and is a miss once any of them has changed.
 */

#include <string.h>
#include <sys/stat.h>

#include "util/disk_cache.h"
#include "util/mesa-sha1.h"
#include "util/os_file.h"
#include "util/ralloc.h"
#include "util/simple_mtx.h"

#include "cruller/util/cruller_debug.h"

#include "cache_entry.h"
#include "cruller_program.h"
#include "loader.h"

/* Mesa's cache opens its parts without a lock, and waiting for it hangs if
 * another put adds a thread meanwhile.
 */
static simple_mtx_t lock = SIMPLE_MTX_INITIALIZER;

struct disk_cache *
cruller_cache_create(void)
{
   const char *id = cruller_compiler_id();

   return id ? disk_cache_create("cruller", id, 0) : NULL;
}

static void
hash_field(struct mesa_sha1 *sha1, const void *data, uint64_t size)
{
   _mesa_sha1_update(sha1, &size, sizeof(size));
   _mesa_sha1_update(sha1, data, size);
}

static void
hash_string(struct mesa_sha1 *sha1, const char *string)
{
   hash_field(sha1, string ? string : "", string ? strlen(string) : 0);
}

static void
compute_key(struct disk_cache *cache, const struct cruller_request *request,
            cache_key key)
{
   const uint8_t facts[] = {request->target.verx10, request->target.atom,
                            request->type};
   uint8_t hash[SHA1_DIGEST_LENGTH];
   struct mesa_sha1 sha1;

   _mesa_sha1_init(&sha1);
   hash_field(&sha1, facts, sizeof(facts));
   hash_string(&sha1, request->options);
   if (request->simd_widths)
      hash_field(&sha1, request->simd_widths, request->num_simd_widths);

   for (unsigned i = 0; i < request->num_inputs; i++) {
      const struct cruller_input *input = &request->inputs[i];

      hash_field(&sha1, &input->kind, sizeof(input->kind));
      hash_string(&sha1, input->name);
      hash_field(&sha1, input->data, input->size);
   }

   _mesa_sha1_final(&sha1, hash);
   disk_cache_compute_key(cache, hash, sizeof(hash), key);
}

static bool
dependency_holds(const struct cruller_dependency *dependency)
{
   struct stat status;

   if (stat(dependency->path, &status) != 0)
      return !dependency->exists;

   if (!dependency->exists || !S_ISREG(status.st_mode))
      return false;

   size_t size;
   char *text = os_read_file(dependency->path, &size);
   if (!text)
      return false;

   uint8_t hash[CRULLER_HASH_SIZE];
   _mesa_sha1_compute(text, size, hash);
   free(text);
   return memcmp(hash, dependency->hash, sizeof(hash)) == 0;
}

static bool
look_up(struct disk_cache *cache, const cache_key key,
        struct cruller_target target, void *mem_ctx,
        struct cruller_result *result)
{
   size_t size;

   simple_mtx_lock(&lock);
   void *entry = disk_cache_get(cache, key, &size);
   simple_mtx_unlock(&lock);

   if (!entry)
      return false;

   void *parts = ralloc_context(NULL);
   bool hit =
      parts && cruller_cache_entry_read(parts, target, entry, size, result);

   for (unsigned i = 0; hit && i < result->num_dependencies; i++)
      hit = dependency_holds(&result->dependencies[i]);

   if (hit) {
      ralloc_steal(mem_ctx, result->binary);
      ralloc_steal(mem_ctx, result->log);
      ralloc_steal(mem_ctx, result->dump);
      result->dependencies = NULL;
      result->num_dependencies = 0;
   }

   ralloc_free(parts);
   free(entry);
   return hit;
}

static void
write_entry(struct disk_cache *cache, const cache_key key,
            const struct cruller_result *result)
{
   struct blob blob;
   blob_init(&blob);

   if (cruller_cache_entry_write(&blob, result)) {
      simple_mtx_lock(&lock);

      /* The cache never replaces an entry, be it stale or damaged. */
      disk_cache_remove(cache, key);
      disk_cache_put(cache, key, blob.data, blob.size, NULL);

      /* Its thread would drop the entry if the process ended first. */
      disk_cache_wait_for_idle(cache);
      simple_mtx_unlock(&lock);
   }

   blob_finish(&blob);
}

enum cruller_status
cruller_build(struct disk_cache *cache, const struct cruller_request *request,
              void *mem_ctx, struct cruller_result *result)
{
   /* Debug flags change the code, or print it as it is made. */
   if (!cache || request->dump || cruller_debug_flags())
      return cruller_load_and_compile(request, mem_ctx, result);

   cache_key key;
   compute_key(cache, request, key);

   if (look_up(cache, key, request->target, mem_ctx, result))
      return CRULLER_SUCCESS;

   const enum cruller_status status =
      cruller_load_and_compile(request, mem_ctx, result);

   if (status == CRULLER_SUCCESS && !result->depends_on_time)
      write_entry(cache, key, result);

   return status;
}
