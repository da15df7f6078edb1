/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The translator's other input: a kernel in NIR, as Rusticl gives one to a
 * Gallium driver. CRULLER_INPUT_NIR in compiler.h describes the result.
 */

#pragma once

#include "cruller/program.h"

struct nir_shader;

/* Adds the program's one kernel, all but its code, and brings the NIR to the
 * form that gen_compile() takes. On failure the cause is appended to the log.
 */
bool translate_gallium_nir(struct nir_shader *nir,
                           struct cruller_program *program, char **log);
