/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Contexts, their parameters, and what a reset does to them.
 */

#include "internal.h"

/* i915 bans a context whose hangs come this often within two minutes. */
#define HANGS_BEFORE_BAN 3

#define MAX_EXTENSIONS 512
#define MAX_ENGINES    (I915_EXEC_RING_MASK + 1)

struct sim_context *
sim_context_create(struct sim_device *device)
{
   struct sim_context *context = malloc(sizeof(*context));
   if (!context)
      return NULL;

   *context = (struct sim_context){
      .references = 1,
      .device = device,
      .space = device->shared_space,
      .state = sim_state_create(device->gpu),
      .recoverable = true,
      .bannable = true,
      .persistent = true,
   };
   if (context->space)
      context->space->references++;
   else
      context->space = sim_space_create(device->gpu);

   if (context->space && context->state)
      return context;
   sim_context_unref(context);
   return NULL;
}

void
sim_context_unref(struct sim_context *context)
{
   if (--context->references)
      return;

   if (context->space)
      sim_space_unref(context->space);
   free(context->state);
   free(context);
}

struct sim_context *
sim_context_get(struct sim_file *file, uint32_t id)
{
   return id ? sim_handles_get(&file->contexts, id) : file->default_context;
}

void
sim_context_reset(struct sim_context *context, bool guilty)
{
   sim_state_reset(context->state, context->device->gpu);
   if (!guilty) {
      context->innocent++;
      return;
   }

   context->guilty++;
   context->banned |=
      context->bannable &&
      (!context->recoverable || context->guilty >= HANGS_BEFORE_BAN);
}

static bool
has_own_spaces(const struct sim_file *file)
{
   return !file->device->shared_space;
}

static int
set_space(struct sim_file *file, struct sim_context *context, uint64_t id)
{
   if (!has_own_spaces(file))
      return -ENODEV;

   struct sim_address_space *space =
      id <= UINT32_MAX ? sim_handles_get(&file->spaces, id) : NULL;
   if (!space)
      return -ENOENT;

   space->references++;
   sim_space_unref(context->space);
   context->space = space;
   return 0;
}

static int
set_engines(struct sim_context *context,
            const struct drm_i915_gem_context_param *param)
{
   const struct i915_context_param_engines *map =
      sim_user_pointer(param->value, param->size);
   const size_t list_size = param->size - sizeof(*map);

   if (context->num_engines || param->size <= sizeof(*map) ||
       list_size % sizeof(map->engines[0]) ||
       list_size > MAX_ENGINES * sizeof(map->engines[0]))
      return -EINVAL;
   if (!map)
      return -EFAULT;
   if (map->extensions)
      return -EINVAL;

   const unsigned count = list_size / sizeof(map->engines[0]);
   for (unsigned i = 0; i < count; i++) {
      if (map->engines[i].engine_class != I915_ENGINE_CLASS_RENDER ||
          map->engines[i].engine_instance != 0)
         return -ENOENT;
   }
   context->num_engines = count;
   return 0;
}

static int
set_parameter(struct sim_file *file, struct sim_context *context,
              const struct drm_i915_gem_context_param *param)
{
   const int64_t value = (int64_t)param->value;

   if (param->param == I915_CONTEXT_PARAM_ENGINES)
      return set_engines(context, param);
   if (param->param == I915_CONTEXT_PARAM_SSEU)
      return -ENODEV;
   if (param->size)
      return -EINVAL;

   switch (param->param) {
   case I915_CONTEXT_PARAM_RECOVERABLE:
      context->recoverable = value;
      return 0;
   case I915_CONTEXT_PARAM_NO_ERROR_CAPTURE:
      context->no_error_capture = value;
      return 0;
   case I915_CONTEXT_PARAM_BANNABLE:
      return value ? 0 : -EPERM;
   case I915_CONTEXT_PARAM_PERSISTENCE:
      if (!value && file->device->gpu->target.verx10 < 90)
         return -ENODEV;
      context->persistent = value;
      return 0;
   case I915_CONTEXT_PARAM_PRIORITY:
      if (file->device->gpu->target.verx10 < 80)
         return -ENODEV;
      if (value < I915_CONTEXT_MIN_USER_PRIORITY ||
          value > I915_CONTEXT_MAX_USER_PRIORITY)
         return -EINVAL;
      if (value > I915_CONTEXT_DEFAULT_PRIORITY)
         return -EPERM;
      context->priority = (int)value;
      return 0;
   case I915_CONTEXT_PARAM_VM:
      return set_space(file, context, param->value);
   default:
      return -EINVAL;
   }
}

static int
apply_extensions(struct sim_file *file, struct sim_context *context,
                 uint64_t next)
{
   for (unsigned count = 0; next; count++) {
      const struct drm_i915_gem_context_create_ext_setparam *extension =
         sim_user_pointer(next, sizeof(*extension));

      if (count == MAX_EXTENSIONS)
         return -E2BIG;
      if (!extension)
         return -EFAULT;
      if (extension->base.name != I915_CONTEXT_CREATE_EXT_SETPARAM ||
          extension->base.flags || extension->param.ctx_id)
         return -EINVAL;

      int result = set_parameter(file, context, &extension->param);
      if (result)
         return result;
      next = extension->base.next_extension;
   }
   return 0;
}

int
sim_ioctl_context_create(struct sim_file *file,
                         struct drm_i915_gem_context_create_ext *args)
{
   if (args->flags & I915_CONTEXT_CREATE_FLAGS_UNKNOWN)
      return -EINVAL;

   struct sim_context *context = sim_context_create(file->device);
   if (!context)
      return -ENOMEM;

   int result = args->flags & I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS
                   ? apply_extensions(file, context, args->extensions)
                   : 0;
   if (result)
      sim_context_unref(context);
   else
      args->ctx_id = sim_handles_add(&file->contexts, context);
   return result;
}

int
sim_ioctl_context_destroy(struct sim_file *file,
                          struct drm_i915_gem_context_destroy *args)
{
   if (args->pad)
      return -EINVAL;

   struct sim_context *context =
      sim_handles_remove(&file->contexts, args->ctx_id);
   if (!context)
      return -ENOENT;
   sim_context_unref(context);
   return 0;
}

int
sim_ioctl_context_setparam(struct sim_file *file,
                           struct drm_i915_gem_context_param *args)
{
   struct sim_context *context = sim_context_get(file, args->ctx_id);

   return context ? set_parameter(file, context, args) : -ENOENT;
}

int
sim_ioctl_context_getparam(struct sim_file *file,
                           struct drm_i915_gem_context_param *args)
{
   struct sim_context *context = sim_context_get(file, args->ctx_id);
   if (!context)
      return -ENOENT;

   switch (args->param) {
   case I915_CONTEXT_PARAM_GTT_SIZE:
      args->value = context->space->size;
      break;
   case I915_CONTEXT_PARAM_RECOVERABLE:
      args->value = context->recoverable;
      break;
   case I915_CONTEXT_PARAM_NO_ERROR_CAPTURE:
      args->value = context->no_error_capture;
      break;
   case I915_CONTEXT_PARAM_BANNABLE:
      args->value = context->bannable;
      break;
   case I915_CONTEXT_PARAM_PERSISTENCE:
      args->value = context->persistent;
      break;
   case I915_CONTEXT_PARAM_PRIORITY:
      args->value = context->priority;
      break;
   case I915_CONTEXT_PARAM_VM:
      if (!has_own_spaces(file))
         return -ENODEV;
      context->space->references++;
      args->value = sim_handles_add(&file->spaces, context->space);
      break;
   default:
      return -EINVAL;
   }
   args->size = 0;
   return 0;
}

int
sim_ioctl_reset_stats(struct sim_file *file, struct drm_i915_reset_stats *args)
{
   if (args->flags || args->pad)
      return -EINVAL;

   const struct sim_context *context = sim_context_get(file, args->ctx_id);
   if (!context)
      return -ENOENT;

   /* Only an administrator is told the device's own count. */
   args->reset_count = 0;
   args->batch_active = context->guilty;
   args->batch_pending = context->innocent;
   return 0;
}

int
sim_ioctl_vm_create(struct sim_file *file, struct drm_i915_gem_vm_control *args)
{
   if (!has_own_spaces(file))
      return -ENODEV;
   if (args->flags || args->extensions)
      return -EINVAL;

   struct sim_address_space *space = sim_space_create(file->device->gpu);
   if (!space)
      return -ENOMEM;
   args->vm_id = sim_handles_add(&file->spaces, space);
   return 0;
}

int
sim_ioctl_vm_destroy(struct sim_file *file,
                     struct drm_i915_gem_vm_control *args)
{
   if (args->flags || args->extensions)
      return -EINVAL;

   struct sim_address_space *space =
      sim_handles_remove(&file->spaces, args->vm_id);
   if (!space)
      return -ENOENT;
   sim_space_unref(space);
   return 0;
}
