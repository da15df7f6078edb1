/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Records made by hand, and the text that OpenCL C's printf() gives them. */

#include <stdlib.h>

#include "cruller/util/cruller_test.h"

#include "cruller_printf.h"

/* The format is followed by its string arguments. */
#define CHECK_PRINTS(expected, text, size, ...)                                \
   check(expected, text, sizeof(text), size, (uint32_t[8]){__VA_ARGS__})

static void
check(const char *expected, char *text, uint32_t text_size, uint32_t size,
      const uint32_t *buffer)
{
   struct cruller_printf_format format = {size != 0, &size, text_size, text};
   struct cruller_program program = {.printf_formats = &format,
                                     .num_printf_formats = 1};
   char *output;
   size_t length;

   FILE *file = open_memstream(&output, &length);
   cruller_printf(file, &program, buffer, 8 * sizeof(*buffer));
   fclose(file);
   CHECK_STR(output, expected);
   free(output);
}

int
main(void)
{
   CHECK_PRINTS("100% 100% ", "100%% ", 0, 8, 1, 1);
   CHECK_PRINTS("[-0042]", "[%+05d]", 4, 8, 1, -42);
   CHECK_PRINTS("-1", "%hhd", 4, 8, 1, 0x1ff);
   CHECK_PRINTS("0x200000001", "%#lx", 8, 12, 1, 1, 2);
   CHECK_PRINTS("-1,2,-3", "%v3hhd", 4, 8, 1, 0xfd02ff);
   CHECK_PRINTS("4294967296,-1", "%v2ld", 16, 20, 1, 0, 1, -1, -1);
   CHECK_PRINTS("1.0,-2.5", "%.1v2hf", 4, 8, 1, 0xc1003c00);
   CHECK_PRINTS("1.5e+00", "%.1e", 8, 12, 1, 0, 0x3ff80000);
   CHECK_PRINTS("x  |", "%-3c|", 4, 8, 1, 'x');
   CHECK_PRINTS("%n", "%.2s\0%ny", 8, 12, 1, 5);

   /* Bad formats, damaged records and a buffer that has overflowed. */
   CHECK_PRINTS("ab", "a%nb%d%", 8, 12, 1, 1);
   CHECK_PRINTS("", "%s", 8, 12, 1, 1000);
   CHECK_PRINTS("7", "%d", 4, 16, 1, 7, 2, 8);
   CHECK_PRINTS("123", "%d", 4, UINT32_MAX, 1, 1, 1, 2, 1, 3, 1);
   return test_result();
}
