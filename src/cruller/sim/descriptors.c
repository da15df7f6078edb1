/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * File descriptors of the simulator's own.
 *
 * Each is the reading end of a pipe and is known by its inode, so dup(),
 * fcntl() and close() need no interposing. We keep the writing end, which
 * reports an error once the last reader has gone.
 */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "files.h"

/* Slots are reused but never freed, so that readers need no lock. */
struct slot {
   struct slot *next;

   /* Zero while the slot is free. */
   _Atomic ino_t inode;
   dev_t device;
   int writer;
   struct sim_descriptor descriptor;
};

static struct slot *_Atomic slots;
static pthread_mutex_t slots_lock = PTHREAD_MUTEX_INITIALIZER;

const struct sim_descriptor *
sim_descriptor_from_stat(const struct stat *status)
{
   for (struct slot *slot = slots; slot; slot = slot->next) {
      if (status->st_ino && slot->inode == status->st_ino &&
          slot->device == status->st_dev)
         return &slot->descriptor;
   }
   return NULL;
}

const struct sim_descriptor *
sim_descriptor_find(int fd)
{
   struct stat status;

   if (!slots || fstat(fd, &status) != 0)
      return NULL;
   return sim_descriptor_from_stat(&status);
}

/* Frees one slot whose readers have gone, and returns what it held. */
static bool
take_closed(struct sim_descriptor *descriptor)
{
   struct slot *slot;

   pthread_mutex_lock(&slots_lock);
   for (slot = slots; slot; slot = slot->next) {
      struct pollfd writer = {.fd = slot->writer};

      /* The program may have closed our end too, and reused its number. */
      if (slot->inode && poll(&writer, 1, 0) == 1 &&
          sim_descriptor_find(slot->writer) == &slot->descriptor) {
         *descriptor = slot->descriptor;
         slot->inode = 0;
         close(slot->writer);
         break;
      }
   }
   pthread_mutex_unlock(&slots_lock);
   return slot != NULL;
}

void
sim_descriptor_collect(void)
{
   struct sim_descriptor closed;

   while (take_closed(&closed)) {
      if (closed.object)
         closed.release(closed.object);
   }
}

static struct slot *
free_slot(void)
{
   struct slot *slot = slots;

   while (slot && slot->inode)
      slot = slot->next;
   if (!slot && (slot = calloc(1, sizeof(*slot)))) {
      slot->next = slots;
      slots = slot;
   }
   return slot;
}

int
sim_descriptor_open(const struct sim_descriptor *descriptor, int flags)
{
   struct stat status;
   int ends[2];

   if (pipe2(ends, O_CLOEXEC | (flags & O_NONBLOCK)) != 0)
      return -1;
   if (!(flags & O_CLOEXEC))
      fcntl(ends[0], F_SETFD, 0);

   /* A file with fences is readable once they have signalled. */
   const bool has_fences = descriptor->kind == SIM_DESCRIPTOR_SYNC_FILE ||
                           descriptor->kind == SIM_DESCRIPTOR_DMA_BUF;
   bool ready = fstat(ends[0], &status) == 0 &&
                (!has_fences || write(ends[1], "", 1) == 1);

   pthread_mutex_lock(&slots_lock);
   struct slot *slot = ready ? free_slot() : NULL;
   if (slot) {
      slot->descriptor = *descriptor;
      slot->writer = ends[1];
      slot->device = status.st_dev;
      slot->inode = status.st_ino;
   }
   pthread_mutex_unlock(&slots_lock);

   if (slot)
      return ends[0];
   close(ends[0]);
   close(ends[1]);
   errno = ENOMEM;
   return -1;
}
