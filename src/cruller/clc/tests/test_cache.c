/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The cache hits exactly when nothing that the build depends on has changed.
 * Each build is a process of its own, so a hit shows in LLVM not being loaded.
 */

#include <dlfcn.h>
#include <ftw.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/disk_cache.h"

#include "building.h"

enum outcome {
   HIT = 10,
   MISS,
   FAILURE
};

/* The program's one kernel must have the given name. */
static enum outcome
build_here(const struct cruller_request *request, const char *name)
{
   struct disk_cache *cache = cruller_cache_create();
   struct cruller_result result;

   if (cruller_build(cache, request, NULL, &result) != CRULLER_SUCCESS ||
       strcmp(result.binary->program->kernels[0].name, name) != 0 ||
       !strstr(result.log, "kept"))
      return FAILURE;

   return dlopen(getenv("CRULLER_COMPILER"), RTLD_LAZY | RTLD_NOLOAD) ? MISS
                                                                      : HIT;
}

static enum outcome
build(unsigned verx10, const char *prefix, const char *options,
      const char *name)
{
   char source[256];

   snprintf(source, sizeof(source), "%s\n#warning kept\nkernel void NAME() {}",
            prefix);

   const struct cruller_input input = source_input(source);
   const struct cruller_request request = {
      {verx10}, CRULLER_BINARY_EXECUTABLE, &input, 1, options};
   int status = 0;

   const pid_t child = fork();
   if (child == 0)
      _exit(build_here(&request, name));

   waitpid(child, &status, 0);
   return WIFEXITED(status) ? WEXITSTATUS(status) : FAILURE;
}

#define CHECK_MISS_THEN_HIT(...)                                               \
   do {                                                                        \
      CHECK_EQ(build(__VA_ARGS__), MISS);                                      \
      CHECK_EQ(build(__VA_ARGS__), HIT);                                       \
   } while (0)

static void
test_key(void)
{
   CHECK_MISS_THEN_HIT(90, "", "-DNAME=a", "a");
   CHECK_MISS_THEN_HIT(90, "", "-DNAME=b", "b");
   CHECK_MISS_THEN_HIT(75, "", "-DNAME=b", "b");
   CHECK_MISS_THEN_HIT(90, "#define b c", "-DNAME=b", "c");

   for (unsigned i = 0; i < 2; i++)
      CHECK_EQ(build(90, "constant char t[] = __TIME__;", "", "NAME"), MISS);
}

static void
test_included_files(void)
{
   const char *include = "#include <name.h>", *folders = "-I near -I far";

   CHECK(mkdir("far", 0700) == 0);
   write_file("far/name.h", "#define NAME a");
   CHECK_MISS_THEN_HIT(90, include, folders, "a");

   write_file("far/name.h", "#define NAME b");
   CHECK_MISS_THEN_HIT(90, include, folders, "b");

   /* A new folder, and then a new file that hides the old one. */
   CHECK(mkdir("near", 0700) == 0);
   CHECK_MISS_THEN_HIT(90, include, folders, "b");
   write_file("near/name.h", "#define NAME c");
   CHECK_MISS_THEN_HIT(90, include, folders, "c");

   CHECK(remove("near/name.h") == 0);
   CHECK_MISS_THEN_HIT(90, include, folders, "b");
}

static int
damage_file(const char *path, const struct stat *status, int kind)
{
   FILE *file = kind == FTW_F ? fopen(path, "r+") : NULL;

   if (file) {
      for (off_t at = 100; at < status->st_size; at += 500) {
         fseek(file, at, SEEK_SET);
         fputs("damage", file);
      }
      fclose(file);
   }

   return 0;
}

static void
test_bad_folders(void)
{
   ftw("cache", damage_file, 16);
   CHECK_EQ(build(90, "", "-DNAME=a", "a"), MISS);

   /* Mesa drops the entry in hand when it resets a damaged database. */
   CHECK(build(90, "", "-DNAME=a", "a") != FAILURE);
   CHECK_EQ(build(90, "", "-DNAME=a", "a"), HIT);

   write_file("file", "");
   setenv("MESA_SHADER_CACHE_DIR", "file/cache", true);
   for (unsigned i = 0; i < 2; i++)
      CHECK_EQ(build(90, "", "-DNAME=a", "a"), MISS);
}

static void
test_no_compiler(void)
{
   void *ctx = ralloc_context(NULL);

   setenv("CRULLER_COMPILER", "./absent.so", true);
   CHECK(!cruller_compiler_id() && !cruller_cache_create());
   CHECK_FAILS(build_source(ctx, "", ""), CRULLER_NO_COMPILER, "absent.so");
   ralloc_free(ctx);
}

int
main(void)
{
   enter_scratch_folder();
   unsetenv("CRULLER_DEBUG");
   setenv("MESA_SHADER_CACHE_DISABLE", "false", true);
   setenv("MESA_SHADER_CACHE_DIR", "cache", true);

   test_key();
   test_included_files();
   test_bad_folders();
   test_no_compiler();
   return test_result();
}
