/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The render node as libdrm and a driver see it. Error codes are those of
 * Linux 6.1.
 */

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

#include "drm-uapi/sync_file.h"
#include "rig.h"
#include "isl/isl.h"

#define IOCTL(name, type, ...)                                                 \
   rig_ioctl(rig, DRM_IOCTL_##name, &(struct type){__VA_ARGS__})

static int
execute(struct rig *rig, struct drm_i915_gem_execbuffer2 args)
{
   return rig_ioctl(rig, DRM_IOCTL_I915_GEM_EXECBUFFER2, &args);
}

static void
test_identity(struct rig *rig)
{
   const struct intel_device_info *devinfo = &rig->devinfo;
   struct intel_device_info table;
   int llc = -1;

   CHECK(intel_get_device_info_from_pci_id(devinfo->pci_device_id, &table));
   CHECK_EQ(intel_device_info_eu_total(devinfo),
            intel_device_info_eu_total(&table));
   CHECK_EQ(IOCTL(I915_GETPARAM, drm_i915_getparam, I915_PARAM_HAS_LLC, &llc),
            0);
   CHECK_EQ(llc, table.has_llc);
   CHECK_EQ(devinfo->pci_dev, 2);
   CHECK_EQ(devinfo->has_bit6_swizzle, rig->verx10 < 80 && table.has_llc);
   CHECK_EQ(devinfo->gtt_size,
            1ull << (rig->verx10 < 80                          ? 31
                     : devinfo->platform == INTEL_PLATFORM_CHV ? 32
                     : devinfo->platform == INTEL_PLATFORM_EHL ? 36
                                                               : 48));
   CHECK_STR(drmGetDeviceNameFromFd2(dup(rig->fd)), "/dev/dri/renderD128");
   CHECK_STR(rig_messages(), "");
}

static void
test_fuses(struct rig *rig)
{
   CHECK_EQ(rig->devinfo.pci_device_id, 0x1926);
   CHECK_EQ(rig->devinfo.num_slices, 2);
   CHECK_EQ(rig->devinfo.subslice_total, 5);
   CHECK_EQ(intel_device_info_eu_total(&rig->devinfo), 39);
}

static void
test_nodes(void *data)
{
   drmDevicePtr devices[4];
   unsigned found = 0;

   if (!CHECK_EQ(drmGetDevices2(0, devices, 4), 3))
      return;

   for (unsigned i = 0; i < 3; i++) {
      const bool intel = devices[i]->deviceinfo.pci->vendor_id == 0x8086;
      int fd = open(devices[i]->nodes[DRM_NODE_RENDER], O_RDWR);

      CHECK_EQ(strcmp(drmGetVersion(fd)->name, "i915") == 0, intel);
      found += intel ? devices[i]->deviceinfo.pci->device_id : 0;
   }
   CHECK_EQ(found, 0x0412 + 0x1912);
   CHECK(open("/dev/dri/renderD131", O_RDWR) < 0 && errno == ENOENT);

   glob_t matches;
   if (CHECK_EQ(glob("/sys/bus/pci/devices/0000:00:02.0/drm/card*/gt_RP0*", 0,
                     NULL, &matches),
                0))
      CHECK_CONTAINS(matches.gl_pathv[0], "/card1/gt_RP0_freq_mhz");

   setenv("CRULLER_SIM_FAULT", "eacces", true);
   CHECK(open("/dev/dri/renderD129", O_RDWR) < 0 && errno == EACCES);
   CHECK(access("/dev/dri/renderD129", R_OK | W_OK) < 0 && errno == EACCES);
   CHECK_EQ(access("/dev/dri/renderD129", F_OK), 0);
}

static void
test_bad_name(void *data)
{
   CHECK(open("/dev/dri/renderD128", O_RDWR) < 0 && errno == ENOENT);
   CHECK_CONTAINS(rig_messages(), "describes no GPU");
}

static void
test_descriptors(struct rig *rig)
{
   const int copy = fcntl(rig->fd, F_DUPFD_CLOEXEC, 3);
   int highest = 0;

   close(rig->fd);
   for (unsigned i = 0; i < 100; i++) {
      highest = open("/dev/dri/renderD128", O_RDWR);
      close(highest);
   }
   CHECK(highest < copy + 8);

   rig->fd = copy;
   CHECK(rig_submit(rig));
}

static void
test_arguments(struct rig *rig)
{
   const struct drm_i915_gem_execbuffer2 good = rig_end(rig);
   struct drm_i915_gem_exec_object2 *data = &rig->objects[2];
   const struct drm_i915_gem_exec_object2 original = *data;

#define REFUSED(error, change)                                                 \
   do {                                                                        \
      struct drm_i915_gem_execbuffer2 args = good;                             \
      change;                                                                  \
      CHECK_EQ(execute(rig, args), error);                                     \
      *data = original;                                                        \
   } while (0)

   REFUSED(EINVAL, args.batch_len = 4);
   REFUSED(EINVAL, args.batch_len = rig->batch.size + 8);
   REFUSED(EINVAL, args.buffer_count = 0);
   REFUSED(EINVAL, args.num_cliprects = 1);
   REFUSED(EINVAL, args.flags |= 1ull << 40);
   REFUSED(EINVAL, args.flags &= ~I915_EXEC_BATCH_FIRST);
   REFUSED(ENOENT, args.rsvd1 = 99);
   REFUSED(EFAULT, args.buffers_ptr = 8);
   REFUSED(ENOENT, data->handle = 99);
   REFUSED(EINVAL, data->handle = rig->state.handle);
   REFUSED(EINVAL, data->alignment = 3);
   REFUSED(EINVAL, data->offset += 64);
   REFUSED(EINVAL, data->offset = 1ull << 32);
   REFUSED(ENOSPC, data->offset = rig->state.address);

   data->flags |= EXEC_OBJECT_SUPPORTS_48B_ADDRESS;
   data->offset = 1ull << 47;
   CHECK_EQ(execute(rig, good), EINVAL);
   data->offset = ~0ull << 47;
   CHECK_EQ(execute(rig, good), rig->devinfo.gtt_size >> 48 ? 0 : EINVAL);

   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GEM_CREATE, NULL), EFAULT);
   CHECK_EQ(IOCTL(I915_GEM_CREATE, drm_i915_gem_create, 0), EINVAL);
   CHECK_EQ(IOCTL(GEM_CLOSE, drm_gem_close, 99), EINVAL);
   CHECK_EQ(IOCTL(I915_REG_READ, drm_i915_reg_read, SIM_GPR), EINVAL);
}

static void
test_relocations(struct rig *rig)
{
   struct drm_i915_gem_relocation_entry relocation = {
      .target_handle = rig->data.handle,
      .delta = 8,
      .offset = rig->verx10 >= 80 ? 4 : 8,
      .presumed_offset = -1,
      .write_domain = I915_GEM_DOMAIN_RENDER,
   };

   rig->objects[0].relocs_ptr = (uintptr_t)&relocation;
   rig->objects[0].relocation_count = 1;
   rig->objects[0].flags = rig->objects[2].flags = 0;
   rig_store(rig, 0x7000000, 5);
   struct drm_i915_gem_execbuffer2 args = rig_end(rig);

   CHECK_EQ(execute(rig, args), 0);
   CHECK_EQ(rig->data.map[2], 5);
   CHECK_EQ(rig->objects[2].offset, 0);
   CHECK_EQ(relocation.presumed_offset, 0);

   /* Nothing has moved, so this entry is never looked at. */
   relocation.delta = 16;
   relocation.presumed_offset = -1;
   args.flags |= I915_EXEC_NO_RELOC;
   CHECK_EQ(execute(rig, args), 0);
   CHECK_EQ(rig->data.map[4], 0);

   rig->objects[2].offset = 4096;
   CHECK_EQ(execute(rig, args), 0);
   CHECK_EQ(rig->data.map[4], 5);
}

static void
test_undeclared_write(struct rig *rig)
{
   rig->objects[2].flags &= ~EXEC_OBJECT_WRITE;
   rig_store(rig, rig->data.address, 1);
   CHECK(!rig_submit(rig));
   CHECK_CONTAINS(rig_messages(), "EXEC_OBJECT_WRITE");
}

static void
test_userptr(struct rig *rig)
{
   uint32_t *pages =
      mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
   const uintptr_t address = (uintptr_t)pages;
   const bool has_read_only = rig->verx10 >= 80 && rig->verx10 < 110;

   CHECK_EQ(IOCTL(I915_GEM_USERPTR, drm_i915_gem_userptr, address + 64, 4096),
            EINVAL);
   CHECK_EQ(IOCTL(I915_GEM_USERPTR, drm_i915_gem_userptr, address, 64), EINVAL);
   CHECK_EQ(IOCTL(I915_GEM_USERPTR, drm_i915_gem_userptr, address, 4096,
                  I915_USERPTR_READ_ONLY),
            has_read_only ? 0 : ENODEV);

   rig_store(rig, rig_userptr(rig, pages, 8192).address + 4096, 9);
   const struct drm_i915_gem_execbuffer2 args = rig_end(rig);

   CHECK_EQ(execute(rig, args), EFAULT);
   mprotect(pages, 8192, PROT_READ | PROT_WRITE);
   CHECK_EQ(execute(rig, args), 0);
   CHECK_EQ(pages[1024], 9);
   munmap(pages + 1024, 4096);
   CHECK_EQ(execute(rig, args), EFAULT);
}

static void
check_detiling(struct rig *rig, uint32_t mode, enum isl_tiling tiling)
{
   enum {
      PITCH = 1024,
      ROWS = 64,
      SIZE = PITCH * ROWS
   };
   const struct rig_buffer buffer = rig_buffer(rig, SIZE);
   struct drm_i915_gem_mmap_gtt gtt = {.handle = buffer.handle};
   static uint32_t linear[SIZE / 4];

   CHECK_EQ(IOCTL(I915_GEM_SET_TILING, drm_i915_gem_set_tiling, buffer.handle,
                  mode, PITCH + 64),
            EINVAL);
   CHECK_EQ(IOCTL(I915_GEM_SET_TILING, drm_i915_gem_set_tiling, buffer.handle,
                  mode, PITCH),
            0);
   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GEM_MMAP_GTT, &gtt), 0);

   uint32_t *view = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
                         rig->fd, (off_t)gtt.offset);
   for (unsigned i = 0; i < SIZE / 4; i++)
      view[i] = i;
   rig_store(rig, buffer.address + 0x5124, 0xffffffff);
   CHECK(rig_submit(rig));

   isl_memcpy_tiled_to_linear(
      0, PITCH, 0, ROWS, (char *)linear, (const char *)buffer.map, PITCH, PITCH,
      rig->devinfo.has_bit6_swizzle, tiling, ISL_MEMCPY);
   CHECK(memcmp(linear, view, SIZE) == 0);

   unsigned changed = 0;
   for (unsigned i = 0; i < SIZE / 4; i++)
      changed += view[i] != i;
   CHECK_EQ(changed, 1);
}

static void
test_gtt_maps(struct rig *rig)
{
   check_detiling(rig, I915_TILING_X, ISL_TILING_X);
   check_detiling(rig, I915_TILING_Y, ISL_TILING_Y0);
}

/* Whether a batch that ends with these dwords can set the L3 up. */
static bool
is_privileged(struct rig *rig, const uint32_t *dwords, unsigned count,
              bool with_length)
{
   static uint32_t value;

   rig_load_register(rig, SIM_L3CNTLREG3, value += 2);
   rig_emit(rig, RIG_HEADER(SIM_MI_STORE_REGISTER_MEM, 3), SIM_L3CNTLREG3,
            rig->data.address);
   rig_emit_dwords(rig, dwords, count);

   struct drm_i915_gem_execbuffer2 args = rig_end(rig);
   args.batch_len *= with_length;
   CHECK_EQ(execute(rig, args), 0);
   CHECK_EQ(rig_hangs(rig), 0);
   return rig->data.map[0] == value;
}

static void
test_command_parser(struct rig *rig)
{
   const uint32_t load = RIG_HEADER(SIM_MI_LOAD_REGISTER_IMM, 3);
   const uint32_t chain[] = {
      RIG_HEADER(SIM_MI_BATCH_BUFFER_START, 2) | 1 << 8,
      rig->batch.address + 32,
   };

   CHECK(is_privileged(rig, chain, 0, true));
   CHECK(!is_privileged(rig, chain, 0, false));
   CHECK(!is_privileged(rig, chain, 2, true));
   CHECK(!is_privileged(rig, (uint32_t[]){load, SIM_L3CNTLREG, 0}, 3, true));
   CHECK(!is_privileged(rig, (uint32_t[]){load, SIM_SCRATCH1, 1}, 3, true));
   CHECK_EQ(is_privileged(rig, (uint32_t[]){load, SIM_SCRATCH1, 0}, 3, true),
            rig->verx10 == 75);

   rig_emit(rig, 0, 0);
   struct drm_i915_gem_execbuffer2 unended = rig_end(rig);
   unended.batch_len = 8;
   CHECK_EQ(execute(rig, unended), EINVAL);
}

static void
test_arithmetic(struct rig *rig)
{
   rig_load_register(rig, SIM_GPR, 0xffffffff);
   rig_load_register(rig, SIM_GPR + 8, 3);

   /* R2 = R0 + R1 */
   rig_emit(rig, RIG_HEADER(SIM_MI_MATH, 5), 0x08008000, 0x08008401, 0x10000000,
            0x18000831);
   for (unsigned i = 0; i < 2; i++) {
      rig_emit(rig, RIG_HEADER(SIM_MI_STORE_REGISTER_MEM, 4),
               SIM_GPR + 16 + 4 * i, rig->data.address + 4ull * i, 0);
   }
   CHECK(rig_submit(rig));
   CHECK_EQ(rig->data.map[0], 2);
   CHECK_EQ(rig->data.map[1], 1);
}

static void
test_timestamps(struct rig *rig)
{
   struct drm_i915_reg_read before = {SIM_TIMESTAMP | 1}, after = before;
   const uint64_t mask = BITFIELD64_MASK(36);
   uint64_t written;

   rig_pipe_control(rig, RIG_FLUSH | SIM_PC_WRITE_TIMESTAMP);
   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_REG_READ, &before), 0);
   CHECK(rig_submit(rig));
   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_REG_READ, &after), 0);

   memcpy(&written, &rig->data.map[rig->data.size / 4 - 2], sizeof(written));
   CHECK(written <= mask);

   struct drm_i915_reg_read at_once = {SIM_TIMESTAMP};
   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_REG_READ, &at_once), 0);
   CHECK(rig->verx10 == 70 ? (uint32_t)at_once.val == 0 : at_once.val <= mask);
   CHECK(((written - before.val) & mask) <= ((after.val - before.val) & mask));
}

/* The second walker copies the block that the first one writes. */
static uint32_t
copy_after_write(struct rig *rig, bool stall)
{
   const struct rig_buffer middle = rig_buffer(rig, 4096);
   struct isa_message message = {
      .op = ISA_MSG_BLOCK_WRITE,
      .bti = 1,
      .count = 2,
      .header = true,
      .mlen = 2,
   };

   rig->payload[8] = 42;
   rig_raw_surface(rig, 1, middle.address, middle.size);
   rig_kernel(rig, &message);
   rig_setup(rig);
   rig_walker(rig);
   if (stall)
      rig_pipe_control(rig, RIG_FLUSH);

   message.op = ISA_MSG_BLOCK_READ;
   message.mlen = message.rlen = 1;
   rig_kernel(rig, &message);
   rig_loads(rig);
   rig_walker(rig);
   CHECK(rig_submit(rig));
   return rig->data.map[0];
}

static void
test_overlap(struct rig *rig)
{
   CHECK_EQ(copy_after_write(rig, true), 42);
   CHECK_EQ(copy_after_write(rig, false), 0);
}

static int
fence_status(struct rig *rig)
{
   struct drm_i915_gem_execbuffer2 args = rig_end(rig);
   struct sync_file_info info = {0};

   args.flags |= I915_EXEC_FENCE_OUT;
   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GEM_EXECBUFFER2_WR, &args), 0);

   struct pollfd fence = {.fd = (int)(args.rsvd2 >> 32), .events = POLLIN};
   CHECK_EQ(poll(&fence, 1, 0), 1);
   CHECK_EQ(ioctl(fence.fd, SYNC_IOC_FILE_INFO, &info), 0);
   close(fence.fd);
   return info.status;
}

static void
test_resets(struct rig *rig)
{
   struct drm_i915_reset_stats stats = {.ctx_id = rig->context};

   setenv("CRULLER_SIM_FAULT", "reset@2", true);
   rig_setup(rig);
   CHECK_EQ(fence_status(rig), 1);
   rig_store(rig, rig->data.address, 1);
   CHECK_EQ(fence_status(rig), -EIO);
   CHECK_EQ(rig->data.map[0], 0);
   CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GET_RESET_STATS, &stats), 0);
   CHECK(stats.batch_pending == 1 && stats.batch_active == 0);

   /* The context goes on, with its state lost. */
   rig_walker(rig);
   CHECK(!rig_submit(rig));
   CHECK_CONTAINS(rig_messages(), "[missing-state]");

   setenv("CRULLER_SIM_FAULT", "hang", true);
   CHECK_EQ(IOCTL(I915_GEM_CONTEXT_SETPARAM, drm_i915_gem_context_param,
                  rig->context, 0, I915_CONTEXT_PARAM_RECOVERABLE, false),
            0);
   CHECK(!rig_submit(rig));
   CHECK_EQ(IOCTL(I915_GEM_WAIT, drm_i915_gem_wait, rig->batch.handle), 0);
   CHECK_EQ(execute(rig, rig_end(rig)), EIO);

   rig->context = 0;
   CHECK(rig_submit(rig));
}

static void
test_failing_ioctls(struct rig *rig)
{
   static const int expected[] = {EINTR, 0, EAGAIN, 0};

   setenv("CRULLER_SIM_FAULT", "eintr,eagain", true);
   for (unsigned i = 0; i < ARRAY_SIZE(expected); i++)
      CHECK_EQ(IOCTL(I915_GEM_CREATE, drm_i915_gem_create, 1), expected[i]);

   setenv("CRULLER_SIM_FAULT", "enomem-create@2,enomem-exec@3", true);
   for (unsigned i = 1; i <= 4; i++) {
      CHECK_EQ(IOCTL(I915_GEM_CREATE, drm_i915_gem_create, 1),
               i == 2 ? ENOMEM : 0);
      CHECK_EQ(execute(rig, rig_end(rig)), i == 3 ? ENOMEM : 0);
   }
}

static void
test_late_syncobj(struct rig *rig)
{
   struct drm_i915_gem_exec_fence fence = {.flags = I915_EXEC_FENCE_WAIT};

   setenv("CRULLER_SIM_FAULT", "late", true);
   CHECK_EQ(drmSyncobjCreate(rig->fd, 0, &fence.handle), 0);
   CHECK_EQ(drmSyncobjWait(rig->fd, &fence.handle, 1, 0, 0, NULL), -EINVAL);
   CHECK_EQ(drmSyncobjWait(rig->fd, &fence.handle, 1, 1,
                           DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT, NULL),
            -ETIME);

   rig_store(rig, rig->data.address, 1);
   struct drm_i915_gem_execbuffer2 args = rig_end(rig);
   args.flags |= I915_EXEC_FENCE_ARRAY;
   args.cliprects_ptr = (uintptr_t)&fence;
   args.num_cliprects = 1;
   CHECK_EQ(execute(rig, args), EINVAL);
   fence.flags = I915_EXEC_FENCE_SIGNAL;
   CHECK_EQ(execute(rig, args), 0);

   CHECK_EQ(IOCTL(I915_GEM_WAIT, drm_i915_gem_wait, rig->data.handle), ETIME);
   CHECK_EQ(rig->data.map[0], 0);
   CHECK_EQ(drmSyncobjWait(rig->fd, &fence.handle, 1, INT64_MAX, 0, NULL), 0);
   CHECK_EQ(rig->data.map[0], 1);
}

static void
test_dump(void *data)
{
   char path[32], line[8192] = "";
   const int file = memfd_create("dump", 0);
   struct rig rig;

   snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
   setenv("CRULLER_SIM_DUMP", path, true);
   rig_open(&rig);
   *rig.walker_end_x = 7;
   copy_after_write(&rig, true);

   CHECK(read(file, line, sizeof(line) - 1) > 0);
   CHECK_CONTAINS(line, "{\"name\": \"PIPELINE_SELECT\"");
   CHECK_CONTAINS(line, "\"end_x\": 7");
   CHECK_CONTAINS(line, "\"surfaces\": {\"1\": {");
}

/* Random damage to a good batch and its state ends in a result or a hang. */
static void
test_damage(struct rig *rig)
{
   uint64_t seed = rig->verx10;

   for (unsigned round = 0; round < 300; round++) {
      struct drm_i915_gem_context_create context = {0};

      CHECK_EQ(rig_ioctl(rig, DRM_IOCTL_I915_GEM_CONTEXT_CREATE, &context), 0);
      rig->context = context.ctx_id;
      rig_setup(rig);
      rig_walker(rig);

      uint32_t *target =
         round % 4 ? &rig->batch.map[test_random(&seed) % rig->batch_length]
                   : &rig->state.map[RIG_DESCRIPTORS / 4 + 16 + round / 4 % 8];
      const bool counts_groups =
         target >= &rig->batch.map[rig->batch_length - 12];
      *target ^= 1u << test_random(&seed) % (counts_groups ? 8 : 32);

      const int error = execute(rig, rig_end(rig));
      CHECK(error == 0 || error == EINVAL);
      CHECK_EQ(IOCTL(I915_GEM_CONTEXT_DESTROY, drm_i915_gem_context_destroy,
                     rig->context),
               0);
   }
}

int
main(void)
{
   unsetenv("CRULLER_SIM_RULES");
   rig_run_each("command parser", "ivb byt hsw", test_command_parser);
   rig_run_each("damage", RIG_EACH_GEN, test_damage);

   setenv("CRULLER_SIM_RULES", "strict", true);
   rig_run_each("identity", RIG_ALL_GPUS, test_identity);
   rig_run_each("fuses", "skl@1926:ff,fe,ff/ff,0,ff", test_fuses);
   rig_run("nodes", "other+hsw+skl", test_nodes, NULL);
   rig_run("unknown name", "tgl", test_bad_name, NULL);
   rig_run("too many EUs", "skl:1ff", test_bad_name, NULL);
   rig_run_each("descriptors", "skl", test_descriptors);
   rig_run_each("arguments", "ivb chv skl ehl", test_arguments);
   rig_run_each("relocations", "ivb chv skl", test_relocations);
   rig_run_each("undeclared write", "skl", test_undeclared_write);
   rig_run_each("userptr", RIG_EACH_GEN, test_userptr);
   rig_run_each("GTT maps", "byt hsw", test_gtt_maps);
   rig_run_each("arithmetic", "skl", test_arithmetic);
   rig_run_each("timestamps", "ivb bxt", test_timestamps);
   rig_run_each("overlap", "hsw skl", test_overlap);
   rig_run_each("resets", "ivb skl", test_resets);
   rig_run_each("failing ioctls", "skl", test_failing_ioctls);
   rig_run_each("late", "skl", test_late_syncobj);
   rig_run("dump", "skl", test_dump, NULL);
   return test_result();
}
