/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Preloaded into piglit's cl-program-tester, which compiles a regular
 * expression anew for each value that it parses, and so spends three quarters
 * of a test's time on that. Each is compiled once, and never freed.
 */

#include <dlfcn.h>
#include <regex.h>
#include <string.h>

#define MAX_PATTERNS 512

static struct entry {
   char *pattern;
   int flags;
   regex_t compiled;
} entries[MAX_PATTERNS];

static unsigned count;

int
regcomp(regex_t *compiled, const char *pattern, int flags)
{
   for (const struct entry *each = entries; each < entries + count; each++) {
      if (each->flags == flags && strcmp(each->pattern, pattern) == 0) {
         *compiled = each->compiled;
         return 0;
      }
   }

   __typeof__(regcomp) *real = dlsym(RTLD_NEXT, "regcomp");
   const int error = real(compiled, pattern, flags);

   if (!error && count < MAX_PATTERNS)
      entries[count++] = (struct entry){strdup(pattern), flags, *compiled};

   return error;
}

void
regfree(regex_t *compiled)
{
}
