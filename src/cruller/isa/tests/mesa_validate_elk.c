/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Only the files of Mesa's elk compiler that its validator needs. The linker
 * drops the functions in them that need more.
 */

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "intel/compiler/elk/elk_eu.c"
#include "intel/compiler/elk/elk_eu_compact.c"
#include "intel/compiler/elk/elk_eu_validate.c"
#include "intel/compiler/elk/elk_reg_type.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include "mesa_validate.h"

void
elk_disasm_insert_error(struct elk_disasm_info *disasm, unsigned offset,
                        unsigned inst_size, const char *error)
{
   mesa_validate_report(offset, error);
}

void
mesa_validate_elk(const struct intel_device_info *devinfo, const void *code,
                  size_t size)
{
   struct elk_disasm_info disasm = {0};
   struct elk_isa_info isa;

   elk_init_isa_info(&isa, devinfo);
   elk_validate_instructions(&isa, code, 0, (int)size, &disasm);
}
