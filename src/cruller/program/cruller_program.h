/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What a driver needs around the compiler, none of which loads LLVM: building
 * through the disk cache, the stored form of a binary, and the language
 * extensions of a target. All of it is thread-safe.
 */

#pragma once

#include "cruller/compiler.h"

#ifdef __cplusplus
extern "C" {
#endif

struct disk_cache;

/* As cruller_compile(), but the module is loaded only if the cache, which may
 * be NULL, lacks the result.
 */
enum cruller_status cruller_build(struct disk_cache *cache,
                                  const struct cruller_request *request,
                                  void *mem_ctx, struct cruller_result *result);

/* NULL if the cache is off. Release it with disk_cache_destroy(). */
struct disk_cache *cruller_cache_create(void);

/* Eight hex digits that change with the compiler, for CL_DRIVER_VERSION. NULL
 * if no compiler is installed.
 */
const char *cruller_compiler_id(void);

/* The bytes of CL_PROGRAM_BINARIES, on mem_ctx. NULL if memory ran out. */
void *cruller_binary_store(void *mem_ctx, const struct cruller_binary *binary,
                           size_t *size);

/* NULL if the bytes are cut, damaged or not ours. They may have any
 * alignment.
 */
struct cruller_binary *cruller_binary_load(void *mem_ctx,
                                           struct cruller_target target,
                                           const void *data, size_t size);

#define CRULLER_MAX_EXTENSIONS 64

/* Names, followed by NULL. */
struct cruller_names {
   const char *names[CRULLER_MAX_EXTENSIONS];
};

/* The extensions for which OpenCL C defines a macro. A front adds those that
 * concern its API alone.
 */
struct cruller_names cruller_target_extensions(struct cruller_target target);

/* The __opencl_c_* features of OpenCL C 3.0. */
struct cruller_names cruller_target_features(struct cruller_target target);

/* Whether it has every feature that OpenCL C 2.0 requires. */
bool cruller_target_has_opencl_c_2(struct cruller_target target);

#ifdef __cplusplus
}
#endif
