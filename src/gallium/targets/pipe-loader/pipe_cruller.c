/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * What Clover's pipe-loader looks for in pipe_cruller.so.
 */

#include "cruller/cruller_public.h"
#include "frontend/drm_driver.h"

PUBLIC const struct drm_driver_descriptor driver_descriptor = {
   .driver_name = "cruller",
   .create_screen = cruller_drm_screen_create,
};
