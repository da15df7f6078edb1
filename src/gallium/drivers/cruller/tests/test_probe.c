/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds the GPUs among the simulated render nodes. The arguments give the EUs
 * and subslices that each should have. Nothing may be printed on the way.
 */

#include <stdlib.h>
#include <unistd.h>

#include "client.h"
#include "cruller/util/cruller_test.h"

int
main(int argc, char **argv)
{
   struct pipe_screen *screens[4];
   FILE *output = tmpfile();
   const int saved_stdout = dup(STDOUT_FILENO),
             saved_stderr = dup(STDERR_FILENO);

   dup2(fileno(output), STDOUT_FILENO);
   dup2(fileno(output), STDERR_FILENO);
   const unsigned count = cruller_drm_probe(screens, ARRAY_SIZE(screens));
   fflush(stdout);
   dup2(saved_stdout, STDOUT_FILENO);
   dup2(saved_stderr, STDERR_FILENO);

   CHECK_EQ(lseek(fileno(output), 0, SEEK_END), 0);
   if (!CHECK_EQ(count, argc - 1))
      return test_result();

   for (unsigned i = 0; i < count; i++) {
      const struct cruller_device_info *info =
         cruller_screen_device_info(screens[i]);
      struct pipe_context *context =
         screens[i]->context_create(screens[i], NULL, 0);
      struct pipe_resource *buffer = client_buffer(context, 1 << 20, NULL);
      char shape[32];

      snprintf(shape, sizeof(shape), "%u/%u", info->eu_count,
               info->subslice_count);
      CHECK_STR(shape, argv[i + 1]);

      uint32_t megahertz;
      screens[i]->get_compute_param(screens[i], PIPE_SHADER_IR_NATIVE,
                                    PIPE_COMPUTE_CAP_MAX_CLOCK_FREQUENCY,
                                    &megahertz);
      CHECK(megahertz >= 600);

      context->clear_buffer(context, buffer, 0, 1 << 20, "yes", 4);
      CHECK_EQ(client_finish(context), 0);
      CHECK_STR((char *)client_map(context, buffer) + (1 << 20) - 4, "yes");

      client_release(buffer);
      context->destroy(context);
      screens[i]->destroy(screens[i]);
   }

   fclose(output);
   return test_result();
}
