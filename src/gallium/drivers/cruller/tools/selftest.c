/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * cruller-selftest: runs the checks on the first GPU and writes a report.
 *
 * A check that fails is run again with its jobs captured, into a folder that
 * cruller-replay reads. The first run is not captured, since that would make
 * it wait for every job.
 */

#include "selftest.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "cruller_program.h"
#include "cruller_screen.h"
#include "isa.h"
#include "util/ralloc.h"

#define MAX_DIFFERENCES 8

static FILE *report;

static void PRINTFLIKE(1, 2) say(const char *format, ...)
{
   FILE *const files[] = {stdout, report};

   /* Flushed at once, since the next check may take the machine down. */
   for (unsigned i = 0; i < ARRAY_SIZE(files); i++) {
      va_list args;

      va_start(args, format);
      vfprintf(files[i], format, args);
      va_end(args);
      fflush(files[i]);
   }
}

bool
selftest_fail(struct selftest_run *run, const char *format, ...)
{
   va_list args;

   ralloc_strcat(&run->findings, "     ");
   va_start(args, format);
   ralloc_vasprintf_append(&run->findings, format, args);
   va_end(args);
   ralloc_strcat(&run->findings, "\n");
   return false;
}

bool
selftest_finish(struct selftest_run *run)
{
   const int error = client_finish(run->context);

   if (error == EIO)
      return selftest_fail(run, "the GPU hung, or i915 refused the batch");
   return !error || selftest_fail(run, "%s", strerror(error));
}

bool
selftest_compare(struct selftest_run *run, const void *actual,
                 const void *expected, size_t size)
{
   const uint32_t *got = actual, *wanted = expected;
   size_t num_wrong = 0;

   for (size_t i = 0; i < size / 4; i++) {
      if (got[i] != wanted[i] && num_wrong++ < MAX_DIFFERENCES)
         selftest_fail(run, "dword %zu is %08x, not %08x", i, got[i],
                       wanted[i]);
   }

   return !num_wrong || selftest_fail(run, "%zu of %zu dwords are wrong",
                                      num_wrong, size / 4);
}

void *
selftest_allocate(struct selftest_run *run, size_t size)
{
   void *memory = rzalloc_size(run->mem_ctx, size);

   if (!memory) {
      fputs("cruller-selftest: out of memory\n", stderr);
      exit(2);
   }
   return memory;
}

static void
release_resource(void *holder)
{
   client_release(*(struct pipe_resource **)holder);
}

struct pipe_resource *
selftest_keep(struct selftest_run *run, struct pipe_resource *resource)
{
   struct pipe_resource **holder = selftest_allocate(run, sizeof(void *));

   *holder = resource;
   ralloc_set_destructor(holder, release_resource);
   if (!resource)
      selftest_fail(run, "i915 would not make a buffer");
   return resource;
}

static bool
run_check(struct pipe_screen *screen, const struct selftest_check *check,
          struct selftest_run *run)
{
   *run = (struct selftest_run){
      .context =
         screen->context_create(screen, NULL, PIPE_CONTEXT_COMPUTE_ONLY),
      .mem_ctx = ralloc_context(NULL),
   };
   run->findings = ralloc_strdup(run->mem_ctx, "");

   if (!run->context)
      return selftest_fail(run, "i915 would not make a context");

   const bool passed = check->run(run, check);
   run->context->destroy(run->context);
   return passed;
}

static void
save_kernel(struct selftest_run *run, const struct selftest_check *check,
            const char *directory)
{
   const struct cruller_code *code = &run->program->kernels[0].code;
   FILE *source =
      fopen(ralloc_asprintf(run->mem_ctx, "%s/kernel.cl", directory), "w");
   FILE *listing =
      fopen(ralloc_asprintf(run->mem_ctx, "%s/kernel.asm", directory), "w");

   if (source) {
      fputs(check->source, source);
      fclose(source);
   }
   if (listing) {
      isa_disassemble(isa_info_for_target(run->program->target), code->data,
                      code->size, listing);
      fclose(listing);
   }
}

static void
capture_check(struct pipe_screen *screen, const struct selftest_check *check,
              const char *directory)
{
   struct cruller_winsys *ws = cruller_screen(screen)->ws;
   struct selftest_run run;

   ws->capture_directory = directory;
   ws->num_captures = 0;
   const bool passed = run_check(screen, check, &run);
   ws->capture_directory = NULL;

   if (run.program)
      save_kernel(&run, check, directory);
   if (ws->num_captures) {
      say("     a second run, which %s, is in %s\n",
          passed ? "passed" : "failed too", directory);
   }
   ralloc_free(run.mem_ctx);
}

static unsigned
run_checks(struct pipe_screen *screen, const struct selftest_check *checks,
           const char *directory)
{
   const struct cruller_target target =
      cruller_screen_device_info(screen)->target;
   unsigned num_failed = 0;

   for (const struct selftest_check *check = checks; check->name; check++) {
      if (check->applies && !check->applies(target))
         continue;

      struct selftest_run run;
      say("%-16s %-52s ", check->name, check->subject);

      if (run_check(screen, check, &run)) {
         say("ok\n");
      } else {
         say("FAILED\n%s", run.findings);
         capture_check(
            screen, check,
            ralloc_asprintf(run.mem_ctx, "%s/%s", directory, check->name));
         num_failed++;
      }
      ralloc_free(run.mem_ctx);
   }
   return num_failed;
}

static void
describe_machine(struct pipe_screen *screen)
{
   const struct cruller_device_info *info = cruller_screen_device_info(screen);
   const struct intel_device_info *devinfo = cruller_screen(screen)->devinfo;
   const char *compiler = cruller_compiler_id();
   struct utsname system;

   uname(&system);
   say("GPU       %s, PCI ID %04x, revision %d\n", screen->get_name(screen),
       info->pci_device_id, devinfo->revision);
   say("Threads   %u subslices, %u EUs of %u threads, %u threads a group\n",
       info->subslice_count, info->eu_count, info->threads_per_eu,
       info->max_group_threads);
   say("Memory    %u MiB, %s\n", screen->caps.video_memory,
       info->has_llc ? "shared cache" : "snooped");
   say("System    %s %s\n", system.sysname, system.release);
   say("Compiler  %s\n\n", compiler ? compiler : "not installed");
}

int
main(int argc, char **argv)
{
   const char *directory = argc > 1 ? argv[1] : "cruller-selftest";
   struct pipe_screen *screen;

   if (argc > 2 || directory[0] == '-') {
      fputs("usage: cruller-selftest [REPORT_DIR]\n", stderr);
      return 2;
   }

   if (!cruller_drm_probe(&screen, 1)) {
      fputs("cruller-selftest: no supported GPU can be opened\n", stderr);
      return 2;
   }

   char *path = ralloc_asprintf(NULL, "%s/report.txt", directory);
   mkdir(directory, 0777);
   report = fopen(path, "w");
   if (!report) {
      fprintf(stderr, "cruller-selftest: %s: %s\n", path, strerror(errno));
      return 2;
   }

   describe_machine(screen);

   unsigned num_failed =
      run_checks(screen, selftest_transfer_checks, directory);
   num_failed += run_checks(screen, selftest_kernel_checks, directory);

   if (num_failed)
      say("\n%u failed. Attach the folder %s to a bug report.\n", num_failed,
          directory);
   else
      say("\nAll passed. This report is in %s.\n", path);

   fclose(report);
   ralloc_free(path);
   screen->destroy(screen);
   return num_failed != 0;
}
