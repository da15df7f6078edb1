/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#include "rig.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define REPLY_REGISTER 21
#define END_REGISTER   127

static off_t messages_seen;

const char *
rig_messages(void)
{
   static char text[4096];
   ssize_t length = pread(STDERR_FILENO, text, sizeof(text) - 1, messages_seen);

   length = MAX2(length, 0);
   messages_seen += length;
   text[length] = '\0';
   return text;
}

void
rig_run(const char *name, const char *gpu, void (*test)(void *), void *data)
{
   int log = memfd_create("stderr", 0), status;

   fflush(NULL);
   pid_t child = fork();
   if (child == 0) {
      dup2(log, STDERR_FILENO);
      setenv("CRULLER_SIM_GPU", gpu, true);
      setenv("CRULLER_SIM_FAULT", "", true);
      test_checks = test_failures = 0;
      test(data);
      _exit(test_failures || !test_checks);
   }

   char text[4096] = "";
   waitpid(child, &status, 0);
   CHECK_MSG(pread(log, text, sizeof(text) - 1, 0) >= 0 && status == 0,
             "%s on %s (status %#x):\n%s", name, gpu, status, text);
   close(log);
}

static void
open_and_run(void *data)
{
   void (**test)(struct rig *) = data;
   struct rig rig;

   rig_open(&rig);
   (*test)(&rig);
}

void
rig_run_each(const char *name, const char *gpus, void (*test)(struct rig *))
{
   char *list = strdup(gpus);

   for (char *rest = list, *gpu; (gpu = strsep(&rest, " "));)
      rig_run(name, gpu, open_and_run, &test);
   free(list);
}

int
rig_ioctl(const struct rig *rig, unsigned long request, void *argument)
{
   return ioctl(rig->fd, request, argument) ? errno : 0;
}

static struct rig_buffer
add_object(struct rig *rig, uint32_t handle, void *map, uint64_t size)
{
   const struct rig_buffer buffer = {handle, rig->next_address, size, map};

   rig->objects[rig->num_objects++] = (struct drm_i915_gem_exec_object2){
      .handle = handle,
      .offset = buffer.address,
      .flags = EXEC_OBJECT_PINNED | EXEC_OBJECT_WRITE,
   };
   rig->next_address += size + 0x10000;
   return buffer;
}

struct rig_buffer
rig_buffer(struct rig *rig, uint64_t size)
{
   struct drm_i915_gem_create create = {.size = size};
   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GEM_CREATE, &create), 0);

   struct drm_i915_gem_mmap map = {
      .handle = create.handle,
      .size = create.size,
      .flags = I915_MMAP_WC,
   };
   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GEM_MMAP, &map), 0);
   return add_object(rig, create.handle, (void *)(uintptr_t)map.addr_ptr,
                     create.size);
}

struct rig_buffer
rig_userptr(struct rig *rig, void *pages, uint64_t size)
{
   struct drm_i915_gem_userptr create = {(uintptr_t)pages, size};

   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GEM_USERPTR, &create), 0);
   return add_object(rig, create.handle, pages, size);
}

uint32_t *
rig_surface(struct rig *rig, unsigned index)
{
   const unsigned offset = RIG_SURFACES + 64 * index;

   rig->state.map[RIG_BINDING_TABLE / 4 + index] = offset;
   return &rig->state.map[offset / 4];
}

void
rig_raw_surface(struct rig *rig, unsigned index, uint64_t address,
                uint64_t size)
{
   uint32_t *surface = rig_surface(rig, index);
   const uint32_t last = size - 1;

   memset(surface, 0, 64);
   surface[0] = 4u << 29 | 0x1ff << 18;
   surface[rig->verx10 >= 80 ? 8 : 1] = address;
   surface[2] = (last & 0x7f) | (last >> 7 & 0x3fff) << 16;
   surface[3] = last >> 21 << 21;
}

static struct isa_operand
grf(unsigned nr)
{
   return (struct isa_operand){
      .file = ISA_FILE_GRF,
      .nr = nr,
      .vstride = 8,
      .width = 8,
      .hstride = 1,
   };
}

static struct isa_inst
copy_r0(unsigned to)
{
   return (struct isa_inst){
      .opcode = ISA_OP_MOV,
      .exec_size = 8,
      .no_mask = true,
      .dst = grf(to),
      .src[0] = grf(0),
   };
}

static struct isa_inst
send(const struct isa_info *isa, struct isa_message message, unsigned payload)
{
   struct isa_inst inst = {
      .opcode = ISA_OP_SEND,
      .exec_size = message.simd == 16 ? 16 : 8,
      .src[0] = grf(payload),
   };

   if (message.rlen)
      inst.dst = grf(REPLY_REGISTER);
   CHECK(isa_message_encode(isa, &message, &inst));
   inst.send.eot = message.op == ISA_MSG_END_THREAD;
   return inst;
}

void
rig_kernel(struct rig *rig, const struct isa_message *message)
{
   const bool atom = rig->devinfo.platform == INTEL_PLATFORM_BYT ||
                     rig->devinfo.platform == INTEL_PLATFORM_CHV ||
                     intel_device_info_is_9lp(&rig->devinfo);
   const struct isa_info *isa = isa_info_get(rig->verx10, atom);
   const struct isa_message store = {
      .op = ISA_MSG_BLOCK_WRITE,
      .mlen = 5,
      .header = true,
      .count = 8,
   };
   const struct isa_message end = {
      .op = ISA_MSG_END_THREAD,
      .mlen = 1,
      .keep_urb = rig->verx10 < 110,
   };
   struct isa_inst code[12];
   uint32_t offsets[ARRAY_SIZE(code) + 1];
   unsigned count = 0;

   if (message)
      code[count++] = send(isa, *message, 1);

   /* Each store's header takes the place of the last register stored. */
   for (unsigned at = 0; message && at < message->rlen; at += 4) {
      struct isa_inst offset = copy_r0(REPLY_REGISTER - 1 + at);

      code[count++] = offset;
      offset.exec_size = 1;
      offset.dst.subnr = 8;
      offset.src[0] =
         (struct isa_operand){.file = ISA_FILE_IMM, .imm = 2ull * at};
      code[count++] = offset;
      code[count++] = send(isa, store, REPLY_REGISTER - 1 + at);
   }
   code[count++] = copy_r0(END_REGISTER);
   code[count++] = send(isa, end, END_REGISTER);

   rig->descriptor[0] = RIG_KERNELS + rig->num_kernels++ % 16 * 0x400;
   CHECK(isa_assemble(isa, code, count, false,
                      &rig->state.map[rig->descriptor[0] / 4], offsets));
}

static void
default_bases(struct rig *rig)
{
   const uint32_t base = rig->state.address | 1, whole = 0xfffff001;
   const unsigned length = rig->verx10 >= 110  ? 22
                           : rig->verx10 >= 90 ? 19
                                               : 16;
   const uint32_t narrow[] = {
      RIG_HEADER(SIM_STATE_BASE_ADDRESS, 10),
      1,
      base,
      base,
      base,
      base,
      1,
      whole,
      1,
      1,
   };
   const uint32_t wide[] = {
      RIG_HEADER(SIM_STATE_BASE_ADDRESS, length),
      1,
      0,
      0,
      base,
      0,
      base,
      0,
      base,
      0,
      base,
      0,
      whole,
      whole,
      whole,
      whole,
   };

   if (rig->verx10 >= 80)
      memcpy(rig->bases, wide, sizeof(wide));
   else
      memcpy(rig->bases, narrow, sizeof(narrow));
}

void
rig_default_state(struct rig *rig)
{
   const bool wide = rig->verx10 >= 80;

   rig->l3 = wide ? 0x60000321 : 0x010000a1;
   default_bases(rig);

   rig->vfe[0] = RIG_HEADER(SIM_MEDIA_VFE_STATE, 8 + wide);
   rig->vfe_threads = &rig->vfe[2 + wide];
   rig->vfe_sizes = &rig->vfe[4 + wide];
   *rig->vfe_threads =
      (rig->devinfo.max_cs_threads * rig->devinfo.subslice_total - 1) << 16 |
      (wide ? 2 << 8 : 1 << 2) | (rig->verx10 <= 80) << 6;
   *rig->vfe_sizes = (wide ? 2 << 16 : 0) | 128;

   rig->descriptor_samplers = &rig->descriptor[2 + wide];
   rig->descriptor_bindings = &rig->descriptor[3 + wide];
   rig->descriptor_payload = &rig->descriptor[4 + wide];
   rig->descriptor_group = &rig->descriptor[5 + wide];
   *rig->descriptor_samplers = RIG_SAMPLER;
   *rig->descriptor_payload = RIG_PAYLOAD_REGISTERS << 16;
   *rig->descriptor_group = 1;

   rig->walker[0] = RIG_HEADER(SIM_GPGPU_WALKER, wide ? 15 : 11);
   rig->walker_threads = &rig->walker[wide ? 4 : 2];
   rig->walker_end_x = &rig->walker[wide ? 7 : 4];
   rig->walker_masks = &rig->walker[wide ? 13 : 9];
   *rig->walker_threads = 1 << 30;
   *rig->walker_end_x = rig->walker[wide ? 10 : 6] = 1;
   rig->walker[wide ? 12 : 8] = 1;
   rig->walker_masks[0] = rig->walker_masks[1] = UINT32_MAX;

   rig->payload = &rig->state.map[RIG_CURBE / 4];
   rig->sampler = &rig->state.map[RIG_SAMPLER / 4];
   rig->sampler[2] = RIG_BORDER;

   rig_raw_surface(rig, 0, rig->data.address, rig->data.size);
   rig_kernel(rig, NULL);
}

void
rig_open(struct rig *rig)
{
   struct drm_i915_gem_context_create context = {0};

   *rig = (struct rig){
      .fd = open("/dev/dri/renderD128", O_RDWR),
      .next_address = 0x100000,
   };
   if (!CHECK(intel_get_device_info_from_fd(rig->fd, &rig->devinfo, 7, 11)))
      _exit(1);
   rig->verx10 = rig->devinfo.verx10;

   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GEM_CONTEXT_CREATE, &context), 0);
   rig->context = context.ctx_id;
   rig->batch = rig_buffer(rig, 0x4000);
   rig->objects[0].flags &= ~EXEC_OBJECT_WRITE;
   rig->state = rig_buffer(rig, 0x10000);
   rig->data = rig_buffer(rig, 0x1000);

   rig_default_state(rig);
}

void
rig_emit_dwords(struct rig *rig, const uint32_t *dwords, unsigned count)
{
   memcpy(&rig->batch.map[rig->batch_length], dwords, 4ull * count);
   rig->batch_length += count;
}

/* A post-sync write goes to the end of `data`. */
void
rig_pipe_control(struct rig *rig, uint32_t flags)
{
   const unsigned length = rig->verx10 >= 80 ? 6 : 5;
   uint32_t dw[6] = {
      RIG_HEADER(SIM_PIPE_CONTROL, length),
      flags,
      rig->data.address + rig->data.size - 8,
   };

   dw[length - 2] = 1;
   rig_emit_dwords(rig, dw, length);
}

void
rig_load_register(struct rig *rig, uint32_t offset, uint32_t value)
{
   rig_emit(rig, RIG_HEADER(SIM_MI_LOAD_REGISTER_IMM, 3), offset, value);
}

void
rig_store(struct rig *rig, uint64_t address, uint32_t value)
{
   const bool wide = rig->verx10 >= 80;

   rig_emit(rig, RIG_HEADER(SIM_MI_STORE_DATA_IMM, 4), wide ? address : 0,
            wide ? address >> 32 : address, value);
}

void
rig_select(struct rig *rig, unsigned pipeline)
{
   rig_emit(rig, SIM_PIPELINE_SELECT << 16 | (rig->verx10 >= 90 ? 3 << 8 : 0) |
                    pipeline);
}

void
rig_bases(struct rig *rig)
{
   rig_emit_dwords(rig, rig->bases, sim_command_length(rig->bases[0]));
}

void
rig_vfe(struct rig *rig)
{
   rig_emit_dwords(rig, rig->vfe, sim_command_length(rig->vfe[0]));
}

void
rig_loads(struct rig *rig)
{
   /* Each has a place of its own, since the batch runs after all are written.
    */
   const unsigned offset = RIG_DESCRIPTORS + rig->num_kernels % 16 * 64;

   memcpy(&rig->state.map[offset / 4], rig->descriptor,
          sizeof(rig->descriptor));
   rig_emit(rig, RIG_HEADER(SIM_MEDIA_CURBE_LOAD, 4), 0, 128 * 32, RIG_CURBE);
   rig_emit(rig, RIG_HEADER(SIM_MEDIA_INTERFACE_DESCRIPTOR_LOAD, 4), 0, 32,
            offset);
}

void
rig_setup(struct rig *rig)
{
   rig_emit(rig, RIG_HEADER(SIM_3DSTATE_CC_STATE_POINTERS, 2), 0);
   rig_select(rig, 2);
   rig_load_register(rig, rig->verx10 >= 80 ? SIM_L3CNTLREG : SIM_L3CNTLREG2,
                     rig->l3);
   rig_bases(rig);
   rig_pipe_control(rig, RIG_FLUSH | RIG_INVALIDATE);
   rig_vfe(rig);
   rig_loads(rig);
}

void
rig_walker(struct rig *rig)
{
   rig_emit_dwords(rig, rig->walker, sim_command_length(rig->walker[0]));
   rig_emit(rig, RIG_HEADER(SIM_MEDIA_STATE_FLUSH, 2), 0);
}

struct drm_i915_gem_execbuffer2
rig_end(struct rig *rig)
{
   rig_emit(rig, SIM_MI_BATCH_BUFFER_END << 16, 0);

   const struct drm_i915_gem_execbuffer2 args = {
      .buffers_ptr = (uintptr_t)rig->objects,
      .buffer_count = rig->num_objects,
      .batch_len = rig->batch_length / 2 * 8,
      .flags = I915_EXEC_RENDER | I915_EXEC_BATCH_FIRST,
      .rsvd1 = rig->context,
   };
   rig->batch_length = 0;
   return args;
}

unsigned
rig_hangs(struct rig *rig)
{
   struct drm_i915_reset_stats stats = {.ctx_id = rig->context};

   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GET_RESET_STATS, &stats), 0);
   return stats.batch_active;
}

bool
rig_submit(struct rig *rig)
{
   struct drm_i915_gem_execbuffer2 args = rig_end(rig);
   const unsigned before = rig_hangs(rig);

   return CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GEM_EXECBUFFER2, &args), 0) &&
          rig_hangs(rig) == before;
}
