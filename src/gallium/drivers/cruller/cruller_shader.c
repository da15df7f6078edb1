/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Makes compute states, from a program object or by compiling an IR.
 */

#include "cruller_shader.h"

#include "cruller/note.h"
#include "cruller_context.h"
#include "cruller_nir.h"
#include "cruller_program.h"
#include "util/ralloc.h"
#include "util/u_debug.h"
#include "util/u_inlines.h"

#define KERNEL_ALIGNMENT 64

/* The EU prefetches past a kernel's last instruction. */
#define PREFETCH_BYTES 512

static struct cruller_note
note_for(const struct cruller_kernel *kernel)
{
   const struct cruller_code *code = &kernel->code;
   const uint32_t lines_offset = align(code->size, 8) + PREFETCH_BYTES;

   return (struct cruller_note){
      .magic = CRULLER_NOTE_MAGIC,
      .code_size = code->size,
      .lines_offset = lines_offset,
      .num_lines = code->num_lines,
      .name_offset = lines_offset + code->num_lines * sizeof(*code->lines),
      .uses_sub_group_barrier = code->uses_sub_group_barrier,
   };
}

static bool
upload_code(struct cruller_winsys *ws, struct cruller_shader *shader)
{
   const struct cruller_program *program = shader->program;
   uint64_t size = 0;

   for (unsigned i = 0; i < program->num_kernels; i++) {
      const struct cruller_kernel *kernel = &program->kernels[i];

      size = align64(size + CRULLER_NOTE_DISTANCE, KERNEL_ALIGNMENT);
      shader->kernel_offsets[i] = size;
      size += note_for(kernel).name_offset + strlen(kernel->name) + 1;
   }

   shader->code = cruller_bo_create(ws, size, CRULLER_BO_LOW);
   if (!shader->code)
      return false;

   memset(shader->code->map, 0, size);
   for (unsigned i = 0; i < program->num_kernels; i++) {
      const struct cruller_kernel *kernel = &program->kernels[i];
      const struct cruller_note note = note_for(kernel);
      uint8_t *start = shader->code->map + shader->kernel_offsets[i];

      memcpy(start - CRULLER_NOTE_DISTANCE, &note, sizeof(note));
      memcpy(start, kernel->code.data, note.code_size);
      memcpy(start + note.name_offset, kernel->name, strlen(kernel->name) + 1);
      if (note.num_lines) {
         memcpy(start + note.lines_offset, kernel->code.lines,
                note.name_offset - note.lines_offset);
      }
   }
   return true;
}

static bool
upload_constants(struct cruller_winsys *ws, struct cruller_shader *shader)
{
   const struct cruller_program *program = shader->program;
   const uint32_t tag = CRULLER_RELOCATED_POINTER_TAG;

   if (!program->constants_size)
      return true;

   struct cruller_bo *bo =
      cruller_bo_create(ws, program->constants_size,
                        program->variables_size ? CRULLER_BO_STAYS : 0);
   shader->constants = bo;
   if (!bo)
      return false;

   memcpy(bo->map, program->constants, program->constants_size);
   for (unsigned i = 0; i < program->num_constant_pointers; i++) {
      const uint32_t offset = program->constant_pointers[i];

      if (!cruller_bo_add_own_address(bo, offset))
         return false;
      if (ws->relocates)
         memcpy(bo->map + offset + sizeof(tag), &tag, sizeof(tag));
   }
   return true;
}

struct cruller_shader *
cruller_shader_create(struct cruller_screen *screen,
                      const struct cruller_program *program)
{
   struct cruller_shader *shader = rzalloc(NULL, struct cruller_shader);
   if (!shader)
      return NULL;

   pipe_reference_init(&shader->reference, 1);
   shader->program = program;
   shader->kernel_offsets =
      ralloc_array(shader, uint32_t, program->num_kernels);

   if (!shader->kernel_offsets || !upload_code(screen->ws, shader) ||
       !upload_constants(screen->ws, shader)) {
      cruller_shader_unref(shader);
      return NULL;
   }
   return shader;
}

void
cruller_shader_unref(struct cruller_shader *shader)
{
   if (shader && pipe_reference(&shader->reference, NULL)) {
      cruller_bo_unref(shader->code);
      cruller_bo_unref(shader->constants);
      ralloc_free(shader);
   }
}

static struct cruller_shader *
find_recent(struct cruller_screen *screen, const uint8_t *hash)
{
   struct cruller_shader *found = NULL;

   simple_mtx_lock(&screen->shader_lock);
   for (unsigned i = 0; i < CRULLER_RECENT_SHADERS && !found; i++) {
      struct cruller_shader *shader = screen->recent_shaders[i];

      if (shader && !memcmp(shader->hash, hash, sizeof(shader->hash))) {
         pipe_reference(NULL, &shader->reference);
         found = shader;
      }
   }
   simple_mtx_unlock(&screen->shader_lock);
   return found;
}

static void
add_recent(struct cruller_screen *screen, struct cruller_shader *shader)
{
   simple_mtx_lock(&screen->shader_lock);
   const unsigned slot = screen->next_recent_shader++ % CRULLER_RECENT_SHADERS;

   pipe_reference(NULL, &shader->reference);
   cruller_shader_unref(screen->recent_shaders[slot]);
   screen->recent_shaders[slot] = shader;
   simple_mtx_unlock(&screen->shader_lock);
}

static struct disk_cache *
get_disk_cache(struct cruller_screen *screen)
{
   simple_mtx_lock(&screen->shader_lock);
   if (!screen->disk_cache)
      screen->disk_cache = cruller_cache_create();
   struct disk_cache *cache = screen->disk_cache;
   simple_mtx_unlock(&screen->shader_lock);
   return cache;
}

struct cruller_shader *
cruller_shader_compile(struct cruller_screen *screen,
                       const struct cruller_input *input, char **log)
{
   uint8_t hash[SHA1_DIGEST_LENGTH];

   *log = NULL;
   _mesa_sha1_compute(input->data, input->size, hash);

   struct cruller_shader *shader = find_recent(screen, hash);
   void *mem_ctx = shader ? NULL : ralloc_context(NULL);
   if (!mem_ctx)
      return shader;

   const struct cruller_request request = {
      .target = screen->info.target,
      .type = CRULLER_BINARY_EXECUTABLE,
      .inputs = input,
      .num_inputs = 1,
   };
   struct cruller_result result;

   if (cruller_build(get_disk_cache(screen), &request, mem_ctx, &result) ==
       CRULLER_SUCCESS)
      shader = cruller_shader_create(screen, result.binary->program);

   if (shader) {
      ralloc_steal(shader, result.binary->program);
      shader->origin = input->kind == CRULLER_INPUT_NIR ? CRULLER_FROM_NIR
                                                        : CRULLER_FROM_BITCODE;
      memcpy(shader->hash, hash, sizeof(hash));
      add_recent(screen, shader);
   }

   const char *text =
      result.binary && !shader ? "error: out of GPU memory\n" : result.log;

   *log = text ? strdup(text) : NULL;
   ralloc_free(mem_ctx);
   return shader;
}

static struct cruller_shader *
compile_bitcode(struct cruller_screen *screen,
                const struct pipe_binary_program_header *bitcode, char **log)
{
   const struct cruller_input input = {CRULLER_INPUT_BITCODE, NULL,
                                       bitcode->blob, bitcode->num_bytes};

   return cruller_shader_compile(screen, &input, log);
}

static struct cruller_shader *
create_native(struct cruller_screen *screen,
              const struct cruller_compute_program *native)
{
   const struct cruller_shader *sibling = native->sibling;
   const struct cruller_program *program = native->program;

   if (!sibling || !program->variables_size)
      return cruller_shader_create(screen, program);
   if (sibling->program->constants_size != program->constants_size)
      return NULL;

   struct cruller_shader *shader = cruller_shader_create(screen, program);
   if (shader) {
      cruller_bo_unref(shader->constants);
      shader->constants = cruller_bo_ref(sibling->constants);
   }
   return shader;
}

static void *
create_compute_state(struct pipe_context *context,
                     const struct pipe_compute_state *state)
{
   struct cruller_screen *screen = cruller_screen(context->screen);
   const struct pipe_binary_program_header *header = state->prog;

   if (state->ir_type == PIPE_SHADER_IR_NIR)
      return cruller_nir_create(context, (struct nir_shader *)state->prog);
   if (state->ir_type != PIPE_SHADER_IR_NATIVE)
      return NULL;

   if (!header->num_bytes)
      return create_native(screen, state->prog);

   char *log;
   struct cruller_shader *shader = compile_bitcode(screen, header, &log);

   if (!shader && log)
      util_debug_message(&context->debug, ERROR, "%s", log);
   free(log);
   return shader;
}

static void
bind_compute_state(struct pipe_context *context, void *shader)
{
   cruller_context(context)->shader = shader;
}

static void
delete_compute_state(struct pipe_context *context, void *shader)
{
   cruller_shader_unref(shader);
}

static bool
check_compute_program(struct pipe_screen *screen,
                      const struct pipe_compute_state *state,
                      unsigned num_kernels,
                      struct pipe_compute_kernel_info *infos, char **log)
{
   struct cruller_shader *shader =
      compile_bitcode(cruller_screen(screen), state->prog, log);
   bool is_valid = shader && shader->program->num_kernels == num_kernels;

   for (unsigned i = 0; is_valid && i < num_kernels; i++) {
      const struct cruller_kernel *kernel = &shader->program->kernels[i];
      const struct cruller_code *code = &kernel->code;
      const char *limit = cruller_exceeded_limit(screen, kernel);

      if (limit) {
         free(*log);
         if (asprintf(log, "error: kernel '%s' cannot run: %s\n", kernel->name,
                      limit) < 0)
            *log = NULL;
         is_valid = false;
      }

      infos[i] = (struct pipe_compute_kernel_info){
         .static_shared_mem = kernel->static_local_size,
         .private_memory =
            (code->private_size + code->scratch_size) / code->simd_width,
         .max_threads = cruller_max_group_size(screen, kernel),
         .preferred_simd_size = code->simd_width,
      };
   }

   cruller_shader_unref(shader);
   return is_valid;
}

void
cruller_shader_init_screen(struct pipe_screen *screen)
{
   screen->check_compute_program = check_compute_program;
}

void
cruller_shader_init_context(struct pipe_context *context)
{
   context->create_compute_state = create_compute_state;
   context->bind_compute_state = bind_compute_state;
   context->delete_compute_state = delete_compute_state;
}
