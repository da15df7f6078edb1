/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Reference counts and query answers, for objects of every type. */

#include "ccl_object.h"

#include <stdlib.h>
#include <string.h>

#include "util/u_atomic.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

void
ccl_object_init(struct ccl_object *object, enum ccl_object_type type,
                void (*destroy)(struct ccl_object *object))
{
   *object = (struct ccl_object){
      .dispatch = &ccl_dispatch,
      .type = type,
      .references = 1,
      .application_references = 1,
      .destroy = destroy,
   };

#ifdef __SANITIZE_ADDRESS__
   /* A handle that is never released is the application's leak. */
   __lsan_ignore_object(object);
#endif
}

void *
ccl_hold(void *handle)
{
   struct ccl_object *object = handle;
   if (object)
      p_atomic_inc(&object->references);
   return handle;
}

void
ccl_drop(void *handle)
{
   struct ccl_object *object = handle;
   if (object && p_atomic_dec_zero(&object->references)) {
      object->type = CCL_DESTROYED;
      object->destroy(object);
   }
}

bool
ccl_retain(void *handle, enum ccl_object_type type)
{
   if (!ccl_is(handle, type))
      return false;

   struct ccl_object *object = ccl_hold(handle);
   p_atomic_inc(&object->application_references);
   return true;
}

bool
ccl_release(void *handle, enum ccl_object_type type)
{
   if (!ccl_is(handle, type))
      return false;

   /* A release too many must not take one of our own references. */
   struct ccl_object *object = handle;
   unsigned count;
   do {
      count = p_atomic_read(&object->application_references);
      if (count == 0)
         return false;
   } while (p_atomic_cmpxchg(&object->application_references, count,
                             count - 1) != count);

   ccl_drop(object);
   return true;
}

cl_uint
ccl_reference_count(const void *handle)
{
   const struct ccl_object *object = handle;
   return p_atomic_read(&object->application_references);
}

cl_int
ccl_push_destructor(struct ccl_destructor **stack,
                    struct ccl_destructor destructor)
{
   struct ccl_destructor *top = malloc(sizeof(*top));
   if (!top)
      return CL_OUT_OF_HOST_MEMORY;

   *top = destructor;
   top->next = p_atomic_xchg(stack, top);
   return CL_SUCCESS;
}

cl_int
ccl_answer(struct ccl_query query, const void *data, size_t size)
{
   if (query.value && query.size < size)
      return CL_INVALID_VALUE;

   if (query.value && size)
      memcpy(query.value, data, size);
   if (query.size_out)
      *query.size_out = size;
   return CL_SUCCESS;
}

cl_int
ccl_answer_string(struct ccl_query query, const char *string)
{
   return ccl_answer(query, string ? string : "",
                     string ? strlen(string) + 1 : 1);
}
