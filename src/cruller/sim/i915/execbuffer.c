/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Submission: checks the arguments as i915_gem_execbuffer.c does, gives every
 * buffer an address, patches relocations, and makes a request.
 *
 * A batch sees only the buffers that it lists. Silicon would also let it reach
 * those that earlier batches left bound, until the kernel moved them.
 */

#include <inttypes.h>

#include "internal.h"
#include "rules.h"

/* Keeps negative deltas in a relocated batch from wrapping. */
#define BATCH_BIAS (256 * 1024ull)

#define GPU_DOMAINS                                                            \
   (I915_GEM_DOMAIN_RENDER | I915_GEM_DOMAIN_SAMPLER |                         \
    I915_GEM_DOMAIN_COMMAND | I915_GEM_DOMAIN_INSTRUCTION |                    \
    I915_GEM_DOMAIN_VERTEX)

struct object {
   struct drm_i915_gem_exec_object2 *entry;
   struct sim_buffer *buffer;

   /* What it takes of the address space, and within which limits. */
   uint64_t size, low, high;

   uint64_t address;
   bool written;
};

struct submission {
   struct sim_file *file;
   const struct sim_gpu *gpu;
   struct sim_context *context;
   struct drm_i915_gem_execbuffer2 *args;

   struct object *objects, *batch;
   unsigned num_objects;

   const struct drm_i915_gem_exec_fence *fences;
   unsigned num_fences;
};

static uint64_t
canonical(uint64_t address)
{
   return util_sign_extend(address & BITFIELD64_MASK(48), 48);
}

static bool
is_pinned(const struct object *object)
{
   return object->entry->flags & EXEC_OBJECT_PINNED;
}

static int
check_arguments(struct submission *submission)
{
   const struct drm_i915_gem_execbuffer2 *args = submission->args;
   const uint64_t illegal = __I915_EXEC_UNKNOWN_FLAGS |
                            I915_EXEC_CONSTANTS_MASK |
                            I915_EXEC_RESOURCE_STREAMER |
                            I915_EXEC_USE_EXTENSIONS | I915_EXEC_BSD_MASK;
   const uint64_t in_fences = I915_EXEC_FENCE_IN | I915_EXEC_FENCE_SUBMIT;
   const unsigned ring = args->flags & I915_EXEC_RING_MASK;

   if (!args->buffer_count || (args->flags & illegal) || args->DR1 ||
       (args->DR4 && args->DR4 != UINT32_MAX) ||
       (args->batch_start_offset | args->batch_len) % 8)
      return -EINVAL;
   if (!(args->flags & I915_EXEC_FENCE_ARRAY) &&
       (args->num_cliprects || args->cliprects_ptr))
      return -EINVAL;
   if (args->flags & I915_EXEC_SECURE)
      return submission->gpu->target.verx10 >= 110 ? -ENODEV : -EPERM;

   /* A sync file has always signalled. */
   if (args->flags & in_fences) {
      const struct sim_descriptor *fence =
         sim_descriptor_find((int)(uint32_t)args->rsvd2);

      if ((args->flags & in_fences) == in_fences || !fence ||
          fence->kind != SIM_DESCRIPTOR_SYNC_FILE)
         return -EINVAL;
   }

   submission->context = sim_context_get(submission->file, args->rsvd1);
   if (!submission->context)
      return -ENOENT;

   const unsigned engines = submission->context->num_engines;
   if (ring >= (engines ? engines : I915_EXEC_RENDER + 1))
      return -EINVAL;
   return submission->context->banned ? -EIO : 0;
}

static int
check_fences(struct submission *submission)
{
   const struct drm_i915_gem_execbuffer2 *args = submission->args;

   submission->num_fences = args->num_cliprects;
   submission->fences = sim_user_pointer(
      args->cliprects_ptr, args->num_cliprects * sizeof(*submission->fences));
   if (submission->num_fences && !submission->fences)
      return -EFAULT;

   for (unsigned i = 0; i < submission->num_fences; i++) {
      const struct drm_i915_gem_exec_fence *fence = &submission->fences[i];
      const struct sim_syncobj *syncobj =
         sim_handles_get(&submission->file->syncobjs, fence->handle);

      if (fence->flags & __I915_EXEC_FENCE_UNKNOWN_FLAGS)
         return -EINVAL;
      if (!syncobj)
         return -ENOENT;
      if ((fence->flags & I915_EXEC_FENCE_WAIT) && !syncobj->has_fence)
         return -EINVAL;
   }
   return 0;
}

static int
add_object(struct submission *submission,
           struct drm_i915_gem_exec_object2 *entry)
{
   const struct sim_address_space *space = submission->context->space;
   struct sim_buffer *buffer =
      sim_handles_get(&submission->file->buffers, entry->handle);
   const uint64_t pad =
      entry->flags & EXEC_OBJECT_PAD_TO_SIZE ? entry->pad_to_size : 0;
   uint64_t illegal = __EXEC_OBJECT_UNKNOWN_FLAGS;

   if (submission->gpu->target.verx10 >= 80)
      illegal |= EXEC_OBJECT_NEEDS_GTT;

   if (!buffer)
      return -ENOENT;
   if (buffer->exec_index || (entry->flags & illegal) || pad % SIM_PAGE_SIZE ||
       !util_is_power_of_two_or_zero64(entry->alignment))
      return -EINVAL;
   if ((entry->flags & EXEC_OBJECT_PINNED) &&
       entry->offset != canonical(entry->offset & ~(SIM_PAGE_SIZE - 1ull)))
      return -EINVAL;

   submission->objects[submission->num_objects] = (struct object){
      .entry = entry,
      .buffer = buffer,
      .size = MAX2(buffer->size, pad),
      .high = entry->flags & EXEC_OBJECT_SUPPORTS_48B_ADDRESS
                 ? space->size
                 : MIN2(space->size, (1ull << 32) - SIM_PAGE_SIZE),
      .written = entry->flags & EXEC_OBJECT_WRITE,
   };
   buffer->exec_index = ++submission->num_objects;
   return sim_buffer_check_pages(buffer);
}

static int
look_up_objects(struct submission *submission)
{
   const struct drm_i915_gem_execbuffer2 *args = submission->args;
   struct drm_i915_gem_exec_object2 *entries = sim_user_pointer(
      args->buffers_ptr, args->buffer_count * sizeof(*entries));
   if (!entries)
      return -EFAULT;

   submission->objects = calloc(args->buffer_count, sizeof(struct object));
   if (!submission->objects)
      return -ENOMEM;

   for (unsigned i = 0; i < args->buffer_count; i++) {
      int result = add_object(submission, &entries[i]);
      if (result)
         return result;
   }

   struct object *batch = submission->batch =
      &submission->objects[args->flags & I915_EXEC_BATCH_FIRST
                              ? 0
                              : args->buffer_count - 1];
   if (batch->written || args->batch_start_offset >= batch->buffer->size ||
       args->batch_len > batch->buffer->size - args->batch_start_offset)
      return -EINVAL;
   if (batch->entry->relocation_count && !is_pinned(batch))
      batch->low = BATCH_BIAS;
   return 0;
}

static bool
suits(const struct object *object, uint64_t address)
{
   return address >= object->low && object->size <= object->high &&
          address <= object->high - object->size &&
          address % MAX2(object->entry->alignment, 1) == 0;
}

static int
pin(struct submission *submission, struct object *object)
{
   struct sim_address_space *space = submission->context->space;
   const struct sim_placement *old = sim_space_find(space, object->buffer);

   object->address = object->entry->offset & BITFIELD64_MASK(48);
   if (!suits(object, object->address))
      return -EINVAL;
   if (old && old->address == object->address && old->size >= object->size)
      return 0;

   sim_space_evict(space, object->buffer);
   for (struct sim_buffer *other;
        (other = sim_space_occupant(space, object->address, object->size));) {
      const struct object *rival =
         other->exec_index ? &submission->objects[other->exec_index - 1] : NULL;

      /* Two buffers are pinned to the same place. */
      if (rival && rival < object && is_pinned(rival))
         return -ENOSPC;
      sim_space_evict(space, other);
   }
   sim_space_place(space, object->buffer, object->address, object->size);
   return 0;
}

static int
place_anywhere(struct submission *submission, struct object *object)
{
   struct sim_address_space *space = submission->context->space;
   const struct sim_placement *old = sim_space_find(space, object->buffer);

   if (old && old->size >= object->size && suits(object, old->address)) {
      object->address = old->address;
      return 0;
   }

   sim_space_evict(space, object->buffer);
   if (!sim_space_find_hole(space, object->size,
                            MAX2(object->entry->alignment, SIM_PAGE_SIZE),
                            object->low, object->high, &object->address))
      return -ENOSPC;
   sim_space_place(space, object->buffer, object->address, object->size);
   return 0;
}

static int
place_objects(struct submission *submission)
{
   int result = 0;

   for (unsigned i = 0; !result && i < submission->num_objects; i++) {
      if (is_pinned(&submission->objects[i]))
         result = pin(submission, &submission->objects[i]);
   }
   for (unsigned i = 0; !result && i < submission->num_objects; i++) {
      if (!is_pinned(&submission->objects[i]))
         result = place_anywhere(submission, &submission->objects[i]);
   }
   return result;
}

static struct object *
relocation_target(const struct submission *submission, uint32_t handle)
{
   uint64_t index = handle;

   if (!(submission->args->flags & I915_EXEC_HANDLE_LUT)) {
      const struct sim_buffer *buffer =
         sim_handles_get(&submission->file->buffers, handle);
      index = (buffer ? buffer->exec_index : 0) - 1ull;
   }
   return index < submission->num_objects ? &submission->objects[index] : NULL;
}

static int
relocate(const struct submission *submission, const struct object *object)
{
   const unsigned count = object->entry->relocation_count;
   const unsigned size = submission->gpu->target.verx10 >= 80 ? 8 : 4;
   struct sim_buffer *buffer = object->buffer;

   if (!count)
      return 0;

   struct drm_i915_gem_relocation_entry *relocation =
      sim_user_pointer(object->entry->relocs_ptr, count * sizeof(*relocation));
   if (!relocation)
      return -EFAULT;

   sim_view_reconcile(buffer);
   for (unsigned i = 0; i < count; i++, relocation++) {
      struct object *target =
         relocation_target(submission, relocation->target_handle);
      if (!target)
         return -ENOENT;
      if (!util_is_power_of_two_or_zero(relocation->write_domain) ||
          ((relocation->write_domain | relocation->read_domains) &
           ~GPU_DOMAINS))
         return -EINVAL;

      target->written |= relocation->write_domain != 0;
      if (relocation->presumed_offset == canonical(target->address))
         continue;
      if (relocation->offset > buffer->size - size || relocation->offset % 4)
         return -EINVAL;
      if (buffer->read_only)
         return -EFAULT;

      uint64_t value = canonical(target->address + (int32_t)relocation->delta);
      sim_request_wait(buffer->last_use);
      memcpy(buffer->host + relocation->offset, &value, size);
      relocation->presumed_offset = canonical(target->address);
   }
   return 0;
}

static int
relocate_all(const struct submission *submission)
{
   bool needed = !(submission->args->flags & I915_EXEC_NO_RELOC);
   int result = 0;

   for (unsigned i = 0; i < submission->num_objects; i++) {
      const struct object *object = &submission->objects[i];

      if (object->entry->offset != canonical(object->address)) {
         object->entry->offset = canonical(object->address);
         needed = true;
      }
   }
   for (unsigned i = 0; needed && !result && i < submission->num_objects; i++)
      result = relocate(submission, &submission->objects[i]);
   return result;
}

static int
parse_batch(const struct submission *submission, struct sim_batch *batch)
{
   const struct drm_i915_gem_execbuffer2 *args = submission->args;
   const uint8_t *start =
      submission->batch->buffer->host + args->batch_start_offset;

   batch->address = submission->batch->address + args->batch_start_offset;
   if (submission->gpu->target.verx10 >= 80)
      return 0;

   if (!args->batch_len) {
      batch->refusal = "its length is zero, which skips the command parser";
      return 0;
   }
   sim_view_reconcile(submission->batch->buffer);
   return sim_parse_commands(submission->gpu, (const uint32_t *)start,
                             args->batch_len / 4, &batch->refusal);
}

static int
compare_addresses(const void *a, const void *b)
{
   const struct object *first = a, *second = b;

   return (first->address > second->address) -
          (first->address < second->address);
}

static bool
check_coherence(const struct sim_gpu *gpu, const struct object *object,
                struct eu_fault *fault)
{
   const struct sim_buffer *buffer = object->buffer;

   SIM_REQUIRE(gpu->has_llc || buffer->caching == I915_CACHING_CACHED ||
                  !buffer->mapped_write_back || buffer->domain_managed,
               fault, UNSNOOPED_MAP,
               "the buffer at 0x%" PRIx64 " has a cached CPU map, but is "
               "neither snooped nor ever moved to the CPU's domain",
               object->address);
   return true;
}

/* This reorders the objects. */
static int
describe_memory(struct submission *submission, struct sim_request *request)
{
   const unsigned count = submission->num_objects;
   const bool strict = sim_settings()->rules == SIM_RULES_STRICT;
   struct eu_mapping *mappings = calloc(count, sizeof(*mappings));
   struct sim_mapping_use *uses = calloc(count, sizeof(*uses));

   request->batch.memory.mappings = mappings;
   request->batch.uses = uses;
   request->buffers = calloc(count, sizeof(struct sim_buffer *));
   if (!mappings || !uses || !request->buffers)
      return -ENOMEM;

   qsort(submission->objects, count, sizeof(struct object), compare_addresses);
   for (unsigned i = 0; i < count; i++) {
      const struct object *object = &submission->objects[i];
      struct sim_buffer *buffer = object->buffer;

      /* An undeclared write races with the kernel's implicit fences. */
      const bool may_write = !strict || object->written ||
                             (object->entry->flags & EXEC_OBJECT_ASYNC);

      mappings[i] = (struct eu_mapping){
         .address = object->address,
         .size = buffer->size,
         .host = buffer->host,
         .read_only = buffer->read_only || !may_write,
      };
      uses[i] = (struct sim_mapping_use){object->written, buffer->userptr};
      request->buffers[i] = buffer;
      buffer->references++;

      if (!check_coherence(submission->gpu, object, &request->fault))
         request->doomed = true;
   }
   request->batch.memory.num_mappings = count;
   return 0;
}

static int
prepare(struct submission *submission, struct sim_request *request)
{
   int result;

   if ((result = check_arguments(submission)) ||
       (result = check_fences(submission)) ||
       (result = look_up_objects(submission)))
      return result;
   if (sim_fault_strikes(SIM_FAULT_ENOMEM_EXEC))
      return -ENOMEM;

   result = place_objects(submission);
   if (result == -ENOSPC) {
      sim_space_evict_all(submission->context->space);
      result = place_objects(submission);
   }

   if (result || (result = relocate_all(submission)) ||
       (result = parse_batch(submission, &request->batch)))
      return result;
   return describe_memory(submission, request);
}

int
sim_ioctl_execbuffer(struct sim_file *file,
                     struct drm_i915_gem_execbuffer2 *args)
{
   struct submission submission = {
      .file = file,
      .gpu = file->device->gpu,
      .args = args,
   };
   struct sim_request *request = calloc(1, sizeof(*request));
   if (!request)
      return -ENOMEM;

   int result = prepare(&submission, request);
   for (unsigned i = 0; i < submission.num_objects; i++)
      submission.objects[i].buffer->exec_index = 0;
   free(submission.objects);
   if (result) {
      sim_request_free(request);
      return result;
   }

   /* Requests run in the order of submission, which meets every wait. */
   request->context = submission.context;
   request->context->references++;
   const uint64_t number = sim_request_submit(request);

   for (unsigned i = 0; i < submission.num_fences; i++) {
      const struct drm_i915_gem_exec_fence *fence = &submission.fences[i];
      struct sim_syncobj *syncobj =
         sim_handles_get(&file->syncobjs, fence->handle);

      if (syncobj && (fence->flags & I915_EXEC_FENCE_SIGNAL))
         sim_syncobj_set(syncobj, number);
   }

   if (args->flags & I915_EXEC_FENCE_OUT) {
      int fd = sim_request_export(number);
      if (fd < 0)
         return fd;
      args->rsvd2 = (uint32_t)args->rsvd2 | (uint64_t)fd << 32;
   }
   return 0;
}
