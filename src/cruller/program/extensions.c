/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The extensions and optional features of OpenCL C on each target. The
 * compiler enables exactly these, and the fronts advertise them.
 */

#include <string.h>

#include "util/macros.h"

#include "cruller_program.h"

struct entry {
   const char *name;

   /* NULL if every target has it. */
   bool (*available)(struct cruller_target target);
};

static const struct entry extensions[] = {
   {"cl_khr_byte_addressable_store", NULL},
   {"cl_khr_global_int32_base_atomics", NULL},
   {"cl_khr_global_int32_extended_atomics", NULL},
   {"cl_khr_local_int32_base_atomics", NULL},
   {"cl_khr_local_int32_extended_atomics", NULL},
   {"cl_khr_int64_base_atomics", cruller_target_has_a64},
   {"cl_khr_int64_extended_atomics", cruller_target_has_a64},
   {"cl_khr_3d_image_writes", NULL},
   {"cl_khr_depth_images", NULL},
   {"cl_khr_fp16", cruller_target_has_fp16},
   {"cl_khr_fp64", cruller_target_has_fp64},
   {"cl_khr_subgroups", NULL},
   {"cl_khr_subgroup_ballot", NULL},
   {"cl_khr_subgroup_clustered_reduce", NULL},
   {"cl_khr_subgroup_extended_types", NULL},
   {"cl_khr_subgroup_non_uniform_arithmetic", NULL},
   {"cl_khr_subgroup_non_uniform_vote", NULL},
   {"cl_khr_subgroup_rotate", NULL},
   {"cl_khr_subgroup_shuffle", NULL},
   {"cl_khr_subgroup_shuffle_relative", NULL},
   {"cl_intel_media_block_io", NULL},
   {"cl_intel_required_subgroup_size", NULL},
   {"cl_intel_subgroups", NULL},
   {"cl_intel_subgroups_char", NULL},
   {"cl_intel_subgroups_short", NULL},
};

static const struct entry features[] = {
   {"__opencl_c_int64", NULL},
   {"__opencl_c_images", NULL},
   {"__opencl_c_3d_image_writes", NULL},
   {"__opencl_c_fp64", cruller_target_has_fp64},
   {"__opencl_c_atomic_order_acq_rel", NULL},
   {"__opencl_c_atomic_order_seq_cst", NULL},
   {"__opencl_c_atomic_scope_device", NULL},
   {"__opencl_c_atomic_scope_all_devices", NULL},
   {"__opencl_c_device_enqueue", cruller_target_has_a64},
   {"__opencl_c_generic_address_space", NULL},
   {"__opencl_c_pipes", NULL},
   {"__opencl_c_program_scope_global_variables", NULL},
   {"__opencl_c_read_write_images", NULL},
   {"__opencl_c_subgroups", NULL},
   {"__opencl_c_work_group_collective_functions", NULL},
};

static struct cruller_names
available_names(const struct entry *entries, unsigned num_entries,
                struct cruller_target target)
{
   struct cruller_names list = {0};
   unsigned length = 0;

   STATIC_ASSERT(ARRAY_SIZE(extensions) < CRULLER_MAX_EXTENSIONS);

   for (unsigned i = 0; i < num_entries; i++) {
      if (!entries[i].available || entries[i].available(target))
         list.names[length++] = entries[i].name;
   }

   return list;
}

struct cruller_names
cruller_target_extensions(struct cruller_target target)
{
   return available_names(extensions, ARRAY_SIZE(extensions), target);
}

struct cruller_names
cruller_target_features(struct cruller_target target)
{
   return available_names(features, ARRAY_SIZE(features), target);
}

static bool
cruller_target_has_feature(struct cruller_target target, const char *name)
{
   for (unsigned i = 0; i < ARRAY_SIZE(features); i++) {
      if (strcmp(features[i].name, name) == 0)
         return !features[i].available || features[i].available(target);
   }
   return false;
}

/* No target has these two without the others. */
bool
cruller_target_has_opencl_c_2(struct cruller_target target)
{
   return cruller_target_has_feature(target, "__opencl_c_device_enqueue") &&
          cruller_target_has_feature(
             target, "__opencl_c_work_group_collective_functions");
}
