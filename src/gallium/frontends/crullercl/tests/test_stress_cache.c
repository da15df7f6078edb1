/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* A disk cache that is shared, torn, full or read-only spoils no build. */

#include <dlfcn.h>
#include <ftw.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/u_atomic.h"

#include "fixture.h"

#define NUM_PROGRAMS 3

static const char source[] = "kernel void k(global int *p) { *p += NUMBER; }";

static int writes_to_live;

/* Mesa's cache writes its headers, entries and index with this. */
PUBLIC size_t
fwrite(const void *data, size_t size, size_t count, FILE *file)
{
   __typeof__(fwrite) *next = dlsym(RTLD_NEXT, "fwrite");

   if (p_atomic_read_relaxed(&writes_to_live) &&
       p_atomic_dec_zero(&writes_to_live)) {
      next(data, 1, size * count / 2, file);
      fflush(file);
      raise(SIGKILL);
   }
   return next(data, size, count, file);
}

static void
build_number(int number)
{
   char options[32];

   snprintf(options, sizeof(options), "-DNUMBER=%d", number);
   check_int(source, options, 1000, 1000 + number);
}

static void
build_all(void)
{
   for (int i = 0; i < NUM_PROGRAMS; i++)
      build_number(i);
   puts(is_loaded("cruller_compiler") ? "compiled" : "cached");
}

/* Its programs are its own, so it has to write. */
static void
build_more(void)
{
   for (int i = 0; i < NUM_PROGRAMS; i++)
      build_number((getpid() + 1) * NUM_PROGRAMS + i);
}

static void
die_writing(void)
{
   p_atomic_set(&writes_to_live, atoi(getenv("CRULLER_TEST_WRITE")));
   build_more();
}

/* One process may have to build again, and the next must find its entries. */
static void
check_cache_works(void)
{
   run_case("build-all", NULL, NULL);
   CHECK_STR(run_case("build-all", NULL, NULL), "cached\n");
}

static void
test_shared(void)
{
   /* A victim tears an entry's head, its data or its place in the index; or a
    * header, if it is the one to make the files.
    */
   const char *const writes[] = {"1", "2", "3"};

   for (int round = 0; round < 2; round++) {
      for (unsigned i = 0; i < ARRAY_SIZE(writes); i++) {
         const pid_t others[] = {start_case("build-all", NULL, NULL),
                                 start_case("build-more", NULL, NULL)};

         /* One at a time: a process that meets torn files stops writing. */
         end_case(start_case("die-writing", "CRULLER_TEST_WRITE", writes[i]),
                  SIGKILL);

         const char *output = end_case(others[0], 0);
         CHECK_MSG(!strcmp(output, "compiled\n") || !strcmp(output, "cached\n"),
                   "a survivor printed\n%s", output);
         CHECK_STR(end_case(others[1], 0), "");
      }

      /* Mesa wipes a torn part, with what the process that finds it has put. */
      end_case(start_case("die-writing", "CRULLER_TEST_WRITE", "3"), SIGKILL);
      run_case("build-all", NULL, NULL);
      check_cache_works();
   }
}

/* Writes fail as on a full disk. The simulator's buffers are files too, so the
 * limit holds only while an object is compiled, which needs none.
 */
static void
compile_without_room(void)
{
   struct rlimit before, small;
   cl_program object = make_program(source);
   const int room = atoi(getenv("CRULLER_TEST_ROOM"));
   char options[32];

   snprintf(options, sizeof(options), "-DNUMBER=%d", room);
   signal(SIGXFSZ, SIG_IGN);
   getrlimit(RLIMIT_FSIZE, &before);
   small = (struct rlimit){room, before.rlim_max};

   const int refused = setrlimit(RLIMIT_FSIZE, &small);
   const cl_int status =
      clCompileProgram(object, 0, NULL, options, 0, NULL, NULL, NULL, NULL);
   CHECK(!setrlimit(RLIMIT_FSIZE, &before) && !refused);
   CHECK_CL(status);

   cl_program program = MAKE(
      clLinkProgram(context, 0, NULL, NULL, 1, &object, NULL, NULL, &error));
   cl_int value = 1;
   run_on(MAKE(clCreateKernel(program, "k", &error)), 1, sizeof(value), &value);
   CHECK_EQ(value, 1 + room);
}

static void
test_full(void)
{
   /* No room to make the cache; then none for an entry, or for all of one. */
   const char *const rooms[] = {"0", "10", "100"};

   for (unsigned i = 0; i < ARRAY_SIZE(rooms); i++) {
      CHECK_STR(run_case("compile-without-room", "CRULLER_TEST_ROOM", rooms[i]),
                "");
      check_cache_works();
   }

   /* The cache's own limit, which no entry fits. */
   setenv("MESA_SHADER_CACHE_DIR", scratch_path("small cache"), true);
   CHECK_STR(run_case("build-all", "MESA_SHADER_CACHE_MAX_SIZE", "1K"),
             "compiled\n");
   check_cache_works();
}

/* File modes bind root too once it lacks this capability. Threads inherit that.
 */
static void
build_without_rights(void)
{
   struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
   struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

   CHECK_EQ(syscall(SYS_capget, &header, sets), 0);
   sets[0].effective &= ~CAP_TO_MASK(CAP_DAC_OVERRIDE);
   CHECK_EQ(syscall(SYS_capset, &header, sets), 0);
   CHECK(mkdir(scratch_path("cache/probe"), 0700) != 0);

   open_device("Cruller");
   build_number(NUM_PROGRAMS);
   build_all();
}

static int
toggle_writable(const char *path, const struct stat *status, int type,
                struct FTW *walk)
{
   return chmod(path, status->st_mode ^ S_IWUSR);
}

/* First it is empty, and then it has entries. */
static void
test_read_only(void)
{
   const char *folder = scratch_path("cache");

   CHECK_EQ(mkdir(folder, 0700), 0);
   for (int round = 0; round < 2; round++) {
      CHECK_EQ(nftw(folder, toggle_writable, 16, FTW_PHYS), 0);
      CHECK_STR(run_case("build-without-rights", NULL, NULL), "compiled\n");
      CHECK_EQ(nftw(folder, toggle_writable, 16, FTW_PHYS), 0);
      check_cache_works();
   }
}

const struct test_case stress_cache_cases[] = {
   {"shared-cache", test_shared, true},
   {"build-all", build_all},
   {"build-more", build_more},
   {"die-writing", die_writing},
   {"full-cache", test_full, true},
   {"compile-without-room", compile_without_room},
   {"read-only-cache", test_read_only, true},
   {"build-without-rights", build_without_rights, true},
   {0},
};
