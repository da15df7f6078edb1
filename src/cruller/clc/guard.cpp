/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Keeps the compiler's accidents from the application. A job gets a stack that
 * is large whatever thread called us, and LLVM's fatal errors, which would end
 * the process, end only the job.
 *
 * LLVM's reader trusts its input, and damaged bitcode can make it write through
 * wild pointers. No handler can undo that, so a child process goes first.
 */

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <new>
#include <stdexcept>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define __sanitizer_start_switch_fiber(...)
#define __sanitizer_finish_switch_fiber(...)
#define __asan_handle_no_return()
#endif

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/raw_ostream.h>

#include "util/ralloc.h"

#include "clc.h"

namespace {

struct guarded_work {
   clc_job *job;
   void (*work)(void *);
   void *data;

   ucontext_t caller;
   bool finished;

   /* For AddressSanitizer. */
   const void *caller_stack;
   size_t caller_stack_size;
};

thread_local guarded_work *current;

void
return_to_caller()
{
   __asan_handle_no_return();
   __sanitizer_start_switch_fiber(nullptr, current->caller_stack,
                                  current->caller_stack_size);
   setcontext(&current->caller);
}

/* This LLVM is the module's own, so every error comes from a job. */
void
on_fatal_error(void *, const char *reason, bool)
{
   clc_error(current->job, "%s", reason);
   return_to_caller();
}

void
on_bad_alloc(void *, const char *, bool)
{
   throw std::bad_alloc();
}

void
start()
{
   __sanitizer_finish_switch_fiber(nullptr, &current->caller_stack,
                                   &current->caller_stack_size);
   try {
      current->work(current->data);
      current->finished = true;
   } catch (const std::bad_alloc &) {
      clc_error(current->job, "the compiler ran out of memory");
   } catch (const std::length_error &) {
      clc_error(current->job, "the compiler ran out of memory");
   }
   return_to_caller();
}

/* What the child tells its parent. Its exit status would not do, since the
 * application may reap it first.
 */
struct report {
   bool finished;
   char log[4000];
};

void
lower_limit(int resource, rlim_t value)
{
   rlimit limit;

   if (getrlimit(resource, &limit) == 0 && value < limit.rlim_cur) {
      limit.rlim_cur = limit.rlim_max = value;
      setrlimit(resource, &limit);
   }
}

/* Sound bitcode needs a small part of these allowances. */
void
limit_child(size_t size)
{
   const unsigned seconds = 2 + (size >> 19);
   const rlim_t bytes = CLC_STACK_BYTES + (256ull << 20) + 256ull * size;
   unsigned long pages;

   lower_limit(RLIMIT_CPU, seconds);

   /* It could wait for a lock that another thread held at the fork. */
   alarm(30 * seconds);

   if (FILE *usage = fopen("/proc/self/statm", "r")) {
      if (fscanf(usage, "%lu", &pages) == 1)
         lower_limit(RLIMIT_AS, pages * getpagesize() + bytes);
      fclose(usage);
   }
}

/* The child runs no handler of the application's, and dies in silence. */
void
isolate_child()
{
   sigset_t blocked;

   sigfillset(&blocked);
   for (const int fatal : {SIGABRT, SIGALRM}) {
      signal(fatal, SIG_DFL);
      sigdelset(&blocked, fatal);
   }

   sigprocmask(SIG_SETMASK, &blocked, nullptr);
   prctl(PR_SET_DUMPABLE, 0);
   close(STDERR_FILENO);
}

} // namespace

/* The module's static objects are never destroyed, because one thread may be
 * building while another exits. The linker sends their registrations here.
 */
extern "C" int __wrap___cxa_atexit(void (*)(void *), void *, void *);

int
__wrap___cxa_atexit(void (*)(void *), void *, void *)
{
   return 0;
}

bool
clc_run_guarded(clc_job *job, void (*work)(void *), void *data)
{
   static std::once_flag once;
   std::call_once(once, [] {
      llvm::install_fatal_error_handler(on_fatal_error);
      llvm::install_bad_alloc_error_handler(on_bad_alloc);
   });

   void *stack =
      mmap(nullptr, CLC_STACK_BYTES, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
   if (stack == MAP_FAILED)
      return clc_error(job, "the compiler ran out of memory");

   /* A huge page would cost more to clear than a small build does. */
   madvise(stack, CLC_STACK_BYTES, MADV_NOHUGEPAGE);
   mprotect(stack, getpagesize(), PROT_NONE);

   guarded_work guarded = {job, work, data, {}, false, nullptr, 0};
   ucontext_t context;

   getcontext(&context);
   context.uc_stack.ss_sp = stack;
   context.uc_stack.ss_size = CLC_STACK_BYTES;
   context.uc_link = nullptr;
   makecontext(&context, start, 0);

   current = &guarded;
   __sanitizer_start_switch_fiber(nullptr, stack, CLC_STACK_BYTES);
   swapcontext(&guarded.caller, &context);
   __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
   current = nullptr;

   munmap(stack, CLC_STACK_BYTES);
   return guarded.finished;
}

bool
clc_survives_reading(clc_job *job, void (*work)(void *), void *data,
                     size_t size)
{
   void *page = mmap(nullptr, sizeof(report), PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
   if (page == MAP_FAILED)
      return clc_error(job, "the compiler ran out of memory");

   report *outcome = static_cast<report *>(page);
   const pid_t child = fork();

   if (child == 0) {
      limit_child(size);
      isolate_child();

      job->result->log[0] = '\0';

      /* The reader prints what is wrong with debug information, and goes on. */
      const uint64_t printed = llvm::errs().tell();
      outcome->finished =
         clc_run_guarded(job, work, data) && llvm::errs().tell() == printed;
      snprintf(outcome->log, sizeof(outcome->log), "%s", job->result->log);
      _exit(0);
   }

   while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR)
      continue;

   const bool survived = child < 0 || (outcome->finished && !outcome->log[0]);

   ralloc_strncat(&job->result->log, outcome->log, sizeof(outcome->log));
   if (!survived && !outcome->finished)
      clc_error(job, "the input is not valid LLVM IR: its bitcode is damaged");

   munmap(page, sizeof(report));
   return survived;
}
