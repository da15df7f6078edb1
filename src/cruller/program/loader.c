/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds and loads the compiler module. It is never unloaded: LLVM cannot be
 * started twice in one process.
 */

#include "loader.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "util/crc32.h"
#include "util/ralloc.h"
#include "util/u_call_once.h"

#include "cruller_program.h"

static const char *
module_path(void)
{
   const char *path = secure_getenv("CRULLER_COMPILER");

   return path ? path : CRULLER_COMPILER_PATH;
}

static char compiler_id[9];

/* The file's size and time stand for its contents, which would take longer to
 * hash than a cached build takes.
 */
static void
identify_module(void)
{
   struct stat status;

   if (stat(module_path(), &status) != 0)
      return;

   const uint64_t facts[] = {status.st_size, status.st_mtim.tv_sec,
                             status.st_mtim.tv_nsec};
   snprintf(compiler_id, sizeof(compiler_id), "%08x",
            util_hash_crc32(facts, sizeof(facts)));
}

const char *
cruller_compiler_id(void)
{
   static util_once_flag once = UTIL_ONCE_FLAG_INIT;

   util_call_once(&once, identify_module);
   return compiler_id[0] ? compiler_id : NULL;
}

enum cruller_status
cruller_load_and_compile(const struct cruller_request *request, void *mem_ctx,
                         struct cruller_result *result)
{
   void *module = dlopen(module_path(), RTLD_LAZY | RTLD_LOCAL);
   __typeof__(cruller_compile) *compile =
      module ? dlsym(module, "cruller_compile") : NULL;

   if (!compile) {
      *result = (struct cruller_result){
         .log = ralloc_asprintf(
            mem_ctx, "error: cannot load the compiler: %s\n", dlerror()),
         .dump = ralloc_strdup(mem_ctx, ""),
      };
      return CRULLER_NO_COMPILER;
   }

   return compile(request, mem_ctx, result);
}
