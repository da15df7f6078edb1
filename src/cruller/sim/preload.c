/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The C library's functions that the simulator stands in front of. Each passes
 * on whatever does not concern a simulated file.
 *
 * On the 64-bit hosts that we run on, a function's "64" variant is the same
 * function.
 */

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "files.h"
#include "i915/i915.h"
#include "settings.h"
#include "util/macros.h"

/* An assembler name keeps clear of the headers' inline and renamed forms. */
#define INTERPOSE(type, name, ...)                                             \
   PUBLIC type hook_##name(__VA_ARGS__) __asm__(#name);                        \
   static void *_Atomic next_##name __attribute__((unused));                   \
   type hook_##name(__VA_ARGS__)

#define ALIAS(name, other)                                                     \
   PUBLIC __typeof__(hook_##name) hook_##other __asm__(#other)                 \
      __attribute__((alias(#name)))

#define NEXT(name) ((__typeof__(&hook_##name))find_next(&next_##name, #name))

static void *
find_next(void *_Atomic *cache, const char *name)
{
   if (!*cache)
      *cache = dlsym(RTLD_NEXT, name);
   return *cache;
}

static int
fail(int error)
{
   errno = error;
   return -1;
}

static bool
takes_mode(int flags)
{
   return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

INTERPOSE(int, openat, int directory, const char *name, int flags, ...)
{
   const struct sim_path *path;
   va_list args;

   if (sim_path_find(name, true, &path))
      return path ? sim_path_open(path, flags) : -1;

   va_start(args, flags);
   mode_t mode = takes_mode(flags) ? va_arg(args, mode_t) : 0;
   va_end(args);
   return NEXT(openat)(directory, name, flags, mode);
}
ALIAS(openat, openat64);
ALIAS(openat, __openat_2);
ALIAS(openat, __openat64_2);

INTERPOSE(int, open, const char *name, int flags, ...)
{
   const struct sim_path *path;
   va_list args;

   if (sim_path_find(name, true, &path))
      return path ? sim_path_open(path, flags) : -1;

   va_start(args, flags);
   mode_t mode = takes_mode(flags) ? va_arg(args, mode_t) : 0;
   va_end(args);
   return NEXT(open)(name, flags, mode);
}
ALIAS(open, open64);
ALIAS(open, __open_2);
ALIAS(open, __open64_2);

INTERPOSE(FILE *, fopen, const char *name, const char *mode)
{
   const struct sim_path *path;

   if (!sim_path_find(name, true, &path))
      return NEXT(fopen)(name, mode);

   int flags = mode[0] == 'r' && !strchr(mode, '+') ? O_RDONLY : O_RDWR;
   int fd = path ? sim_path_open(path, flags | O_CLOEXEC) : -1;
   return fd < 0 ? NULL : fdopen(fd, mode);
}
ALIAS(fopen, fopen64);

static int
access_path(const struct sim_path *path, int mode)
{
   if (!path)
      return -1;

   int denied = W_OK;
   if (path->type == S_IFCHR)
      denied = sim_fault_value(SIM_FAULT_EACCES) ? R_OK | W_OK | X_OK : X_OK;
   return mode & denied ? fail(EACCES) : 0;
}

INTERPOSE(int, access, const char *name, int mode)
{
   const struct sim_path *path;

   return sim_path_find(name, true, &path) ? access_path(path, mode)
                                           : NEXT(access)(name, mode);
}

INTERPOSE(int, faccessat, int directory, const char *name, int mode, int flags)
{
   const struct sim_path *path;

   return sim_path_find(name, true, &path)
             ? access_path(path, mode)
             : NEXT(faccessat)(directory, name, mode, flags);
}

/* Makes the pipe behind a render node's descriptor look like the node. */
static int
disguise(int result, struct stat *status)
{
   const struct sim_descriptor *descriptor =
      result == 0 && S_ISFIFO(status->st_mode)
         ? sim_descriptor_from_stat(status)
         : NULL;

   if (descriptor && descriptor->kind == SIM_DESCRIPTOR_RENDER_NODE) {
      status->st_mode = S_IFCHR | 0666;
      status->st_rdev =
         makedev(SIM_DRM_MAJOR, SIM_FIRST_RENDER_MINOR + descriptor->node);
   }
   return result;
}

INTERPOSE(int, fstat, int fd, struct stat *status)
{
   return disguise(NEXT(fstat)(fd, status), status);
}
ALIAS(fstat, fstat64);

INTERPOSE(int, fstatat, int directory, const char *name, struct stat *status,
          int flags)
{
   const struct sim_path *path;

   if (!sim_path_find(name, !(flags & AT_SYMLINK_NOFOLLOW), &path))
      return disguise(NEXT(fstatat)(directory, name, status, flags), status);
   if (!path)
      return -1;
   sim_path_stat(path, status);
   return 0;
}
ALIAS(fstatat, fstatat64);

INTERPOSE(int, stat, const char *name, struct stat *status)
{
   return hook_fstatat(AT_FDCWD, name, status, 0);
}
ALIAS(stat, stat64);

INTERPOSE(int, lstat, const char *name, struct stat *status)
{
   return hook_fstatat(AT_FDCWD, name, status, AT_SYMLINK_NOFOLLOW);
}
ALIAS(lstat, lstat64);

INTERPOSE(ssize_t, readlink, const char *name, char *buffer, size_t size)
{
   const struct sim_path *path;

   if (!sim_path_find(name, false, &path))
      return NEXT(readlink)(name, buffer, size);
   if (!path)
      return -1;
   if (path->type != S_IFLNK)
      return fail(EINVAL);

   size = MIN2(size, strlen(path->content));
   memcpy(buffer, path->content, size);
   return (ssize_t)size;
}

INTERPOSE(ssize_t, __readlink_chk, const char *name, char *buffer, size_t size,
          size_t room)
{
   return size <= room ? hook_readlink(name, buffer, size)
                       : NEXT(__readlink_chk)(name, buffer, size, room);
}

INTERPOSE(char *, realpath, const char *name, char *buffer)
{
   const struct sim_path *path;

   if (!sim_path_find(name, true, &path))
      return NEXT(realpath)(name, buffer);
   if (!path)
      return NULL;
   return buffer ? memcpy(buffer, path->name, strlen(path->name) + 1)
                 : strdup(path->name);
}

INTERPOSE(char *, __realpath_chk, const char *name, char *buffer, size_t room)
{
   return room >= PATH_MAX ? hook_realpath(name, buffer)
                           : NEXT(__realpath_chk)(name, buffer, room);
}

/* A simulated directory is read through a real stream on "/", so that the
 * functions that we leave alone are given a valid one.
 */
struct listing {
   DIR *_Atomic stream;
   const struct sim_path *directory;
   unsigned cursor;
   struct dirent entry;
};

static struct listing listings[32];

static struct listing *
find_listing(DIR *stream)
{
   for (unsigned i = 0; stream && i < ARRAY_SIZE(listings); i++) {
      if (listings[i].stream == stream)
         return &listings[i];
   }
   return NULL;
}

INTERPOSE(DIR *, opendir, const char *name)
{
   const struct sim_path *path;

   if (!sim_path_find(name, true, &path))
      return NEXT(opendir)(name);
   if (!path || path->type != S_IFDIR) {
      errno = path ? ENOTDIR : ENOENT;
      return NULL;
   }

   DIR *stream = NEXT(opendir)("/");
   if (!stream)
      return NULL;

   for (unsigned i = 0; i < ARRAY_SIZE(listings); i++) {
      DIR *none = NULL;

      if (atomic_compare_exchange_strong(&listings[i].stream, &none, stream)) {
         listings[i].directory = path;
         listings[i].cursor = 0;
         return stream;
      }
   }
   closedir(stream);
   errno = EMFILE;
   return NULL;
}

INTERPOSE(struct dirent *, readdir, DIR *stream)
{
   struct listing *listing = find_listing(stream);
   if (!listing)
      return NEXT(readdir)(stream);

   const struct sim_path *child =
      sim_path_next_child(listing->directory, &listing->cursor);
   if (!child)
      return NULL;

   struct dirent *entry = &listing->entry;
   entry->d_ino = listing->cursor;
   entry->d_reclen = sizeof(*entry);
   entry->d_type = IFTODT(child->type);
   snprintf(entry->d_name, sizeof(entry->d_name), "%s",
            strrchr(child->name, '/') + 1);
   return entry;
}
ALIAS(readdir, readdir64);

INTERPOSE(int, closedir, DIR *stream)
{
   struct listing *listing = find_listing(stream);

   if (listing)
      listing->stream = NULL;
   return NEXT(closedir)(stream);
}

/* The C library's own calls would not come through us. */
INTERPOSE(int, glob, const char *pattern, int flags,
          int (*on_error)(const char *, int), glob_t *found)
{
   const struct sim_path *path;

   if (!(flags & GLOB_ALTDIRFUNC) && sim_path_find(pattern, true, &path)) {
      flags |= GLOB_ALTDIRFUNC;
      found->gl_opendir = (void *(*)(const char *))hook_opendir;
      found->gl_readdir = (struct dirent * (*)(void *)) hook_readdir;
      found->gl_closedir = (void (*)(void *))hook_closedir;
      found->gl_stat = hook_stat;
      found->gl_lstat = hook_lstat;
   }
   return NEXT(glob)(pattern, flags, on_error, found);
}
ALIAS(glob, glob64);

INTERPOSE(int, ioctl, int fd, unsigned long request, ...)
{
   va_list args;

   va_start(args, request);
   void *argument = va_arg(args, void *);
   va_end(args);

   const struct sim_descriptor *descriptor = sim_descriptor_find(fd);
   if (!descriptor || _IOC_TYPE(request) == _IOC_TYPE(FIOCLEX))
      return NEXT(ioctl)(fd, request, argument);

   int result = sim_i915_ioctl(descriptor, request, argument);
   return result < 0 ? fail(-result) : result;
}

INTERPOSE(void *, mmap, void *address, size_t size, int protection, int flags,
          int fd, off_t offset)
{
   const struct sim_descriptor *descriptor =
      flags & MAP_ANONYMOUS ? NULL : sim_descriptor_find(fd);

   /* Not through dlsym(), which calls allocators that call mmap(). */
   if (!descriptor) {
      return (void *)syscall(SYS_mmap, address, size, (long)protection,
                             (long)flags, (long)fd, offset);
   }

   int result =
      sim_i915_mmap(descriptor, &address, size, protection, flags, offset);
   if (result == 0)
      return address;
   errno = -result;
   return MAP_FAILED;
}
ALIAS(mmap, mmap64);

/* The way to learn a dma-buf's size. */
INTERPOSE(off_t, lseek, int fd, off_t offset, int whence)
{
   off_t result = syscall(SYS_lseek, (long)fd, offset, (long)whence);
   const struct sim_descriptor *descriptor =
      result < 0 && errno == ESPIPE ? sim_descriptor_find(fd) : NULL;

   if (!descriptor)
      return result;

   result = sim_i915_seek(descriptor, offset, whence);
   return result < 0 ? fail((int)-result) : result;
}
ALIAS(lseek, lseek64);

/* ThreadSanitizer calls it before it can trace a call. */
PUBLIC long hook_sysconf(int name) __asm__("sysconf")
   __attribute__((no_sanitize_thread));

/* Drivers size the GPU's memory by the machine's. */
INTERPOSE(long, sysconf, int name)
{
   if (name == _SC_PHYS_PAGES && sim_settings()->memory_mib)
      return (long)(sim_settings()->memory_mib << 20) / getpagesize();

   /* Not through dlsym(), since allocators call this as they start. */
   return __sysconf(name);
}

/* libdrm_intel calls this, and libpciaccess would scan the host's devices. */
INTERPOSE(int, pci_system_init, void)
{
   if (sim_settings()->active)
      return ENODEV;

   /* The library may have been loaded privately, out of RTLD_NEXT's reach. */
   void *library = dlopen("libpciaccess.so.0", RTLD_LAZY | RTLD_NOLOAD);
   int (*real)(void) = library ? dlsym(library, "pci_system_init") : NULL;
   return real ? real() : ENOSYS;
}
