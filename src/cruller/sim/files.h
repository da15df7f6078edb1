/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The files that the simulator adds to the process's view: the render nodes
 * with their sysfs entries, a heap of dma-bufs, and the descriptors that it
 * hands out.
 */

#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#define SIM_DRM_MAJOR          226
#define SIM_FIRST_RENDER_MINOR 128

struct sim_path {
   const char *name;

   /* S_IFDIR, S_IFREG, S_IFLNK or S_IFCHR. */
   mode_t type;

   /* A file's text, or a link's target. */
   const char *content;

   /* Of a render node, its index in the settings. */
   unsigned node;
};

/* False if the host should look the name up. Otherwise *path is the entry, or
 * NULL with errno set.
 */
bool sim_path_find(const char *name, bool follow, const struct sim_path **path);

/* The directory's entry at or after *cursor, which moves past it; or NULL. */
const struct sim_path *sim_path_next_child(const struct sim_path *directory,
                                           unsigned *cursor);

void sim_path_stat(const struct sim_path *path, struct stat *status);
int sim_path_open(const struct sim_path *path, int flags);

enum sim_descriptor_kind {
   SIM_DESCRIPTOR_RENDER_NODE,
   SIM_DESCRIPTOR_SYNC_FILE,
   SIM_DESCRIPTOR_DMA_HEAP,
   SIM_DESCRIPTOR_DMA_BUF,
};

struct sim_descriptor {
   enum sim_descriptor_kind kind;
   unsigned node;

   /* Released some time after the last duplicate is closed. May be NULL. */
   void *object;
   void (*release)(void *object);

   /* Of a sync file: 1, or a negative errno. */
   int status;
};

/* A new file descriptor, or -1 with errno set. */
int sim_descriptor_open(const struct sim_descriptor *descriptor, int flags);

/* Releases the objects of descriptors that have been closed. */
void sim_descriptor_collect(void);

/* NULL if it is not one of ours. These two take no lock. */
const struct sim_descriptor *sim_descriptor_find(int fd);
const struct sim_descriptor *
sim_descriptor_from_stat(const struct stat *status);
