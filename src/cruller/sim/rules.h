/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The rules of commands, state and surfaces that a batch can break.
 * docs/simulator.md gives each one's meaning and source.
 *
 * A HARD rule always fails the batch. A STRICT one is in Intel's documents or
 * in Mesa, but silicon may forgive it: a driver that has shipped breaks it, or
 * what makes it safe is out of the simulator's sight. Those are checked on
 * request.
 */

#pragma once

#include "eu/eu.h"
#include "util/macros.h"

#define SIM_RULES(X)                                                           \
   X(UNKNOWN_COMMAND, "unknown-command", HARD)                                 \
   X(COMMAND_LENGTH, "command-length", HARD)                                   \
   X(STRAY_ACCESS, "stray-access", HARD)                                       \
   X(GLOBAL_GTT, "global-gtt", HARD)                                           \
   X(ENDLESS_BATCH, "endless-batch", HARD)                                     \
   X(TIME_LIMIT, "time-limit", HARD)                                           \
   X(RESERVED_BITS, "reserved-bits", STRICT)                                   \
   X(UNPRIVILEGED_REGISTER, "unprivileged-register", STRICT)                   \
                                                                               \
   X(STALL_COMPANION, "stall-companion", HARD)                                 \
   X(STALL_FOR_STATE, "stall-for-state", HARD)                                 \
   X(STALL_EVERY_FOURTH, "stall-every-fourth", HARD)                           \
   X(STALL_FOR_FLUSH, "stall-for-flush", STRICT)                               \
   X(STALL_FOR_TEXTURES, "stall-for-textures", HARD)                           \
   X(STALL_FOR_POST_SYNC, "stall-for-post-sync", STRICT)                       \
   X(FLUSH_FOR_SIGNAL, "flush-for-signal", STRICT)                             \
   X(FLUSH_BETWEEN_WALKERS, "flush-between-walkers", STRICT)                   \
   X(MEDIA_STATE_FLUSH, "media-state-flush", STRICT)                           \
   X(BUSY_STATE_CHANGE, "busy-state-change", HARD)                             \
   X(SELECT_SEQUENCE, "select-sequence", STRICT)                               \
   X(SELECT_CC_POINTER, "select-cc-pointer", STRICT)                           \
   X(BASE_FLUSH, "base-flush", HARD)                                           \
   X(BASE_INVALIDATE, "base-invalidate", STRICT)                               \
   X(HEAP_SIZE, "heap-size", HARD)                                             \
                                                                               \
   X(L3_SEQUENCE, "l3-sequence", STRICT)                                       \
   X(L3_URB_SHARE, "l3-urb-share", HARD)                                       \
   X(L3_ATOMICS, "l3-atomics", HARD)                                           \
   X(L3_ERROR_BIT, "l3-error-bit", STRICT)                                     \
   X(BARRIER_MODE, "barrier-mode", HARD)                                       \
   X(BARRIER_MODE_UNSET, "barrier-mode-unset", STRICT)                         \
                                                                               \
   X(MISSING_STATE, "missing-state", HARD)                                     \
   X(VFE_THREADS, "vfe-threads", HARD)                                         \
   X(VFE_MODE, "vfe-mode", HARD)                                               \
   X(VFE_GATEWAY, "vfe-gateway", STRICT)                                       \
   X(VFE_URB, "vfe-urb", HARD)                                                 \
   X(LOAD_ALIGNMENT, "load-alignment", HARD)                                   \
   X(LOAD_REUSE, "load-reuse", HARD)                                           \
   X(PAYLOAD_SIZE, "payload-size", HARD)                                       \
   X(GROUP_THREADS, "group-threads", HARD)                                     \
   X(DESCRIPTOR_THREADS, "descriptor-threads", STRICT)                         \
   X(EXECUTION_MASK, "execution-mask", HARD)                                   \
   X(EMPTY_WALKER, "empty-walker", HARD)                                       \
   X(BINDING_TABLE_RANGE, "binding-table-range", HARD)                         \
   X(SAMPLER_PREFETCH, "sampler-prefetch", HARD)                               \
   X(SLM_SIZE, "slm-size", HARD)                                               \
   X(SCRATCH_SIZE, "scratch-size", HARD)                                       \
   X(SCRATCH_HOLES, "scratch-holes", STRICT)                                   \
                                                                               \
   X(UNSNOOPED_MAP, "unsnooped-map", STRICT)                                   \
   X(PARTIAL_LINE, "partial-line", STRICT)                                     \
   X(ALIASED_LINE, "aliased-line", STRICT)                                     \
   X(BUFFER_SIZE, "buffer-size", STRICT)                                       \
   X(SURFACE_STATE, "surface-state", HARD)                                     \
   X(SURFACE_MESSAGE, "surface-message", HARD)                                 \
   X(TYPED_FORMAT, "typed-format", HARD)                                       \
   X(STALE_TEXTURE, "stale-texture", HARD)                                     \
   X(REDESCRIBED_TEXTURE, "redescribed-texture", STRICT)                       \
   X(SAMPLER_STATE, "sampler-state", HARD)                                     \
   X(UNNORMALIZED, "unnormalized", STRICT)                                     \
   X(INTEGER_BORDER, "integer-border", STRICT)                                 \
   X(BORDER_BOUND, "border-bound", HARD)

enum sim_rule {
#define X(id, name, level) SIM_RULE_##id,
   SIM_RULES(X)
#undef X
   SIM_RULE_COUNT
};

/* Says that a rule is broken. True, with the fault set, if the batch fails. */
bool sim_rule_broken(struct eu_fault *fault, enum sim_rule rule,
                     const char *format, ...) PRINTFLIKE(3, 4);

/* Returns false from the calling function if the batch fails. */
#define SIM_REQUIRE(condition, fault, rule, ...)                               \
   do {                                                                        \
      if (unlikely(!(condition)) &&                                            \
          sim_rule_broken(fault, SIM_RULE_##rule, __VA_ARGS__))                \
         return false;                                                         \
   } while (0)

/* For hard rules: sets the fault, and is false. */
#define SIM_FAIL(fault, rule, ...)                                             \
   (sim_rule_broken(fault, SIM_RULE_##rule, __VA_ARGS__), false)

/* Puts "what: " in front of the fault's text, and returns false. */
bool sim_fault_within(struct eu_fault *fault, const char *format, ...)
   PRINTFLIKE(2, 3);
