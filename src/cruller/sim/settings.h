/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What the environment asks of the simulator. docs/simulator.md has the syntax.
 */

#pragma once

#include <stddef.h>

#include "eu/eu.h"
#include "gpus.h"

#define SIM_MAX_NODES 4

enum sim_rule_mode {
   SIM_RULES_DEFAULT,
   SIM_RULES_REPORT,
   SIM_RULES_STRICT,
};

struct sim_node {
   /* Otherwise it is another vendor's, with no ioctl but the version. */
   bool intel;
   struct sim_gpu gpu;
};

struct sim_settings {
   /* With none, the library changes nothing. */
   struct sim_node nodes[SIM_MAX_NODES];
   unsigned num_nodes;
   bool active;

   enum sim_rule_mode rules;
   bool check, profile;
   enum eu_engine engine;
   unsigned host_threads;
   uint64_t hang_instructions;

   /* The machine's memory, or 0 for the host's. */
   uint64_t memory_mib;

   /* Files to append to, or NULL. */
   const char *stats, *coverage, *dump;
};

const struct sim_settings *sim_settings(void);

enum sim_fault {
   SIM_FAULT_EINTR,
   SIM_FAULT_EAGAIN,
   SIM_FAULT_HANG,
   SIM_FAULT_RESET,
   SIM_FAULT_ENOMEM_EXEC,
   SIM_FAULT_ENOMEM_CREATE,
   SIM_FAULT_EACCES,
   SIM_FAULT_LATE,
   SIM_FAULT_YIELD_US,
   SIM_FAULT_COUNT,
};

/* The number after the fault's name, 1 if it has none, or 0 if it is off. */
unsigned sim_fault_value(enum sim_fault fault);

/* Counts one occasion for the fault, and says whether it is the chosen one. */
bool sim_fault_strikes(enum sim_fault fault);

/* A line on stderr. */
void sim_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Appends in one write, so that processes can share a file. */
void sim_append(const char *path, const char *text, size_t length);
