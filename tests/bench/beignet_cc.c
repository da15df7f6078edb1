/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * usage: beignet_cc LIBGBE PCI_ID SOURCE OPTIONS OUTPUT
 *
 * Runs Beignet's compiler with no GPU and no runtime, as ocloc runs IGC, and
 * writes a binary that its clCreateProgramWithBinary takes.
 */

#include <dlfcn.h>
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/os_file.h"

typedef void *compile_function(uint32_t pci_id, const char *source,
                               size_t log_room, const char *options, char *log,
                               size_t *log_size);
typedef size_t serialize_function(void *program, char **binary, int kind);

/* The library exports pointers to its functions. */
static void *
find_function(void *library, const char *name)
{
   void **pointer = library ? dlsym(library, name) : NULL;

   if (!pointer)
      errx(EXIT_FAILURE, "%s", dlerror());
   return *pointer;
}

int
main(int argc, char **argv)
{
   if (argc != 6)
      errx(EXIT_FAILURE, "takes LIBGBE PCI_ID SOURCE OPTIONS OUTPUT");

   void *library = dlopen(argv[1], RTLD_LAZY);
   compile_function *compile =
      find_function(library, "gbe_program_new_from_source");
   serialize_function *serialize =
      find_function(library, "gbe_program_serialize_to_binary");
   const char *source = os_read_file(argv[3], NULL);

   if (!source)
      err(EXIT_FAILURE, "%s", argv[3]);

   static char log[1 << 16];
   size_t log_size = 0;
   void *program = compile(strtoul(argv[2], NULL, 0), source, sizeof(log) - 1,
                           argv[4], log, &log_size);

   if (!program)
      errx(EXIT_FAILURE, "the build failed\n%s", log);

   char *binary;
   const size_t size = serialize(program, &binary, 0);
   FILE *output = fopen(argv[5], "w");

   if (!output || !fwrite(binary, size, 1, output) || fclose(output))
      err(EXIT_FAILURE, "%s", argv[5]);
   return EXIT_SUCCESS;
}
