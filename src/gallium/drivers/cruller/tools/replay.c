/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * cruller-replay: runs each job of a capture again, and shows where memory
 * comes out differently.
 *
 * Every job starts from the memory that was captured for it, with each buffer
 * pinned where it was, so one difference does not spread to later jobs.
 */

#include "replay.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/intel_gem.h"
#include "cruller_screen.h"
#include "drm-uapi/i915_drm.h"
#include "util/ralloc.h"

#define MAX_DIFFERENCES 8

enum outcome {
   SAME,
   DIFFERENT,
   UNUSABLE
};

struct reader {
   const uint8_t *next;
   uint64_t remaining;
   bool overran;
};

static const void *
take(struct reader *reader, uint64_t size)
{
   const uint8_t *bytes = reader->next;

   reader->overran |= size > reader->remaining;
   if (reader->overran)
      return NULL;

   reader->next += size;
   reader->remaining -= size;
   return bytes;
}

static bool
parse_job(struct reader *reader, void *mem_ctx, struct replay_job *job)
{
   const struct cruller_capture_header *header = take(reader, sizeof(*header));

   if (!header || !header->num_buffers ||
       strncmp(header->magic, CRULLER_CAPTURE_MAGIC, sizeof(header->magic)) !=
          0)
      return false;

   const struct cruller_capture_buffer *facts =
      take(reader, header->num_buffers * sizeof(*facts));

   job->header = *header;
   job->buffers =
      facts ? rzalloc_array(mem_ctx, struct replay_buffer, header->num_buffers)
            : NULL;
   if (!job->buffers)
      return false;

   for (unsigned i = 0; i < header->num_buffers; i++) {
      if (!facts[i].size || facts[i].size % CRULLER_PAGE_SIZE ||
          facts[i].size > UINT32_MAX)
         return false;

      job->buffers[i].facts = facts[i];
      if (!facts[i].is_volatile && facts[i].is_written)
         job->buffers[i].before = take(reader, facts[i].size);
   }

   for (unsigned i = 0; i < header->num_buffers; i++) {
      if (!facts[i].is_volatile)
         job->buffers[i].after = take(reader, facts[i].size);
      if (!facts[i].is_written)
         job->buffers[i].before = job->buffers[i].after;
   }

   return !reader->overran && !reader->remaining && job->buffers[0].before &&
          header->command_bytes <= facts[0].size;
}

/* Whether it ran to its end. */
static bool
execute(int fd, const struct replay_job *job, struct cruller_bo **bos,
        void *mem_ctx)
{
   const uint32_t count = job->header.num_buffers;
   struct drm_i915_gem_exec_object2 *objects =
      rzalloc_array(mem_ctx, struct drm_i915_gem_exec_object2, count);
   uint32_t context_id;

   if (!objects || !intel_gem_create_context(fd, &context_id))
      return false;

   for (unsigned i = 0; i < count; i++) {
      const struct cruller_capture_buffer *facts = &job->buffers[i].facts;

      objects[i].handle = bos[i]->handle;
      objects[i].offset = facts->address;
      objects[i].flags =
         EXEC_OBJECT_PINNED | (facts->is_written ? EXEC_OBJECT_WRITE : 0) |
         (bos[i]->ws->relocates ? 0 : EXEC_OBJECT_SUPPORTS_48B_ADDRESS);
   }

   struct drm_i915_gem_execbuffer2 execbuffer = {
      .buffers_ptr = (uintptr_t)objects,
      .buffer_count = count,
      .batch_len = job->header.command_bytes,
      .flags = I915_EXEC_RENDER | I915_EXEC_BATCH_FIRST,
      .rsvd1 = context_id,
   };
   struct drm_i915_gem_wait wait = {.bo_handle = bos[0]->handle,
                                    .timeout_ns = -1};
   struct drm_i915_reset_stats stats = {.ctx_id = context_id};

   const bool completed =
      !intel_ioctl(fd, DRM_IOCTL_I915_GEM_EXECBUFFER2, &execbuffer) &&
      !intel_ioctl(fd, DRM_IOCTL_I915_GEM_WAIT, &wait) &&
      !intel_ioctl(fd, DRM_IOCTL_I915_GET_RESET_STATS, &stats) &&
      !stats.batch_active && !stats.batch_pending;

   intel_gem_destroy_context(fd, context_id);
   return completed;
}

static bool
differs(const struct replay_buffer *buffer, const struct cruller_bo *bo)
{
   return buffer->after && memcmp(buffer->after, bo->map, bo->size) != 0;
}

static void
print_differences(const struct replay_buffer *buffer,
                  const struct cruller_bo *bo)
{
   const uint32_t *before = (const uint32_t *)buffer->before;
   const uint32_t *captured = (const uint32_t *)buffer->after;
   const uint32_t *replayed = (const uint32_t *)bo->map;
   size_t count = 0;

   printf("  buffer at %#" PRIx64 ", of %" PRIu64 " bytes:\n"
          "        offset    before  captured  replayed\n",
          buffer->facts.address, bo->size);

   for (size_t i = 0; i < bo->size / 4; i++) {
      if (captured[i] != replayed[i] && count++ < MAX_DIFFERENCES) {
         printf("    %10zu  %08x  %08x  %08x\n", i * 4, before[i], captured[i],
                replayed[i]);
      }
   }
   printf("    %zu dwords differ\n", count);
}

static enum outcome
compare(const char *name, const struct replay_job *job,
        struct replay_decoder *decoder, struct cruller_bo **bos, bool completed)
{
   const char *const endings[] = {"failed", "completed"};
   bool same = completed == !!job->header.completed;

   for (unsigned i = 0; i < job->header.num_buffers; i++)
      same &= !differs(&job->buffers[i], bos[i]);
   if (same)
      return SAME;

   printf("%s differs. Kernels:", name);
   replay_name_kernels(decoder, job, stdout);
   printf("  it %s when captured, and %s now\n",
          endings[!!job->header.completed], endings[completed]);

   for (unsigned i = 0; i < job->header.num_buffers; i++) {
      if (differs(&job->buffers[i], bos[i]))
         print_differences(&job->buffers[i], bos[i]);
   }
   return DIFFERENT;
}

static enum outcome
replay(struct cruller_winsys *ws, const char *name,
       const struct replay_job *job, struct replay_decoder *decoder,
       void *mem_ctx)
{
   const uint32_t count = job->header.num_buffers;
   struct cruller_bo **bos = rzalloc_array(mem_ctx, struct cruller_bo *, count);
   enum outcome outcome = UNUSABLE;
   unsigned made = 0;

   for (; bos && made < count; made++) {
      const struct replay_buffer *buffer = &job->buffers[made];

      bos[made] = cruller_bo_create(ws, buffer->facts.size, 0);
      if (!bos[made])
         break;
      if (buffer->before)
         memcpy(bos[made]->map, buffer->before, buffer->facts.size);
   }

   if (bos && made == count)
      outcome =
         compare(name, job, decoder, bos, execute(ws->fd, job, bos, mem_ctx));
   else
      fprintf(stderr, "cruller-replay: %s: out of memory\n", name);

   for (unsigned i = 0; i < made; i++)
      cruller_bo_unref(bos[i]);
   cruller_bo_free_idle(ws);
   return outcome;
}

struct session {
   /* NULL when only decoding. */
   struct cruller_winsys *ws;

   struct replay_decoder *decoder;
   uint32_t pci_device_id;
};

static enum outcome
process_job(struct session *session, const char *path, struct reader reader,
            void *mem_ctx)
{
   struct replay_job job;

   if (!parse_job(&reader, mem_ctx, &job)) {
      fprintf(stderr, "cruller-replay: %s is cut short or damaged\n", path);
      return UNUSABLE;
   }

   if (!session->decoder ||
       job.header.pci_device_id != session->pci_device_id) {
      replay_decoder_destroy(session->decoder);
      session->pci_device_id = job.header.pci_device_id;
      session->decoder = replay_decoder_create(session->pci_device_id);
   }
   if (!session->decoder) {
      fprintf(stderr, "cruller-replay: %s is from an unknown GPU\n", path);
      return UNUSABLE;
   }

   if (session->ws)
      return replay(session->ws, path, &job, session->decoder, mem_ctx);

   printf("%s\n", path);
   return replay_decode(session->decoder, &job, stdout) ? DIFFERENT : SAME;
}

static enum outcome
process_file(struct session *session, const char *directory, const char *name)
{
   char *path = ralloc_asprintf(NULL, "%s/%s", directory, name);
   const int fd = open(path, O_RDONLY | O_CLOEXEC);
   enum outcome outcome = UNUSABLE;
   struct stat status;

   if (fd < 0 || fstat(fd, &status)) {
      fprintf(stderr, "cruller-replay: %s: %s\n", path, strerror(errno));
   } else {
      void *map = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
      const size_t size = map == MAP_FAILED ? 0 : status.st_size;

      outcome = process_job(session, path, (struct reader){map, size}, path);
      if (size)
         munmap(map, size);
   }

   if (fd >= 0)
      close(fd);
   ralloc_free(path);
   return outcome;
}

static int
is_job(const struct dirent *entry)
{
   const char *suffix = strrchr(entry->d_name, '.');

   return suffix && !strcmp(suffix, CRULLER_CAPTURE_SUFFIX);
}

int
main(int argc, char **argv)
{
   const bool decodes = argc == 3 && !strcmp(argv[1], "--decode");
   const char *directory = argv[argc - 1];
   struct pipe_screen *screen = NULL;
   struct session session = {0};
   struct dirent **entries;

   if (argc != 2 + decodes || directory[0] == '-') {
      fputs("usage: cruller-replay [--decode] CAPTURE_DIR\n", stderr);
      return UNUSABLE;
   }

   const int num_jobs = scandir(directory, &entries, is_job, alphasort);
   if (num_jobs <= 0) {
      fprintf(stderr, "cruller-replay: %s: %s\n", directory,
              num_jobs ? strerror(errno) : "no captured jobs");
      return UNUSABLE;
   }

   if (!decodes) {
      if (!cruller_drm_probe(&screen, 1)) {
         fputs("cruller-replay: no supported GPU can be opened\n", stderr);
         return UNUSABLE;
      }
      session.ws = cruller_screen(screen)->ws;
   }

   unsigned counts[UNUSABLE + 1] = {0};
   for (int i = 0; i < num_jobs; i++) {
      counts[process_file(&session, directory, entries[i]->d_name)]++;
      free(entries[i]);
   }

   printf("%d jobs: %u %s, %u could not be read\n", num_jobs, counts[DIFFERENT],
          decodes ? "have bits of no known field" : "differ", counts[UNUSABLE]);

   free(entries);
   replay_decoder_destroy(session.decoder);
   if (screen)
      screen->destroy(screen);
   return counts[UNUSABLE] ? UNUSABLE : counts[DIFFERENT] ? DIFFERENT : SAME;
}
