/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#include "ccl_registry.h"

#include "util/u_atomic.h"

void
ccl_registry_init(struct ccl_registry *registry)
{
   simple_mtx_init(&registry->lock, mtx_plain);
   rb_tree_init(&registry->objects);
}

void
ccl_registry_finish(struct ccl_registry *registry)
{
   simple_mtx_destroy(&registry->lock);
}

static int
compare_with_handle(const struct rb_node *node, const void *handle)
{
   const uintptr_t own = (uintptr_t)rb_node_data(struct ccl_object, node, node);

   return ((uintptr_t)handle > own) - ((uintptr_t)handle < own);
}

static int
compare_objects(const struct rb_node *a, const struct rb_node *b)
{
   return compare_with_handle(a, rb_node_data(struct ccl_object, b, node));
}

uint64_t
ccl_registry_add(struct ccl_registry *registry, struct ccl_object *object)
{
   simple_mtx_lock(&registry->lock);
   rb_tree_insert(&registry->objects, &object->node, compare_objects);
   const uint64_t serial = registry->num_added++;
   simple_mtx_unlock(&registry->lock);
   return serial;
}

void
ccl_registry_remove(struct ccl_registry *registry, struct ccl_object *object)
{
   simple_mtx_lock(&registry->lock);
   rb_tree_remove(&registry->objects, &object->node);
   simple_mtx_unlock(&registry->lock);
}

/* Another thread may have begun to destroy it. */
static bool
hold_if_alive(struct ccl_object *object)
{
   unsigned count;
   do {
      count = p_atomic_read(&object->references);
   } while (count &&
            p_atomic_cmpxchg(&object->references, count, count + 1) != count);
   return count != 0;
}

void *
ccl_registry_find(struct ccl_registry *registry, void *handle,
                  enum ccl_object_type type)
{
   simple_mtx_lock(&registry->lock);
   const bool held =
      rb_tree_search(&registry->objects, handle, compare_with_handle) &&
      hold_if_alive(handle);
   simple_mtx_unlock(&registry->lock);

   if (held && ccl_is(handle, type))
      return handle;
   if (held)
      ccl_drop(handle);
   return NULL;
}
