/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * cruller-run: runs a program with one OpenCL driver as its only platform, on
 * the real GPU or on a simulated one. All that it does is to set up the
 * program's environment, part of which names a temporary folder.
 */

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xf86drm.h>

#include "dev/intel_device_info.h"
#include "util/macros.h"
#include "util/ralloc.h"

#define GPU_NAMES "ivb byt hsw bdw chv skl bxt kbl glk cfl icl ehl"

#define DRIVER_TOOLS "../../../gallium/drivers/cruller/tools/"

/* As a shell has them. */
#define EXIT_USAGE          2
#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND      127

static const char usage[] =
   "usage: cruller-run [OPTIONS] [--] PROGRAM [ARGS...]\n"
   "       cruller-run [OPTIONS] --selftest [REPORT_DIR]\n"
   "       cruller-run [OPTIONS] --replay DIR\n"
   "\n"
   "Runs an OpenCL program with Cruller as its only platform.\n"
   "\n"
   "  --gpu NAME     simulate one of: " GPU_NAMES "\n"
   "                 (default: the real GPU if there is one, else skl)\n"
   "  --front NAME   cruller (OpenCL 3.0, the default) or clover (1.2)\n"
   "  --icd FILE     run another vendor's driver: its .icd file or library\n"
   "  --stats FILE   append a JSON line for each simulated dispatch\n"
   "  --profile      print each kernel's code with counts and modelled stalls\n"
   "  --check        report stray accesses, races and divergent barriers\n"
   "  --capture DIR  save the batches and buffers that the program submits\n"
   "  --replay DIR   run a capture on the simulator, and show what differs\n"
   "  --selftest     check the GPU and the driver, and write a report\n"
   "  --help, --version\n";

struct options {
   const char *gpu, *front, *icd, *stats, *capture, *replay;
   bool profile, check, selftest;

   /* A capture's GPU, with its PCI ID and its fuses. */
   const char *part;
   char **command;
};

/* A file of ours, relative to this program's folder in the build tree, and
 * by its name alone once installed.
 */
static const char simulator_part[] = "../../sim/libcruller_sim.so";
static const char compiler_part[] = "../../clc/libcruller_compiler.so";
static const char clover_part[] =
   "../../../gallium/targets/opencl/libMesaOpenCL.so.1";
static const char pipe_part[] =
   "../../../gallium/targets/pipe-loader/pipe_cruller.so";
static const char front_part[] =
   "../../../gallium/frontends/crullercl/libCrullerOpenCL.so.1";

static void *mem_ctx;
static char *temporary_dir;
static volatile pid_t child;

#define text(...) ralloc_asprintf(mem_ctx, __VA_ARGS__)

static void
remove_temporary_dir(void)
{
   if (!temporary_dir)
      return;

   unlink(text("%s/driver.icd", temporary_dir));
   unlink(text("%s/libcruller_sim.so", temporary_dir));
   rmdir(temporary_dir);
}

static _Noreturn void fail(const char *message, ...) PRINTFLIKE(1, 2);

static void
fail(const char *message, ...)
{
   va_list args;
   va_start(args, message);
   fprintf(stderr, "cruller-run: %s\n",
           ralloc_vasprintf(mem_ctx, message, args));
   va_end(args);
   remove_temporary_dir();
   exit(EXIT_USAGE);
}

static char *
resolve(const char *path)
{
   char resolved[PATH_MAX];
   if (!realpath(path, resolved))
      fail("%s: %s", path, strerror(errno));
   return text("%s", resolved);
}

/* The program may change its folder before it writes there. */
static const char *
absolute(const char *path)
{
   return path[0] == '/' ? path : text("%s/%s", resolve("."), path);
}

static char *
find_part(const char *part, const char *installed_dir)
{
   const char *here = dirname(resolve("/proc/self/exe"));
   char *installed = text("%s/%s%s", here, installed_dir, strrchr(part, '/'));
   char *built = text("%s/%s", here, part);

   if (access(built, F_OK) == 0)
      return resolve(built);
   if (access(installed, F_OK) == 0)
      return resolve(installed);
   fail("%s is neither built nor installed", strrchr(part, '/') + 1);
}

static char *
find_library(const char *part)
{
   return find_part(part, INSTALLED_LIBRARY_DIR);
}

static char *
read_first_line(const char *path)
{
   char line[PATH_MAX] = "";
   FILE *file = fopen(path, "r");
   if (!file)
      fail("%s: %s", path, strerror(errno));
   if (!fgets(line, sizeof(line), file))
      fail("%s: %s", path, ferror(file) ? strerror(errno) : "empty file");
   fclose(file);
   return text("%.*s", (int)strcspn(line, "\r\n"), line);
}

static bool
is_gpu_name(const char *name)
{
   return !strchr(name, ' ') && strstr(" " GPU_NAMES " ", text(" %s ", name));
}

static struct options
parse_options(int argc, char **argv)
{
   static const struct option long_options[] = {
      {"gpu", required_argument, NULL, 'g'},
      {"front", required_argument, NULL, 'f'},
      {"icd", required_argument, NULL, 'i'},
      {"stats", required_argument, NULL, 's'},
      {"capture", required_argument, NULL, 'c'},
      {"replay", required_argument, NULL, 'r'},
      {"profile", no_argument, NULL, 'p'},
      {"check", no_argument, NULL, 'k'},
      {"selftest", no_argument, NULL, 't'},
      {"help", no_argument, NULL, 'h'},
      {"version", no_argument, NULL, 'v'},
      {0},
   };
   struct options options = {0};

   for (int c; (c = getopt_long(argc, argv, "+h", long_options, NULL)) != -1;) {
      /* clang-format off */
      switch (c) {
      case 'g': options.gpu = optarg; break;
      case 'f': options.front = optarg; break;
      case 'i': options.icd = optarg; break;
      case 's': options.stats = optarg; break;
      case 'c': options.capture = optarg; break;
      case 'r': options.replay = optarg; break;
      case 'p': options.profile = true; break;
      case 'k': options.check = true; break;
      case 't': options.selftest = true; break;
      case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
      case 'v': puts("cruller-run " CRULLER_VERSION); exit(EXIT_SUCCESS);
      default: fail("--help lists the options");
      }
      /* clang-format on */
   }
   options.command = argv + optind;

   if (options.front && strcmp(options.front, "cruller") != 0 &&
       strcmp(options.front, "clover") != 0)
      fail("unknown front '%s': choose cruller or clover", options.front);
   if (options.icd &&
       (options.front || options.capture || options.replay || options.selftest))
      fail("--icd runs another driver, so it cannot go with --front, "
           "--capture, --replay or --selftest");

   if (options.replay) {
      if (options.selftest || options.command[0])
         fail("--replay takes a folder and no program");

      options.part = read_first_line(text("%s/gpu", options.replay));
      const char *gpu =
         text("%.*s", (int)strcspn(options.part, "@"), options.part);
      if (options.gpu && strcmp(options.gpu, gpu) != 0)
         fail("%s was captured on %s", options.replay, gpu);
      options.gpu = gpu;
   } else if (options.selftest) {
      if (options.command[0] && options.command[1])
         fail("--selftest takes at most a folder for its report");
   } else if (!options.command[0]) {
      fail("no program to run\n%s", usage);
   }

   if (options.gpu && !is_gpu_name(options.gpu))
      fail("unknown GPU '%s': choose from " GPU_NAMES, options.gpu);
   return options;
}

/* Also says why one that is there will give no device. */
static bool
has_real_gpu(void)
{
   drmDevicePtr devices[64];
   const int count = MAX2(drmGetDevices2(0, devices, ARRAY_SIZE(devices)), 0);
   bool found = false;

   for (int i = 0; i < count; i++) {
      const drmDevice *device = devices[i];
      struct intel_device_info info;

      if (device->bustype != DRM_BUS_PCI ||
          !(device->available_nodes & (1 << DRM_NODE_RENDER)) ||
          device->deviceinfo.pci->vendor_id != 0x8086 ||
          !intel_get_device_info_from_pci_id(device->deviceinfo.pci->device_id,
                                             &info) ||
          info.ver < 7 || info.ver > 11)
         continue;

      found = true;
      const char *node = device->nodes[DRM_NODE_RENDER];
      const int fd = open(node, O_RDWR | O_CLOEXEC);
      if (fd >= 0)
         close(fd);
      else
         fprintf(stderr, "cruller-run: cannot open %s: %s%s\n", node,
                 strerror(errno),
                 errno == EACCES ? "; join the group that owns it (usually "
                                   "'render'), or simulate with --gpu"
                                 : "");
   }

   drmFreeDevices(devices, count);
   return found;
}

static void
make_temporary_dir(void)
{
   /* LD_PRELOAD has no way to quote its separators. */
   const char *parent = getenv("TMPDIR");
   if (!parent || parent[0] != '/' || strpbrk(parent, " :"))
      parent = P_tmpdir;

   temporary_dir = mkdtemp(text("%s/cruller-run-XXXXXX", parent));
   if (!temporary_dir)
      fail("cannot make a folder in %s: %s", parent, strerror(errno));
}

static const char *
choose_library(const struct options *options)
{
   if (options->icd) {
      const char *line = read_first_line(options->icd);
      return strncmp(line, "\177ELF", 4) == 0 ? resolve(options->icd) : line;
   }

   setenv("CRULLER_COMPILER", find_library(compiler_part), false);
   if (!options->front || strcmp(options->front, "cruller") == 0)
      return find_library(front_part);

   setenv("GALLIUM_PIPE_SEARCH_DIR", dirname(find_library(pipe_part)), true);
   return find_library(clover_part);
}

static void
set_up_driver(const struct options *options)
{
   const char *library = choose_library(options);

   /* Not every ICD loader takes a file in place of a folder. */
   const char *path = text("%s/driver.icd", temporary_dir);
   FILE *file = fopen(path, "w");
   if (!file || fprintf(file, "%s\n", library) < 0 || fclose(file) != 0)
      fail("%s: %s", path, strerror(errno));

   setenv("OCL_ICD_VENDORS", temporary_dir, true);
   unsetenv("OCL_ICD_FILENAMES");
}

static void
add_preload(const char *library)
{
   const char *others = getenv("LD_PRELOAD");

   setenv("LD_PRELOAD", others ? text("%s:%s", others, library) : library,
          true);
}

static void
set_up_simulator(const struct options *options)
{
   /* By way of a link, since our own path may hold a space. */
   const char *link = text("%s/libcruller_sim.so", temporary_dir);
   if (symlink(find_library(simulator_part), link) != 0)
      fail("%s: %s", link, strerror(errno));

   add_preload(link);
   setenv("CRULLER_SIM_GPU", options->part ? options->part : options->gpu,
          true);

   if (options->stats) {
      const int fd = open(options->stats, O_WRONLY | O_CREAT | O_APPEND, 0666);
      if (fd < 0)
         fail("%s: %s", options->stats, strerror(errno));
      close(fd);
      setenv("CRULLER_SIM_STATS", absolute(options->stats), true);
   }
   if (options->profile)
      setenv("CRULLER_SIM_PROFILE", "1", true);
   if (options->check)
      setenv("CRULLER_SIM_CHECK", "1", true);
}

static void
forward_signal(int number, siginfo_t *info, UNUSED void *context)
{
   /* What the terminal sends has reached the program already. */
   if (info->si_code != SI_KERNEL)
      kill(child, number);
}

/* Returns as the command ends, or dies of the signal that it died of. */
static int
run(char *const *command)
{
   static const int forwarded[] = {SIGHUP,  SIGINT,  SIGQUIT,
                                   SIGTERM, SIGUSR1, SIGUSR2};

   child = fork();
   if (child < 0)
      fail("cannot start %s: %s", command[0], strerror(errno));
   if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      execvp(command[0], command);
      const int error = errno;
      fprintf(stderr, "cruller-run: %s: %s\n", command[0], strerror(error));
      _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
   }

   const struct sigaction action = {
      .sa_sigaction = forward_signal,
      .sa_flags = SA_SIGINFO | SA_RESTART,
   };
   for (unsigned i = 0; i < ARRAY_SIZE(forwarded); i++)
      sigaction(forwarded[i], &action, NULL);

   int status;
   if (waitpid(child, &status, 0) < 0)
      fail("cannot wait for %s: %s", command[0], strerror(errno));
   remove_temporary_dir();
   if (WIFEXITED(status))
      return WEXITSTATUS(status);

   /* Our core dump would replace the program's. */
   setrlimit(RLIMIT_CORE, &(struct rlimit){0});
   signal(WTERMSIG(status), SIG_DFL);
   raise(WTERMSIG(status));
   return 128 + WTERMSIG(status);
}

int
main(int argc, char **argv)
{
   mem_ctx = ralloc_context(NULL);
   struct options options = parse_options(argc, argv);

   if (!options.gpu && !has_real_gpu()) {
      fputs("cruller-run: no Intel Gen7-Gen11 GPU here, so simulating skl\n",
            stderr);
      options.gpu = "skl";
   }
   if (!options.gpu && (options.stats || options.profile || options.check))
      fail("--stats, --profile and --check need the simulator: add --gpu");

   make_temporary_dir();
   if (options.gpu)
      set_up_simulator(&options);

   /* After the simulator, whose fstat() ThreadSanitizer's would pass by. */
   if (SANITIZER_LIBRARY[0])
      add_preload(SANITIZER_LIBRARY);
   if (options.capture)
      setenv("CRULLER_CAPTURE", absolute(options.capture), true);

   if (options.replay) {
      return run((char *[]){find_part(DRIVER_TOOLS "cruller-replay", "."),
                            (char *)options.replay, NULL});
   }
   if (options.selftest) {
      setenv("CRULLER_COMPILER", find_library(compiler_part), false);
      return run((char *[]){find_part(DRIVER_TOOLS "cruller-selftest", "."),
                            options.command[0], NULL});
   }

   set_up_driver(&options);
   return run(options.command);
}
