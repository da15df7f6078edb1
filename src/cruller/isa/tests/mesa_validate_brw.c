/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Only the files of Mesa's brw compiler that its validator needs. The linker
 * drops the functions in them that need more.
 */

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "intel/compiler/brw_eu.c"
#include "intel/compiler/brw_eu_compact.c"
#include "intel/compiler/brw_eu_validate.c"
#include "intel/compiler/brw_reg_type.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include "mesa_validate.h"

void
disasm_insert_error(struct disasm_info *disasm, int offset, int inst_size,
                    const char *error)
{
   mesa_validate_report(offset, error);
}

void
mesa_validate_brw(const struct intel_device_info *devinfo, const void *code,
                  size_t size)
{
   struct disasm_info disasm = {0};
   struct brw_isa_info isa;

   brw_init_isa_info(&isa, devinfo);
   brw_validate_instructions(&isa, code, 0, (int)size, &disasm);
}
