/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * A driver of a few lines, for tests that run with the simulator preloaded.
 *
 * It starts out with state that breaks no rule. A test changes the dwords that
 * it cares about, and then emits them.
 */

#pragma once

#include <errno.h>

#include "cruller/isa/isa_message.h"
#include "cruller/util/cruller_test.h"
#include "dev/intel_device_info.h"
#include "drm-uapi/i915_drm.h"
#include "streamer/commands.h"

#define RIG_ALL_GPUS "ivb byt hsw bdw chv skl bxt kbl glk cfl icl ehl"
#define RIG_EACH_GEN "ivb hsw bdw skl icl"

#define RIG_FLUSH (SIM_PC_CS_STALL | SIM_PC_DATA_FLUSH)
#define RIG_INVALIDATE                                                         \
   (SIM_PC_STATE_INVALIDATE | SIM_PC_CONSTANT_INVALIDATE |                     \
    SIM_PC_TEXTURE_INVALIDATE | SIM_PC_INSTRUCTION_INVALIDATE)

/* Offsets in the state buffer, which is the base of every heap. */
enum {
   RIG_BINDING_TABLE = 0x0,
   RIG_SURFACES = 0x100,
   RIG_SAMPLER = 0x400,
   RIG_BORDER = 0x600,
   RIG_DESCRIPTORS = 0x800,
   RIG_CURBE = 0x1000,
   RIG_KERNELS = 0x8000,
};

/* The registers of payload that a kernel is given, from r1. */
#define RIG_PAYLOAD_REGISTERS 12

#define RIG_MAX_BUFFERS 8

struct rig_buffer {
   uint32_t handle;
   uint64_t address, size;
   uint32_t *map;
};

struct rig {
   int fd;
   uint32_t context;
   struct intel_device_info devinfo;
   unsigned verx10;

   /* Surface 0 is `data`. */
   struct rig_buffer state, batch, data;
   struct drm_i915_gem_exec_object2 objects[RIG_MAX_BUFFERS];
   unsigned num_objects, batch_length, num_kernels;
   uint64_t next_address;

   uint32_t l3, bases[22], vfe[9], descriptor[8], walker[15];

   /* These point into the arrays above, at each generation's place. */
   uint32_t *vfe_threads, *vfe_sizes;
   uint32_t *descriptor_samplers, *descriptor_bindings;
   uint32_t *descriptor_payload, *descriptor_group;
   uint32_t *walker_threads, *walker_end_x, *walker_masks;

   /* Into the state buffer. */
   uint32_t *payload, *sampler;
};

/* Runs the function in a child whose simulator has this GPU, and counts the
 * child as one check. The simulator reads its settings once in a process.
 */
void rig_run(const char *name, const char *gpu, void (*test)(void *),
             void *data);

/* The same for each GPU of a list, with an opened rig. */
void rig_run_each(const char *name, const char *gpus,
                  void (*test)(struct rig *));

/* What the child has written on stderr since the last call. */
const char *rig_messages(void);

void rig_open(struct rig *rig);

/* The part of that which needs no device, only `devinfo` and the buffers. */
void rig_default_state(struct rig *rig);

/* Zero or an errno. */
int rig_ioctl(const struct rig *rig, unsigned long request, void *argument);

/* Both are pinned, writable and part of every submission. */
struct rig_buffer rig_buffer(struct rig *rig, uint64_t size);
struct rig_buffer rig_userptr(struct rig *rig, void *pages, uint64_t size);

uint32_t *rig_surface(struct rig *rig, unsigned index);
void rig_raw_surface(struct rig *rig, unsigned index, uint64_t address,
                     uint64_t size);

/* Makes the descriptor's kernel one that sends the payload as this message, and
 * stores any reply at the start of `data`. With NULL, it only ends.
 */
void rig_kernel(struct rig *rig, const struct isa_message *message);

void rig_emit_dwords(struct rig *rig, const uint32_t *dwords, unsigned count);
#define rig_emit(rig, ...)                                                     \
   rig_emit_dwords(rig, (const uint32_t[]){__VA_ARGS__},                       \
                   sizeof((const uint32_t[]){__VA_ARGS__}) / 4)

#define RIG_HEADER(opcode, length) ((uint32_t)(opcode) << 16 | ((length)-2))

void rig_pipe_control(struct rig *rig, uint32_t flags);
void rig_load_register(struct rig *rig, uint32_t offset, uint32_t value);
void rig_store(struct rig *rig, uint64_t address, uint32_t value);
void rig_select(struct rig *rig, unsigned pipeline);
void rig_bases(struct rig *rig);
void rig_vfe(struct rig *rig);

/* The CURBE and the descriptor. */
void rig_loads(struct rig *rig);

/* All the state that a walker needs. */
void rig_setup(struct rig *rig);
void rig_walker(struct rig *rig);

/* Ends the batch, and gives the arguments that would submit it. */
struct drm_i915_gem_execbuffer2 rig_end(struct rig *rig);

/* The context's count of batches that hung. */
unsigned rig_hangs(struct rig *rig);

/* Submits the batch, and says whether it ran to its end. */
bool rig_submit(struct rig *rig);
