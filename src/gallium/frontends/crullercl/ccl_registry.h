/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The live objects that kernels can take. clSetKernelArg() is untyped and holds
 * nothing, so a handle from it is looked up here before it is followed.
 */

#pragma once

#include "util/simple_mtx.h"

#include "ccl_object.h"

struct ccl_registry {
   simple_mtx_t lock;
   struct rb_tree objects;
   uint64_t num_added;
};

void ccl_registry_init(struct ccl_registry *registry);
void ccl_registry_finish(struct ccl_registry *registry);

/* Returns a number that no other of its objects has had. */
uint64_t ccl_registry_add(struct ccl_registry *registry,
                          struct ccl_object *object);
void ccl_registry_remove(struct ccl_registry *registry,
                         struct ccl_object *object);

/* The handle, held; or NULL unless it is of a live object of this type. */
void *ccl_registry_find(struct ccl_registry *registry, void *handle,
                        enum ccl_object_type type);
