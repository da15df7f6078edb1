/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The screen: one GPU, and what all of its contexts share.
 */

#pragma once

#include "cruller_public.h"
#include "cruller_winsys.h"
#include "pipe/p_screen.h"
#include "isl/isl.h"

#define CRULLER_RECENT_SHADERS 8

struct cruller_commands;
struct cruller_shader;
struct intel_l3_config;

struct cruller_screen {
   struct pipe_screen base;
   struct cruller_winsys *ws;
   const struct intel_device_info *devinfo;
   const struct cruller_commands *commands;
   struct isl_device isl;
   struct cruller_device_info info;

   /* Threads that run at once, and the values that their FFTID can take. */
   uint32_t num_threads, num_thread_ids;

   uint32_t max_curbe_registers;
   uint64_t memory_bytes, max_resource_bytes;

   /* Without SLM, and with it. */
   const struct intel_l3_config *l3_configs[2];

   /* The GPU's clock at one moment of the CPU's. */
   uint64_t start_ticks;
   int64_t start_nanoseconds;

   /* The kernels that copy and fill. */
   struct cruller_shader *blitter;

   /* Clover passes a program's bitcode anew for each kernel and queue. */
   simple_mtx_t shader_lock;
   struct cruller_shader *recent_shaders[CRULLER_RECENT_SHADERS];
   unsigned next_recent_shader;
   struct disk_cache *disk_cache;
};

static inline struct cruller_screen *
cruller_screen(struct pipe_screen *screen)
{
   return (struct cruller_screen *)screen;
}

/* Nanoseconds for a reading of the GPU's clock, which was taken within half an
 * hour of this moment of os_time_get_nano().
 */
uint64_t cruller_screen_time(const struct cruller_screen *screen,
                             uint64_t ticks, int64_t near);
