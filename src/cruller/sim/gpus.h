/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The GPUs that can be simulated: one typical part for each platform.
 */

#pragma once

#include "cruller/target.h"

#define SIM_MAX_SLICES    3
#define SIM_MAX_SUBSLICES 8

enum sim_platform {
   SIM_IVB,
   SIM_BYT,
   SIM_HSW,
   SIM_BDW,
   SIM_CHV,
   SIM_SKL,
   SIM_BXT,
   SIM_KBL,
   SIM_GLK,
   SIM_CFL,
   SIM_ICL,
   SIM_EHL,
};

struct sim_gpu {
   const char *name;
   enum sim_platform platform;
   struct cruller_target target;
   uint16_t pci_id;
   uint8_t revision;

   /* What the die has room for, before fusing. */
   uint8_t max_subslices, max_eus, threads_per_eu;

   /* The EUs that are present in each subslice. */
   uint16_t eu_masks[SIM_MAX_SLICES][SIM_MAX_SUBSLICES];

   /* Scratch slots that a subslice takes, holes included. Zero where slots
    * are numbered densely, up to the thread limit of MEDIA_VFE_STATE.
    */
   uint8_t scratch_slots;

   /* The most registers that the CURBE and the URB entries take together. */
   uint16_t urb_registers;

   uint8_t address_bits;
   bool has_llc, has_read_only_pages;
   uint32_t timestamp_hz;
   uint16_t max_mhz;
};

/* Parses NAME[@PCI_ID][:EU_MASK,EU_MASK...[/EU_MASK...]], all in hex. */
bool sim_gpu_parse(const char *text, struct sim_gpu *gpu);

/* Ivy Bridge and Haswell, given two equal channels of memory, spread a tile
 * over both by changing bit 6 of its addresses. Ours have two.
 */
static inline bool
sim_gpu_swizzles(const struct sim_gpu *gpu)
{
   return gpu->platform == SIM_IVB || gpu->platform == SIM_HSW;
}

unsigned sim_gpu_slice_mask(const struct sim_gpu *gpu);
unsigned sim_gpu_subslice_mask(const struct sim_gpu *gpu, unsigned slice);
unsigned sim_gpu_num_subslices(const struct sim_gpu *gpu);
unsigned sim_gpu_num_eus(const struct sim_gpu *gpu);
