/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The part of /dev and /sys that describes the simulated GPUs.
 *
 * The tree lives in memory. It hides the host's own DRM devices, so that a
 * program under the simulator never reaches a real GPU.
 */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "files.h"
#include "i915/i915.h"
#include "settings.h"
#include "util/ralloc.h"
#include "util/u_dynarray.h"

#define PCI_ROOT "/sys/devices/pci0000:00/"
#define HEAPS    "/dev/dma_heap"

/* Linux hands this one out as it starts. */
#define HEAP_MAJOR 250

/* Elements are struct sim_path. */
static struct util_dynarray tree;

/* Elements are prefixes, under which only the tree exists. */
static struct util_dynarray claims;

static char *PRINTFLIKE(1, 2) text(const char *format, ...)
{
   va_list args;

   va_start(args, format);
   char *result = ralloc_vasprintf(tree.mem_ctx, format, args);
   va_end(args);
   return result;
}

static void
add(mode_t type, const char *name, const char *content)
{
   struct sim_path path = {.name = name, .type = type, .content = content};
   util_dynarray_append(&tree, struct sim_path, path);
}

static void
claim(const char *prefix)
{
   util_dynarray_append(&claims, const char *, prefix);
}

static const char *
add_minor(const char *slot, const char *name, unsigned minor)
{
   const char *folder = text(PCI_ROOT "%s/drm/%s", slot, name);
   const char *link = text("../../devices/pci0000:00/%s/drm/%s", slot, name);

   add(S_IFDIR, folder, NULL);
   add(S_IFLNK, text("%s/device", folder), text("../../../%s", slot));
   add(S_IFREG, text("%s/dev", folder), text("%u:%u\n", SIM_DRM_MAJOR, minor));
   add(S_IFREG, text("%s/uevent", folder),
       text("MAJOR=%u\nMINOR=%u\nDEVNAME=dri/%s\nDEVTYPE=drm_minor\n",
            SIM_DRM_MAJOR, minor, name));
   add(S_IFLNK, text("/sys/dev/char/%u:%u", SIM_DRM_MAJOR, minor), link);
   add(S_IFLNK, text("/sys/class/drm/%s", name), link);
   return folder;
}

static void
add_node(unsigned index, const struct sim_node *node, unsigned pci_device)
{
   const char *slot = text("0000:00:%02x.0", pci_device);
   const char *folder = text(PCI_ROOT "%s", slot);
   const char *alias = text("/sys/bus/pci/devices/%s", slot);
   const char *driver = node->intel ? "i915" : SIM_OTHER_DRIVER;
   const unsigned vendor = node->intel ? 0x8086 : 0x1234;
   const unsigned device = node->intel ? node->gpu.pci_id : 0x1111;
   const unsigned minor = SIM_FIRST_RENDER_MINOR + index;
   const char *name = text("renderD%u", minor);

   claim(folder);
   claim(alias);
   add(S_IFDIR, folder, NULL);
   add(S_IFDIR, text("%s/drm", folder), NULL);
   add(S_IFLNK, alias, text("../../../devices/pci0000:00/%s", slot));
   add(S_IFLNK, text("%s/subsystem", folder), "../../../bus/pci");
   add(S_IFLNK, text("%s/driver", folder),
       text("../../../bus/pci/drivers/%s", driver));
   add(S_IFREG, text("%s/vendor", folder), text("0x%04x\n", vendor));
   add(S_IFREG, text("%s/device", folder), text("0x%04x\n", device));
   add(S_IFREG, text("%s/subsystem_vendor", folder), text("0x%04x\n", vendor));
   add(S_IFREG, text("%s/subsystem_device", folder), text("0x%04x\n", device));
   add(S_IFREG, text("%s/revision", folder),
       text("0x%02x\n", node->gpu.revision));
   add(S_IFREG, text("%s/class", folder), "0x030000\n");
   add(S_IFREG, text("%s/uevent", folder),
       text("DRIVER=%s\nPCI_CLASS=30000\nPCI_ID=%04X:%04X\nPCI_SLOT_NAME=%s\n",
            driver, vendor, device, slot));

   add_minor(slot, name, minor);
   const char *card = add_minor(slot, text("card%u", index), index);
   if (node->intel) {
      const char *mhz = text("%u\n", node->gpu.max_mhz);
      add(S_IFREG, text("%s/gt_max_freq_mhz", card), mhz);
      add(S_IFREG, text("%s/gt_RP0_freq_mhz", card), mhz);
   }

   add(S_IFLNK, text("/dev/dri/by-path/pci-%s-render", slot),
       text("../%s", name));
   add(S_IFCHR, text("/dev/dri/%s", name), NULL);
   util_dynarray_top_ptr(&tree, struct sim_path)->node = index;
}

static void
build_tree(void)
{
   const struct sim_settings *settings = sim_settings();
   bool slot_two_taken = false;

   util_dynarray_init(&tree, ralloc_context(NULL));
   if (!settings->active)
      return;

   claim("/dev/dri");
   claim("/sys/class/drm");
   claim(text("/sys/dev/char/%u:", SIM_DRM_MAJOR));
   add(S_IFDIR, "/dev/dri", NULL);
   add(S_IFDIR, "/dev/dri/by-path", NULL);
   add(S_IFDIR, "/sys/class/drm", NULL);

   claim(HEAPS);
   add(S_IFDIR, HEAPS, NULL);
   add(S_IFCHR, HEAPS "/system", NULL);

   /* An integrated GPU is always device 2. */
   for (unsigned i = 0; i < settings->num_nodes; i++) {
      const struct sim_node *node = &settings->nodes[i];
      add_node(i, node, node->intel && !slot_two_taken ? 2 : 0x0c + i);
      slot_two_taken |= node->intel;
   }
}

static bool
is_claimed(const char *name)
{
   util_dynarray_foreach(&claims, const char *, prefix) {
      size_t length = strlen(*prefix);

      if (strncmp(name, *prefix, length) == 0 &&
          (name[length - 1] == ':' || name[length] == '/' || !name[length]))
         return true;
   }
   return false;
}

static const struct sim_path *
find_exactly(const char *name)
{
   util_dynarray_foreach(&tree, struct sim_path, path) {
      if (strcmp(path->name, name) == 0)
         return path;
   }
   return NULL;
}

static void
drop_last_component(char *name)
{
   char *slash = strrchr(name, '/');
   if (slash)
      *slash = '\0';
}

/* Extends `resolved` by each component of `rest`. No link's target goes through
 * another link, which bounds the recursion.
 */
static bool
resolve(char resolved[PATH_MAX], const char *rest, bool follow)
{
   while (*(rest += strspn(rest, "/"))) {
      const char *component = rest;
      size_t length = strcspn(rest, "/"), used = strlen(resolved);

      rest += length;
      if (length == 1 && component[0] == '.')
         continue;
      if (length == 2 && strncmp(component, "..", 2) == 0) {
         drop_last_component(resolved);
         continue;
      }
      if (used + 1 + length >= PATH_MAX)
         return false;
      snprintf(resolved + used, PATH_MAX - used, "/%.*s", (int)length,
               component);

      const struct sim_path *path = find_exactly(resolved);
      if (path && path->type == S_IFLNK && (follow || *rest)) {
         drop_last_component(resolved);
         if (!resolve(resolved, path->content, true))
            return false;
      }
   }
   return true;
}

bool
sim_path_find(const char *name, bool follow, const struct sim_path **path)
{
   static pthread_once_t once = PTHREAD_ONCE_INIT;

   /* Allocators read files as they start, so most names must not get as far
    * as building the tree.
    */
   if (!name || (strncmp(name, "/dev/dri", 8) != 0 &&
                 strncmp(name, HEAPS, strlen(HEAPS)) != 0 &&
                 strncmp(name, "/sys/dev/char/", 14) != 0 &&
                 strncmp(name, "/sys/class/drm", 14) != 0 &&
                 strncmp(name, "/sys/bus/pci/", 13) != 0 &&
                 strncmp(name, PCI_ROOT, strlen(PCI_ROOT)) != 0))
      return false;

   pthread_once(&once, build_tree);
   if (!is_claimed(name))
      return false;

   char resolved[PATH_MAX] = "";
   *path = resolve(resolved, name, follow) ? find_exactly(resolved) : NULL;
   if (!*path)
      errno = ENOENT;
   return true;
}

const struct sim_path *
sim_path_next_child(const struct sim_path *directory, unsigned *cursor)
{
   size_t length = strlen(directory->name);

   while (*cursor < util_dynarray_num_elements(&tree, struct sim_path)) {
      const struct sim_path *path =
         util_dynarray_element(&tree, struct sim_path, (*cursor)++);

      if (strncmp(path->name, directory->name, length) == 0 &&
          strrchr(path->name, '/') == path->name + length)
         return path;
   }
   return NULL;
}

static bool
is_heap(const struct sim_path *path)
{
   return strcmp(path->name, HEAPS "/system") == 0;
}

void
sim_path_stat(const struct sim_path *path, struct stat *status)
{
   *status = (struct stat){
      .st_ino = 1 + (path - (const struct sim_path *)tree.data),
      .st_mode = path->type | (path->type == S_IFREG ? 0444 : 0755),
      .st_nlink = 1,
      .st_size = path->content ? (off_t)strlen(path->content) : 0,
      .st_blksize = 4096,
   };
   if (path->type == S_IFCHR) {
      status->st_mode =
         S_IFCHR | (sim_fault_value(SIM_FAULT_EACCES) ? 0660 : 0666);
      status->st_rdev =
         is_heap(path)
            ? makedev(HEAP_MAJOR, 0)
            : makedev(SIM_DRM_MAJOR, SIM_FIRST_RENDER_MINOR + path->node);
   }
}

static int
open_text(const char *content, int flags)
{
   int fd = memfd_create("sysfs", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);

   if (fd >= 0 && pwrite(fd, content, strlen(content), 0) < 0) {
      close(fd);
      return -1;
   }
   return fd;
}

int
sim_path_open(const struct sim_path *path, int flags)
{
   static const struct sim_descriptor heap = {.kind = SIM_DESCRIPTOR_DMA_HEAP};

   if (path->type == S_IFCHR && !sim_fault_value(SIM_FAULT_EACCES)) {
      return is_heap(path) ? sim_descriptor_open(&heap, flags)
                           : sim_i915_open(path->node, flags);
   }
   if (path->type == S_IFREG && (flags & O_ACCMODE) == O_RDONLY)
      return open_text(path->content, flags);

   errno = EACCES;
   return -1;
}
