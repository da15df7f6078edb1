/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What all OpenCL objects share: the ICD's dispatch table, a type by which
 * handles are checked, reference counts, and the manner of answering queries.
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include <CL/cl_icd.h>

#include "util/macros.h"
#include "util/rb_tree.h"

/* Values that freed or foreign memory is unlikely to hold. */
enum ccl_object_type {
   CCL_PLATFORM = 0x43524c00,
   CCL_DEVICE,
   CCL_CONTEXT,
   CCL_QUEUE,
   CCL_DEVICE_QUEUE,
   CCL_EVENT,
   CCL_MEMORY,
   CCL_SAMPLER,
   CCL_PROGRAM,
   CCL_BUILD,
   CCL_KERNEL,
   CCL_DESTROYED,
};

/* The first member of whatever a handle points to. */
struct ccl_object {
   const cl_icd_dispatch *dispatch;
   enum ccl_object_type type;

   /* The application's are counted apart too, so that what it queries does
    * not depend on how far our threads have come.
    */
   unsigned references, application_references;

   void (*destroy)(struct ccl_object *object);

   /* In a registry, if kernels can take it. */
   struct rb_node node;
};

extern const cl_icd_dispatch ccl_dispatch;

static inline bool
ccl_is(const void *handle, enum ccl_object_type type)
{
   const struct ccl_object *object = handle;
   return object && object->dispatch == &ccl_dispatch && object->type == type;
}

/* Its one reference is the application's. */
void ccl_object_init(struct ccl_object *object, enum ccl_object_type type,
                     void (*destroy)(struct ccl_object *object));

/* Our own references. Both take NULL, and ccl_hold() returns the handle. */
void *ccl_hold(void *handle);
void ccl_drop(void *handle);

/* The application's references. False for a bad handle. */
bool ccl_retain(void *handle, enum ccl_object_type type);
bool ccl_release(void *handle, enum ccl_object_type type);
cl_uint ccl_reference_count(const void *handle);

/* The end of a call that makes an object. */
static inline void *
ccl_return(void *result, cl_int error, cl_int *error_out)
{
   if (error_out)
      *error_out = error;
   return result;
}

static inline void *
ccl_fail(cl_int error, cl_int *error_out)
{
   return ccl_return(NULL, error, error_out);
}

/* A stack of the callbacks that announce an object's end. */
struct ccl_destructor {
   struct ccl_destructor *next;
   union {
      void(CL_CALLBACK *context)(cl_context, void *);
      void(CL_CALLBACK *memory)(cl_mem, void *);
   };
   void *data;
};

cl_int ccl_push_destructor(struct ccl_destructor **stack,
                           struct ccl_destructor destructor);

/* The last three arguments of every clGet*Info(). */
struct ccl_query {
   size_t size;
   void *value;
   size_t *size_out;
};

cl_int ccl_answer(struct ccl_query query, const void *data, size_t size);
cl_int ccl_answer_string(struct ccl_query query, const char *string);

#define CCL_ANSWER(query, type, value)                                         \
   ccl_answer(query, &(type){(value)}, sizeof(type))
