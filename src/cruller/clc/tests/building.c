/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

#include "building.h"

#include <ftw.h>
#include <unistd.h>

static char folder[] = P_tmpdir "/cruller-test-XXXXXX";

static int
remove_entry(const char *path, const struct stat *status, int kind,
             struct FTW *place)
{
   return remove(path);
}

static void
remove_folder(void)
{
   nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void
enter_scratch_folder(void)
{
   if (!CHECK(mkdtemp(folder) && chdir(folder) == 0))
      exit(test_result());

   atexit(remove_folder);
}
