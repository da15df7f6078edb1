/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Inlines every call into the kernels, after checking that this can end: no
 * recursion, no undefined function, and a bounded size.
 *
 * Calls are inlined from the kernels down, so each instruction of the result
 * is copied once, however deep the calls nest. The exception is a function
 * with private variables that its callees point to. It is flattened first,
 * since promoting a variable takes time in step with the whole function.
 */

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "cruller/translate/translate.h"

#include "call_frames.h"
#include "clc.h"
#include "llvm_version.h"

using namespace llvm;

namespace {

bool
is_kernel(const Function &function)
{
   return function.getCallingConv() == CallingConv::SPIR_KERNEL &&
          !function.isDeclaration();
}

bool
has_variables(const Function &function)
{
   return isa<AllocaInst>(function.front().front());
}

std::string
source_name(const Value &value)
{
   return demangle(value.getName().str());
}

/* NULL unless this calls a function that has a body. */
Function *
defined_callee(const Instruction &instruction)
{
   const auto *call = dyn_cast<CallInst>(&instruction);
   Function *callee = call ? call->getCalledFunction() : nullptr;

   return callee && !callee->isDeclaration() ? callee : nullptr;
}

/* Walks the call graph, and lists callees before their callers. */
class call_checker {
 public:
   explicit call_checker(clc_job *job) : job(job)
   {
   }

   std::vector<Function *> order;

   bool visit(Function &function)
   {
      const auto [entry, is_new] = finished.try_emplace(&function, false);
      if (!is_new)
         return entry->second || report_recursion(function);

      path.push_back(&function);
      for (Instruction &instruction : instructions(function)) {
         auto *call = dyn_cast<CallBase>(&instruction);
         if (call && !visit_call(*call))
            return false;
      }
      path.pop_back();

      finished[&function] = true;
      order.push_back(&function);
      return true;
   }

 private:
   bool visit_call(CallBase &call)
   {
      auto *callee = dyn_cast<Function>(call.getCalledOperand());

      if (!callee) {
         return clc_error(job, "'%s' has %s, which is not supported",
                          source_name(*path.back()).c_str(),
                          call.isInlineAsm() ? "inline assembly"
                                             : "an indirect call");
      }

      if (callee->getFunctionType() != call.getFunctionType())
         return report_call("function '%s' has other types than in '%s'", call);

      if (!callee->isDeclaration())
         return visit(*callee);

      return callee->isIntrinsic() || clc_hides_divisor(wrap(callee)) ||
             clc_library_size(wrap(callee)) ||
             translate_knows_function(callee->getName().data()) ||
             report_call("undefined function '%s', called by '%s'", call);
   }

   bool report_call(const char *format, const CallBase &call)
   {
      return clc_error(job, format,
                       source_name(*call.getCalledOperand()).c_str(),
                       source_name(*path.back()).c_str());
   }

   bool report_recursion(const Function &function)
   {
      std::string cycle;

      for (auto step = find(path, &function); step != path.end(); ++step)
         cycle += source_name(**step) + " -> ";

      return clc_error(job, "OpenCL C does not allow recursion: %s%s",
                       cycle.c_str(), source_name(function).c_str());
   }

   clc_job *job;
   DenseMap<Function *, bool> finished;
   std::vector<Function *> path;
};

bool
check_size(clc_job *job, const std::vector<Function *> &order)
{
   DenseMap<Function *, uint64_t> sizes;
   uint64_t total = 0;

   for (Function *function : order) {
      uint64_t size = 0;

      for (const Instruction &instruction : instructions(function))
         size += 1 + sizes.lookup(defined_callee(instruction));

      sizes[function] = size;
      total += is_kernel(*function) ? size : 0;

      if (std::max(size, total) > CLC_MAX_INSTRUCTIONS) {
         return clc_error(job,
                          "with '%s' inlined, the program passes the limit of "
                          "%u instructions",
                          source_name(*function).c_str(), CLC_MAX_INSTRUCTIONS);
      }
   }

   return true;
}

bool
inline_into(clc_job *job, Function &caller)
{
   /* Each with the start of its frame. The last goes first, so that splitting
    * its block moves little.
    */
   std::vector<std::pair<CallBase *, uint64_t>> calls;
   call_frames frames;

   for (Instruction &instruction : instructions(caller)) {
      if (defined_callee(instruction))
         calls.emplace_back(cast<CallBase>(&instruction), 0);
   }

   while (!calls.empty()) {
      const auto [call, frame_start] = calls.back();
      calls.pop_back();

      InlineFunctionInfo info;
      const InlineResult result = llvm_version::inline_call(*call, info);

      if (!result.isSuccess()) {
         return clc_error(job, "cannot inline '%s': %s",
                          source_name(*call->getCalledOperand()).c_str(),
                          result.getFailureReason());
      }

      const uint64_t frame_end = frames.add(info.StaticAllocas, frame_start);

      for (CallBase *inner : info.InlinedCallSites) {
         if (defined_callee(*inner))
            calls.emplace_back(inner, frame_end);
      }
   }

   frames.share(caller);
   return true;
}

void
remove_unused(Module &module)
{
   for (GlobalVariable &variable : make_early_inc_range(module.globals())) {
      if (variable.hasAppendingLinkage())
         variable.eraseFromParent();
   }

   for (Function &function : module) {
      if (!is_kernel(function) && !function.isDeclaration())
         function.deleteBody();
   }

   for (GlobalObject &object : make_early_inc_range(module.global_objects())) {
      const auto *function = dyn_cast<Function>(&object);

      object.removeDeadConstantUsers();
      if (object.use_empty() && !(function && is_kernel(*function)))
         object.eraseFromParent();
   }
}

} // namespace

bool
clc_inline_all(clc_job *job, bool tidy_first)
{
   Module &module = *unwrap(job->module);
   call_checker checker(job);

   for (Function &function : module) {
      if (is_kernel(function) && !checker.visit(function))
         return false;
   }

   for (Function *function : checker.order) {
      /* The inliner would turn these into scopes that no pass of ours reads. */
      for (Argument &argument : function->args()) {
         if (!is_kernel(*function))
            argument.removeAttr(Attribute::NoAlias);
      }

      if (tidy_first && has_variables(*function))
         clc_tidy(job, wrap(function));
   }

   if (!check_size(job, checker.order))
      return false;

   for (Function *function : checker.order) {
      const bool early = tidy_first && has_variables(*function) &&
                         !is_kernel(*function) &&
                         any_of(instructions(function), defined_callee);

      if ((early || is_kernel(*function)) && !inline_into(job, *function))
         return false;
      if (early)
         clc_tidy(job, wrap(function));
   }

   remove_unused(module);

   for (const GlobalVariable &variable : module.globals()) {
      if (variable.isDeclaration()) {
         return clc_error(job, "undefined variable '%s'",
                          source_name(variable).c_str());
      }
   }

   return true;
}
