/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* cruller-cc: the offline compiler. docs/cruller-cc.md describes it. */

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/macros.h"
#include "util/os_file.h"
#include "util/ralloc.h"

#include "cruller/isa/isa.h"

#include "cruller_program.h"

#define EXIT_USAGE 2

static const char usage[] =
   "Usage: cruller-cc [OPTIONS] FILE [-- BUILD OPTIONS]\n"
   "Compiles OpenCL C (.cl), SPIR-V (.spv) or LLVM IR (.ll, .bc) for an Intel\n"
   "GPU.\n"
   "\n"
   "  --gpu NAME   ivb byt hsw bdw chv skl bxt kbl glk cfl icl ehl (skl)\n"
   "  --emit FORM  llvm, nir, ir, asm or isa, in place of a program binary\n"
   "  --kernel K   only this kernel's asm, isa and statistics\n"
   "  --stats      print a line of JSON for each kernel\n"
   "  -o OUT       the file to write, or - for standard output\n";

static const struct {
   const char *name;
   struct cruller_target target;
} gpus[] = {
   {"ivb", {70}},       {"byt", {70, true}}, {"hsw", {75}},
   {"bdw", {80}},       {"chv", {80, true}}, {"skl", {90}},
   {"bxt", {90, true}}, {"kbl", {90}},       {"glk", {90, true}},
   {"cfl", {90}},       {"icl", {110}},      {"ehl", {110, true}},
};

enum form {
   BINARY,
   LLVM,
   NIR,
   IR,
   ASM,
   ISA
};

static const struct {
   const char *name;
   unsigned dump;

   /* Of the file that is written without -o. Text goes to standard output. */
   const char *suffix;
} forms[] = {
   [BINARY] = {"binary", .suffix = ".bin"},
   [LLVM] = {"llvm", CRULLER_DUMP_LLVM},
   [NIR] = {"nir", CRULLER_DUMP_NIR},
   [IR] = {"ir", CRULLER_DUMP_IR},
   [ASM] = {"asm"},
   [ISA] = {"isa", .suffix = ".isa"},
};

struct command {
   struct cruller_target target;
   enum form form;
   bool stats;
   const char *input, *output, *kernel;
   char *options;
};

static NORETURN void
fail(int status, const char *message, const char *subject)
{
   fprintf(stderr, "cruller-cc: %s: %s\n", subject, message);
   exit(status);
}

static struct cruller_target
find_gpu(const char *name)
{
   for (unsigned i = 0; i < ARRAY_SIZE(gpus); i++) {
      if (strcmp(gpus[i].name, name) == 0)
         return gpus[i].target;
   }

   fail(EXIT_USAGE, "no such GPU; --help lists them", name);
}

static enum form
find_form(const char *name)
{
   for (unsigned i = 0; i < ARRAY_SIZE(forms); i++) {
      if (strcmp(forms[i].name, name) == 0)
         return i;
   }

   fail(EXIT_USAGE, "no such form; --help lists them", name);
}

/* Words may come one by one, as in -I "a b", or in one string, as an
 * application would pass them. A word that holds several options stays as it
 * is; any other is protected from being split again.
 */
static void
append_build_option(char **options, const char *word)
{
   const char *first = word + strspn(word, " ");
   const bool several =
      first[0] == '-' && (strstr(word, " -") || (first[1] && first[2] == ' '));

   for (const char *c = word; *c; c++) {
      const bool protect = !several && strchr("\"\\ ", *c);

      ralloc_asprintf_append(options, "%s%c", protect ? "\\" : "", *c);
   }
   ralloc_strcat(options, " ");
}

static struct command
parse_command(void *mem_ctx, int argc, char **argv)
{
   static const struct option long_options[] = {
      {"gpu", required_argument, NULL, 'g'},
      {"emit", required_argument, NULL, 'e'},
      {"kernel", required_argument, NULL, 'k'},
      {"stats", no_argument, NULL, 's'},
      {"help", no_argument, NULL, 'h'},
      {0},
   };
   struct command command = {
      .target = find_gpu("skl"),
      .options = ralloc_strdup(mem_ctx, ""),
   };
   int option;

   /* The leading '-' hands over the file as option 1, and stops at "--". */
   while ((option = getopt_long(argc, argv, "-ho:", long_options, NULL)) >= 0) {
      switch (option) {
      case 1:
         if (command.input)
            fail(EXIT_USAGE, "only one file can be compiled", optarg);
         command.input = optarg;
         break;
      case 'g':
         command.target = find_gpu(optarg);
         break;
      case 'e':
         command.form = find_form(optarg);
         break;
      case 'k':
         command.kernel = optarg;
         break;
      case 's':
         command.stats = true;
         break;
      case 'o':
         command.output = optarg;
         break;
      default:
         fputs(usage, option == 'h' ? stdout : stderr);
         exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
      }
   }

   if (!command.input) {
      fputs(usage, stderr);
      exit(EXIT_USAGE);
   }

   for (int i = optind; i < argc; i++)
      append_build_option(&command.options, argv[i]);

   return command;
}

static const char *
suffix_of(const char *path)
{
   const char *dot = strrchr(basename(path), '.');

   return dot ? dot : path + strlen(path);
}

static struct cruller_input
read_input(const char *path)
{
   const char *suffix = suffix_of(path);
   struct cruller_input input = {
      .kind = strcmp(suffix, ".ll") == 0    ? CRULLER_INPUT_LLVM_TEXT
              : strcmp(suffix, ".bc") == 0  ? CRULLER_INPUT_BITCODE
              : strcmp(suffix, ".spv") == 0 ? CRULLER_INPUT_SPIRV
                                            : CRULLER_INPUT_SOURCE,
      .name = path,
   };

   input.data = os_read_file(path, &input.size);
   if (!input.data)
      fail(EXIT_FAILURE, strerror(errno), path);

   return input;
}

static bool
is_selected(const struct command *command, const struct cruller_kernel *kernel)
{
   return !command->kernel || strcmp(command->kernel, kernel->name) == 0;
}

static void
check_selection(const struct command *command,
                const struct cruller_program *program)
{
   for (unsigned i = 0; i < program->num_kernels; i++) {
      if (is_selected(command, &program->kernels[i]))
         return;
   }

   if (command->kernel)
      fail(EXIT_FAILURE, "no such kernel", command->kernel);
}

static void
write_form(const struct command *command, const struct cruller_result *result,
           FILE *file)
{
   const struct cruller_program *program = result->binary->program;

   if (command->form == BINARY) {
      size_t size;
      const void *data =
         cruller_binary_store(result->binary, result->binary, &size);

      fwrite(data, 1, size, file);
   }

   fputs(result->dump, file);

   for (unsigned i = 0; i < program->num_kernels; i++) {
      const struct cruller_kernel *kernel = &program->kernels[i];

      if (command->form == ISA && is_selected(command, kernel))
         fwrite(kernel->code.data, 1, kernel->code.size, file);

      if (command->form == ASM && is_selected(command, kernel)) {
         fprintf(file, "// kernel %s, SIMD%u\n", kernel->name,
                 kernel->code.simd_width);
         isa_disassemble(isa_info_for_target(program->target),
                         kernel->code.data, kernel->code.size, file);
      }
   }
}

static void
write_output(const struct command *command, const struct cruller_result *result)
{
   const char *suffix = forms[command->form].suffix;
   const char *path = command->output;

   if (!path && command->stats && command->form == BINARY)
      return;

   if (!path && suffix) {
      const char *name = basename(command->input);

      path = ralloc_asprintf(result->binary, "%.*s%s",
                             (int)(suffix_of(name) - name), name, suffix);
   }

   FILE *file = path && strcmp(path, "-") != 0 ? fopen(path, "wb") : stdout;
   if (!file)
      fail(EXIT_FAILURE, strerror(errno), path);

   write_form(command, result, file);
   if (file != stdout && (ferror(file) | fclose(file)))
      fail(EXIT_FAILURE, strerror(errno), path);
}

static void
print_stats(const struct cruller_kernel *kernel)
{
   const struct cruller_code *code = &kernel->code;

   printf("{\"kernel\": \"");
   for (const unsigned char *c = (void *)kernel->name; *c; c++)
      printf(*c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);

   printf("\", \"simd\": %u, \"instructions\": %u, \"sends\": %u, "
          "\"spills\": %u, \"fills\": %u, \"registers\": %u, \"bytes\": %u, "
          "\"local_bytes\": %u, \"private_bytes\": %u}\n",
          code->simd_width, code->stats.instructions, code->stats.sends,
          code->stats.spills, code->stats.fills, code->stats.registers,
          code->size, kernel->static_local_size,
          code->private_size / code->simd_width);
}

int
main(int argc, char **argv)
{
   void *mem_ctx = ralloc_context(NULL);
   const struct command command = parse_command(mem_ctx, argc, argv);
   const struct cruller_input input = read_input(command.input);
   const struct cruller_request request = {
      .target = command.target,
      .type = CRULLER_BINARY_EXECUTABLE,
      .inputs = &input,
      .num_inputs = 1,
      .options = command.options,
      .dump = forms[command.form].dump,
   };
   struct cruller_result result;

   const bool built =
      cruller_compile(&request, mem_ctx, &result) == CRULLER_SUCCESS;
   fputs(result.log, stderr);

   if (!built) {
      /* What was dumped before the failure helps to find its cause. */
      fputs(result.dump, stdout);
   } else if (!result.binary->program) {
      fail(EXIT_USAGE, "only executables can be built", "-create-library");
   } else {
      const struct cruller_program *program = result.binary->program;

      check_selection(&command, program);
      write_output(&command, &result);

      for (unsigned i = 0; command.stats && i < program->num_kernels; i++) {
         if (is_selected(&command, &program->kernels[i]))
            print_stats(&program->kernels[i]);
      }
   }

   if (fflush(stdout) != 0 || ferror(stdout))
      fail(EXIT_FAILURE, strerror(errno), "standard output");

   free((void *)input.data);
   ralloc_free(mem_ctx);
   return built ? EXIT_SUCCESS : EXIT_FAILURE;
}
