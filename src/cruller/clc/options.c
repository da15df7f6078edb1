/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Turns an application's build options into Clang's arguments. Only options
 * that are listed here get through: Clang's own would let a string load
 * plug-ins, write files or set LLVM's global state.
 */

#include <ctype.h>
#include <string.h>

#include "util/ralloc.h"
#include "util/u_dynarray.h"

#include "clc.h"
#include "cruller_program.h"

struct option {
   /* A last '*' stands for any ending. */
   const char *name;

   /* What Clang gets for it. */
   enum {
      ITSELF,
      NOTHING,
      WITH_VALUE,
      REPLACEMENT
   } passed;
   const char *replacement;

   unsigned flags, source_flags;
};

static const struct option known_options[] = {
   {"-D*", WITH_VALUE},
   {"-U*", WITH_VALUE},
   {"-I*", WITH_VALUE},
   {"-w"},
   {"-W*"},
   {"-g", REPLACEMENT, "-debug-info-kind=line-tables-only"},

   {"-cl-std=CL1.0"},
   {"-cl-std=CL1.1"},
   {"-cl-std=CL1.2"},
   {"-cl-std=CL2.0"},
   {"-cl-std=CL3.0"},
   {"-cl-kernel-arg-info"},
   {"-cl-uniform-work-group-size", .source_flags = CLC_UNIFORM_GROUPS},
   {"-cl-single-precision-constant"},
   {"-cl-no-signed-zeros", .source_flags = CLC_NO_SIGNED_ZEROS},
   {"-cl-no-signed-zeroes", REPLACEMENT, "-cl-no-signed-zeros",
    .source_flags = CLC_NO_SIGNED_ZEROS},
   {"-cl-finite-math-only", .source_flags = CLC_FINITE_MATH},
   {"-cl-unsafe-math-optimizations", .source_flags = CLC_UNSAFE_MATH},
   {"-cl-fast-relaxed-math", .source_flags = CLC_FINITE_MATH | CLC_UNSAFE_MATH},
   {"-cl-mad-enable", REPLACEMENT, "-ffp-contract=fast-honor-pragmas",
    .source_flags = CLC_MAD_ENABLE},
   {"-cl-fp32-correctly-rounded-divide-sqrt", .flags = CLC_CORRECT_ROUNDING},
   {"-cl-opt-disable", NOTHING, .flags = CLC_NO_OPTIMISATION},

   /* The front's, for arguments that point into the middle of SVM. */
   {"-untraced-buffers", NOTHING, .flags = CLC_UNTRACED_BUFFERS},

   /* Bitcode says itself that it is SPIR. */
   {"-spir-std=1.2", NOTHING},

   /* Permissions that we have no use for. */
   {"-cl-denorms-are-zero", NOTHING},
   {"-cl-strict-aliasing", NOTHING},
   {"-cl-no-subgroup-ifp", NOTHING},
   {"-enable-link-options", NOTHING},

   /* Other vendors' hints. */
   {"-O0", NOTHING, .flags = CLC_NO_OPTIMISATION},
   {"-O*", NOTHING},
   {"-cl-nv-*", NOTHING},
   {"-cl-intel-*", NOTHING},
   {"-cl-arm-*", NOTHING},
   {"-fno-bin-*", NOTHING},
   {"-fbin-*", NOTHING},
   {"-fno-strict-aliasing", NOTHING},
};

static const char *const fixed_args[] = {
   "-triple", "spir64-unknown-unknown", "-x", "cl", "-cl-std=CL1.2",

   /* Declarations come from Clang's tables, types from the base header. */
   "-fdeclare-opencl-builtins", "-nostdsysteminc", "-nobuiltininc",

   /* No pass runs, but at -O0 "inline" functions would get no body. */
   "-O2", "-disable-llvm-passes", "-disable-lifetime-markers",

   /* Kernels pun types all the time. */
   "-relaxed-aliasing",

   "-ffp-contract=on", "-ferror-limit", "20", "-Wno-error=int-conversion",
   "-Wno-unknown-warning-option",

   /* These would switch on every extension in the base header. */
   "-U__SPIR__", "-U__SPIR64__",

   "-D__OPENCL_VERSION__=300", "-D__IMAGE_SUPPORT__=1", "-DFP_FAST_FMAF=1",
   "-D__CRULLER__=1"};

/* Splits at white space. Quotes group, and a backslash protects a quote, a
 * space or itself. NULL at the end, or at an open quote, which sets the flag.
 */
static char *
next_word(char **cursor, bool *open_quote)
{
   char *in = *cursor;
   char quote = 0;

   while (isspace((unsigned char)*in))
      in++;
   if (!*in)
      return NULL;

   char *const word = in;
   char *out = in;

   for (; *in && (quote || !isspace((unsigned char)*in)); in++) {
      if (*in == '\\' && in[1] && strchr("\"'\\ ", in[1]))
         *out++ = *++in;
      else if (*in == quote)
         quote = 0;
      else if (!quote && *in == '"')
         quote = *in;
      else
         *out++ = *in;
   }

   *cursor = *in ? in + 1 : in;
   *out = '\0';
   *open_quote |= quote != 0;
   return quote ? NULL : word;
}

static const struct option *
find_option(const char *word)
{
   for (unsigned i = 0; i < ARRAY_SIZE(known_options); i++) {
      const char *name = known_options[i].name;
      const size_t length = strlen(name);

      if (name[length - 1] == '*' ? strncmp(word, name, length - 1) == 0
                                  : strcmp(word, name) == 0)
         return &known_options[i];
   }

   return NULL;
}

static void
add(struct util_dynarray *args, const char *arg)
{
   util_dynarray_append(args, const char *, arg);
}

static void
add_extensions(struct clc_job *job, struct util_dynarray *args)
{
   const struct cruller_target target = job->request->target;
   const struct cruller_names lists[] = {cruller_target_extensions(target),
                                         cruller_target_features(target)};
   char *arg = ralloc_strdup(job->mem_ctx, "-cl-ext=-all");

   for (unsigned i = 0; i < ARRAY_SIZE(lists); i++) {
      for (const char *const *name = lists[i].names; *name; name++)
         ralloc_asprintf_append(&arg, ",+%s", *name);
   }

   /* Clang has no macro for some, and has this one only from OpenCL C 2.0. */
   for (const char *const *name = lists[0].names; *name; name++) {
      if (strcmp(*name, "cl_khr_subgroups") != 0)
         add(args, ralloc_asprintf(job->mem_ctx, "-D%s=1", *name));
   }

   add(args, arg);
   if (cruller_target_has_fp64(target))
      add(args, "-DFP_FAST_FMA=1");
}

/* Clang leaves the macros of some features to its header, which defines them
 * for SPIR whatever the device has.
 */
static void
define_features(struct clc_job *job, struct util_dynarray *args)
{
   const struct cruller_names features =
      cruller_target_features(job->request->target);

   for (const char *const *name = features.names; *name; name++)
      add(args, ralloc_asprintf(job->mem_ctx, "-D%s=1", *name));
}

bool
clc_parse_options(struct clc_job *job)
{
   const char *text = job->request->options ? job->request->options : "";
   struct clc_options *options = &job->options;

   if (strlen(text) > CLC_MAX_OPTION_BYTES) {
      return clc_error(job, "the options are longer than the limit of %u bytes",
                       CLC_MAX_OPTION_BYTES);
   }

   struct util_dynarray args;
   util_dynarray_init(&args, job->mem_ctx);

   for (unsigned i = 0; i < ARRAY_SIZE(fixed_args); i++)
      add(&args, fixed_args[i]);
   add_extensions(job, &args);

   char *cursor = ralloc_strdup(job->mem_ctx, text);
   bool open_quote = false;
   const char *word, *version = "";

   while ((word = next_word(&cursor, &open_quote))) {
      if (strcmp(word, "-create-library") == 0) {
         options->create_library = true;
         continue;
      }

      if (strcmp(word, "-x") == 0) {
         word = next_word(&cursor, &open_quote);
         if (!word || strcmp(word, "spir") != 0)
            return clc_error(job, "option '-x' takes only 'spir'");
         continue;
      }

      const struct option *option = find_option(word);
      if (!option)
         return clc_error(job, "unknown option '%s'", word);

      if (strstr(word, "-cl-std=") == word)
         version = word + strlen("-cl-std=");

      options->flags |= option->flags;
      options->source_flags |= option->source_flags;
      if (option->passed != NOTHING)
         add(&args, option->passed == REPLACEMENT ? option->replacement : word);

      if (option->passed == WITH_VALUE && !word[2]) {
         const char *value = next_word(&cursor, &open_quote);

         if (value)
            add(&args, value);
         else if (!open_quote)
            return clc_error(job, "option '%s' needs a value", word);
      }
   }

   if (open_quote)
      return clc_error(job, "a quote in the options is not closed");

   if (strcmp(version, "CL3.0") == 0)
      define_features(job, &args);
   if (strcmp(version, "CL2.0") == 0 &&
       !cruller_target_has_opencl_c_2(job->request->target))
      return clc_error(job, "this GPU lacks features that -cl-std=CL2.0 needs");

   options->clang_args = args.data;
   options->num_clang_args = util_dynarray_num_elements(&args, const char *);
   return true;
}
