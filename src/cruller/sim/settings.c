/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Reads the environment, and keeps count for the faults that it asks for.
 */

#include "settings.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/macros.h"

static struct sim_settings settings;

static const char *const fault_names[SIM_FAULT_COUNT] = {
   [SIM_FAULT_EINTR] = "eintr",
   [SIM_FAULT_EAGAIN] = "eagain",
   [SIM_FAULT_HANG] = "hang",
   [SIM_FAULT_RESET] = "reset",
   [SIM_FAULT_ENOMEM_EXEC] = "enomem-exec",
   [SIM_FAULT_ENOMEM_CREATE] = "enomem-create",
   [SIM_FAULT_EACCES] = "eacces",
   [SIM_FAULT_LATE] = "late",
   [SIM_FAULT_YIELD_US] = "yield-us",
};

static struct {
   pthread_mutex_t lock;

   /* getenv() races with setenv(), so the variable is only read again if the
    * process started with it.
    */
   bool watched;
   char text[256];
   unsigned values[SIM_FAULT_COUNT], occasions[SIM_FAULT_COUNT];
} faults = {.lock = PTHREAD_MUTEX_INITIALIZER};

void
sim_log(const char *format, ...)
{
   char line[2048];
   va_list args;

   va_start(args, format);
   vsnprintf(line, sizeof(line), format, args);
   va_end(args);
   fprintf(stderr, "cruller-sim: %s\n", line);
}

void
sim_append(const char *path, const char *text, size_t length)
{
   int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);

   if (fd < 0 || write(fd, text, length) != (ssize_t)length)
      sim_log("cannot write %s: %s", path, strerror(errno));
   if (fd >= 0)
      close(fd);
}

static char *
copy_variable(const char *name)
{
   const char *value = getenv(name);
   return value && *value ? strdup(value) : NULL;
}

static uint64_t
number_variable(const char *name)
{
   const char *value = getenv(name);
   return value ? strtoull(value, NULL, 0) : 0;
}

static void
read_nodes(char *list)
{
   for (char *name; (name = strsep(&list, "+"));) {
      if (settings.num_nodes == SIM_MAX_NODES) {
         sim_log("CRULLER_SIM_GPU has more than %u nodes", SIM_MAX_NODES);
         return;
      }

      struct sim_node *node = &settings.nodes[settings.num_nodes];
      node->intel = strcmp(name, "other") != 0;
      if (!node->intel || sim_gpu_parse(name, &node->gpu))
         settings.num_nodes++;
      else
         sim_log("CRULLER_SIM_GPU: \"%s\" describes no GPU", name);
   }
}

static enum eu_engine
read_engine(void)
{
   static const char *const names[] = {
      [EU_ENGINE_ADAPTIVE] = "",
      [EU_ENGINE_NATIVE] = "native",
      [EU_ENGINE_QUICK] = "quick",
      [EU_ENGINE_REFERENCE] = "reference",
   };
   const char *name = getenv("CRULLER_SIM_ENGINE");

   for (unsigned i = 0; i < ARRAY_SIZE(names); i++) {
      if (!name || strcmp(name, names[i]) == 0)
         return i;
   }

   sim_log("CRULLER_SIM_ENGINE is not \"native\", \"quick\" or \"reference\"");
   return EU_ENGINE_ADAPTIVE;
}

static void
read_settings(void)
{
   char *nodes = copy_variable("CRULLER_SIM_GPU");
   if (!nodes)
      return;

   settings.active = true;
   read_nodes(nodes);
   free(nodes);

   const char *rules = getenv("CRULLER_SIM_RULES");
   if (rules && strcmp(rules, "strict") == 0)
      settings.rules = SIM_RULES_STRICT;
   else if (rules && strcmp(rules, "report") == 0)
      settings.rules = SIM_RULES_REPORT;
   else if (rules && *rules)
      sim_log("CRULLER_SIM_RULES is neither \"strict\" nor \"report\"");

   settings.engine = read_engine();
   settings.check = number_variable("CRULLER_SIM_CHECK");
   settings.profile = number_variable("CRULLER_SIM_PROFILE");
   settings.host_threads = number_variable("CRULLER_SIM_THREADS");
   settings.hang_instructions = number_variable("CRULLER_SIM_HANG");
   settings.memory_mib = number_variable("CRULLER_SIM_MEMORY");
   settings.stats = copy_variable("CRULLER_SIM_STATS");
   settings.coverage = copy_variable("CRULLER_SIM_COVERAGE");
   settings.dump = copy_variable("CRULLER_SIM_DUMP");
   faults.watched = getenv("CRULLER_SIM_FAULT") != NULL;
}

const struct sim_settings *
sim_settings(void)
{
   static pthread_once_t once = PTHREAD_ONCE_INIT;

   pthread_once(&once, read_settings);
   return &settings;
}

static void
parse_fault(char *item)
{
   const char *name = strsep(&item, "@");
   char *end = "";
   unsigned long value = item ? strtoul(item, &end, 10) : 1;

   for (unsigned i = 0; i < SIM_FAULT_COUNT; i++) {
      if (strcmp(name, fault_names[i]) == 0 && !*end && value > 0 &&
          value <= UINT_MAX) {
         faults.values[i] = value;
         return;
      }
   }
   if (*name)
      sim_log("CRULLER_SIM_FAULT: cannot understand \"%s\"", name);
}

static void
refresh_faults(void)
{
   const char *value = getenv("CRULLER_SIM_FAULT");
   char text[sizeof(faults.text)];

   snprintf(text, sizeof(text), "%s", value ? value : "");
   if (strcmp(text, faults.text) == 0)
      return;

   memcpy(faults.text, text, sizeof(text));
   memset(faults.values, 0, sizeof(faults.values));
   memset(faults.occasions, 0, sizeof(faults.occasions));
   for (char *list = text, *item; (item = strsep(&list, ","));)
      parse_fault(item);
}

unsigned
sim_fault_value(enum sim_fault fault)
{
   if (!faults.watched)
      return 0;

   pthread_mutex_lock(&faults.lock);
   refresh_faults();
   unsigned value = faults.values[fault];
   pthread_mutex_unlock(&faults.lock);
   return value;
}

bool
sim_fault_strikes(enum sim_fault fault)
{
   unsigned chosen = sim_fault_value(fault);
   if (!chosen)
      return false;

   pthread_mutex_lock(&faults.lock);
   bool strikes = ++faults.occasions[fault] == chosen;
   pthread_mutex_unlock(&faults.lock);
   return strikes;
}
