/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Checks for unit tests, which hold with NDEBUG too. A failed check prints its
 * place and the test goes on; main() ends with "return test_result();". Each
 * check also gives its outcome, for a test that cannot go on without it.
 */

#pragma once

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "util/macros.h"

/* Weak, so that the files of one test program share the counts. */
__attribute__((weak)) unsigned test_checks, test_failures;

static inline bool PRINTFLIKE(4, 5)
   test_check(bool holds, const char *file, int line, const char *format, ...)
{
   test_checks++;
   if (holds)
      return true;

   va_list args;
   va_start(args, format);
   fprintf(stderr, "%s:%d: failed: ", file, line);
   vfprintf(stderr, format, args);
   fputc('\n', stderr);
   va_end(args);
   test_failures++;
   return false;
}

#define CHECK_MSG(condition, ...)                                              \
   test_check(condition, __FILE__, __LINE__, __VA_ARGS__)

#define CHECK(condition) CHECK_MSG(condition, "%s", #condition)

#define CHECK_EQ(actual, expected)                                             \
   ({                                                                          \
      const int64_t actual_ = (actual), expected_ = (expected);                \
      CHECK_MSG(actual_ == expected_,                                          \
                "%s is %" PRId64 " (%#" PRIx64 "), not %" PRId64 " (%#" PRIx64 \
                ")",                                                           \
                #actual, actual_, actual_, expected_, expected_);              \
   })

#define CHECK_STR(actual, expected)                                            \
   ({                                                                          \
      const char *actual_ = (actual), *expected_ = (expected);                 \
      CHECK_MSG(actual_ && !strcmp(actual_, expected_),                        \
                "%s is\n%s\nand not\n%s", #actual, actual_ ? actual_ : "NULL", \
                expected_);                                                    \
   })

#define CHECK_CONTAINS(text, part)                                             \
   ({                                                                          \
      const char *text_ = (text), *part_ = (part);                             \
      CHECK_MSG(text_ &&strstr(text_, part_), "\"%s\" is not in\n%s", part_,   \
                text_ ? text_ : "NULL");                                       \
   })

/* SplitMix64, for property tests: any seed will do. */
static inline uint64_t
test_random(uint64_t *state)
{
   uint64_t z = *state += 0x9e3779b97f4a7c15ull;
   z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ull;
   z = (z ^ (z >> 27)) * 0x94d049bb133111ebull;
   return z ^ (z >> 31);
}

/* A test that checked nothing fails. */
static inline int
test_result(void)
{
   printf("%u checks, %u failed\n", test_checks, test_failures);
   return test_failures || !test_checks;
}
