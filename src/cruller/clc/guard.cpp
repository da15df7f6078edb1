/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Keeps the compiler's accidents from the application. A job gets a stack that
 * is large whatever thread called us, and LLVM's fatal errors, which would end
 * the process, end only the job.
 */

#include <mutex>
#include <new>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <llvm/Support/ErrorHandling.h>

#include "clc.h"

namespace {

struct guarded_work {
   clc_job *job;
   void (*work)(void *);
   void *data;

   ucontext_t caller;
   bool finished;
};

thread_local guarded_work *current;

/* This LLVM is the module's own, so every error comes from a job. */
void
on_fatal_error(void *, const char *reason, bool)
{
   clc_abandon(reason);
}

void
on_bad_alloc(void *, const char *, bool)
{
   throw std::bad_alloc();
}

void
start()
{
   try {
      current->work(current->data);
      current->finished = true;
   } catch (const std::bad_alloc &) {
      clc_error(current->job, "the compiler ran out of memory");
   }
}

} // namespace

void
clc_abandon(const char *reason)
{
   clc_error(current->job, "%s", reason);
   setcontext(&current->caller);
   __builtin_unreachable();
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

   guarded_work guarded = {job, work, data, {}, false};
   ucontext_t context;

   getcontext(&context);
   context.uc_stack.ss_sp = stack;
   context.uc_stack.ss_size = CLC_STACK_BYTES;
   context.uc_link = &guarded.caller;
   makecontext(&context, start, 0);

   current = &guarded;
   swapcontext(&guarded.caller, &context);
   current = nullptr;

   munmap(stack, CLC_STACK_BYTES);
   return guarded.finished;
}
