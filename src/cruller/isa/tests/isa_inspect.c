/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The part of check_code.py that needs C. Reads the names of files of machine
 * code from standard input, one a line.
 *
 *   isa_inspect validate GEN   reports what our validator or Mesa's rejects
 *   isa_inspect print GEN      prints each known instruction's offset and text
 *
 * GEN is as in the names of dumped programs: gen70, gen80lp, ...
 */

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "intel/dev/intel_device_info.h"
#include "isa.h"
#include "mesa_validate.h"
#include "util/os_file.h"

static const struct {
   const char *name, *gpu;
   unsigned verx10;
   bool atom;
} generations[] = {
   {"gen70", "ivb", 70},           {"gen70lp", "byt", 70, true},
   {"gen75", "hsw", 75},           {"gen80", "bdw", 80},
   {"gen80lp", "chv", 80, true},   {"gen90", "skl", 90},
   {"gen90lp", "bxt", 90, true},   {"gen110", "icl", 110},
   {"gen110lp", "ehl", 110, true},
};

static struct {
   const struct isa_info *isa;
   char path[PATH_MAX];
   const uint8_t *code;
   size_t size;
} current;

static bool reported;

static void
report(unsigned offset, const char *judge, const char *errors)
{
   char text[ISA_TEXT_BYTES] = "?";
   struct isa_inst inst;

   if (isa_decode(current.isa, current.code + offset, current.size - offset,
                  &inst))
      isa_format(current.isa, &inst, offset, text);

   reported = true;
   errors += strspn(errors, "\t");
   printf("%s+%u: %s: %.*s: %s\n", current.path, offset, judge,
          (int)strcspn(errors, "\n"), errors, text + strspn(text, " "));
}

void
mesa_validate_report(unsigned offset, const char *errors)
{
   struct isa_inst inst;

   /* Mesa never emits join, and does not know it. */
   if (isa_decode(current.isa, current.code + offset, current.size - offset,
                  &inst) &&
       inst.opcode == ISA_OP_JOIN)
      return;

   report(offset, "Mesa", errors);
}

static void
print_code(void)
{
   for (size_t at = 0; at + ISA_COMPACT_BYTES <= current.size;) {
      const bool is_compact = current.code[at + 3] & 0x20;
      char text[ISA_TEXT_BYTES];
      struct isa_inst inst;

      if (isa_decode(current.isa, current.code + at, current.size - at,
                     &inst)) {
         isa_format(current.isa, &inst, at, text);
         printf("%zu %s\n", at, text);
      }

      at += is_compact ? ISA_COMPACT_BYTES : ISA_INST_BYTES;
   }
}

static void
validate_code(const struct intel_device_info *devinfo)
{
   struct isa_inst inst, previous = {0};

   for (size_t at = 0, length; at < current.size; at += length) {
      length =
         isa_decode(current.isa, current.code + at, current.size - at, &inst);
      if (!length) {
         report(at, "Cruller", "unknown encoding");
         return;
      }

      const char *rule = isa_validate_cautiously(current.isa, &inst, &previous);

      if (rule)
         report(at, "Cruller", rule);

      previous = inst;
   }

   if (devinfo->ver >= 9)
      mesa_validate_brw(devinfo, current.code, current.size);
   else
      mesa_validate_elk(devinfo, current.code, current.size);
}

int
main(int argc, char **argv)
{
   struct intel_device_info devinfo = {0};

   for (unsigned i = 0; argc == 3 && i < ARRAY_SIZE(generations); i++) {
      if (!strcmp(argv[2], generations[i].name) &&
          intel_get_device_info_from_pci_id(
             intel_device_name_to_pci_device_id(generations[i].gpu), &devinfo))
         current.isa = isa_info_get(generations[i].verx10, generations[i].atom);
   }

   if (!current.isa) {
      fprintf(stderr, "usage: isa_inspect validate|print GEN < PATHS\n");
      return 2;
   }

   while (fgets(current.path, sizeof(current.path), stdin)) {
      current.path[strcspn(current.path, "\n")] = '\0';

      char *code = os_read_file(current.path, &current.size);

      if (!code) {
         perror(current.path);
         return 2;
      }

      current.code = (const uint8_t *)code;
      if (!strcmp(argv[1], "print"))
         print_code();
      else
         validate_code(&devinfo);

      free(code);
   }

   return reported;
}
