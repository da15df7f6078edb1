/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The LLVM pipeline: only what NIR cannot do as well, which is all that needs
 * to understand memory or to count a loop's trips.
 *
 * Nothing here threads jumps, unswitches or vectorises. Those trade structure
 * for speed on a CPU, and a SIMD machine pays for the structure.
 */

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/MemorySSA.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/PhiValues.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ProfileSummaryInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/LoopRotation.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>

#include "clc.h"
#include "llvm_version.h"
#include "machine_model.h"

using namespace llvm;

namespace {

class pass_runner {
 public:
   pass_runner()
   {
      add_analyses<PassInstrumentationAnalysis, AssumptionAnalysis, BasicAA,
                   address_space_analysis, BlockFrequencyAnalysis,
                   BranchProbabilityAnalysis, DominatorTreeAnalysis,
                   LoopAnalysis, MemorySSAAnalysis,
                   OptimizationRemarkEmitterAnalysis, PhiValuesAnalysis,
                   PostDominatorTreeAnalysis, ScalarEvolutionAnalysis>(
         functions);
      add_analyses<PassInstrumentationAnalysis>(loops);
      add_analyses<PassInstrumentationAnalysis, ProfileSummaryAnalysis>(
         modules);

      functions.registerPass([] {
         AAManager manager;
         manager.registerFunctionAnalysis<address_space_analysis>();
         manager.registerFunctionAnalysis<BasicAA>();
         return manager;
      });
      functions.registerPass([] {
         return TargetIRAnalysis([](const Function &function) {
            return TargetTransformInfo(
               gen_costs(function.getParent()->getDataLayout()));
         });
      });

      /* There is no C library: printf must not become puts. */
      functions.registerPass([] {
         TargetLibraryInfoImpl library;
         library.disableAllFunctions();
         return TargetLibraryAnalysis(library);
      });

      functions.registerPass(
         [&] { return ModuleAnalysisManagerFunctionProxy(modules); });
      functions.registerPass(
         [&] { return LoopAnalysisManagerFunctionProxy(loops); });
      loops.registerPass(
         [&] { return FunctionAnalysisManagerLoopProxy(functions); });
   }

   /* Says whether the pass changed anything. */
   template <typename Pass> bool run(Function &function, Pass pass)
   {
      const PreservedAnalyses preserved = pass.run(function, functions);

      functions.invalidate(function, preserved);
      return !preserved.areAllPreserved();
   }

   bool has_loops(Function &function)
   {
      return !functions.getResult<LoopAnalysis>(function).empty();
   }

   /* Reshaping a loop updates the dominators of the whole function. */
   uint64_t cost_of_reshaping(Function &function)
   {
      const LoopInfo &info = functions.getResult<LoopAnalysis>(function);

      return info.getLoopsInPreorder().size() * function.size();
   }

   void forget(Function &function)
   {
      functions.invalidate(function, PreservedAnalyses::none());
   }

 private:
   template <typename... Analyses, typename Manager>
   static void add_analyses(Manager &manager)
   {
      (manager.registerPass([] { return Analyses(); }), ...);
   }

   LoopAnalysisManager loops;
   FunctionAnalysisManager functions;
   ModuleAnalysisManager modules;
};

SimplifyCFGPass
simplify_cfg()
{
   /* Merging the tests of "a && b" leaves a plain if. */
   return {SimplifyCFGOptions().bonusInstThreshold(6).needCanonicalLoops(true)};
}

/* In a huge loop, hoisting takes quadratic time and only adds to the spills. */
struct hoist_invariants : PassInfoMixin<hoist_invariants> {
   static constexpr size_t max_loop_size = 2000;

   PreservedAnalyses run(Loop &loop, LoopAnalysisManager &manager,
                         LoopStandardAnalysisResults &results,
                         LPMUpdater &updater)
   {
      size_t size = 0;
      for (const BasicBlock *block : loop.blocks())
         size += block->size();

      if (size > max_loop_size)
         return PreservedAnalyses::all();

      return LICMPass(LICMOptions()).run(loop, manager, results, updater);
   }
};

/* LLVM takes "restrict" to mean that no call changes the memory, but across a
 * barrier other work-items do.
 */
void
drop_restrict_at_barriers(Function &kernel)
{
   const bool synchronises = any_of(instructions(kernel), [](Instruction &at) {
      const auto *call = dyn_cast<CallInst>(&at);
      const StringRef name = call ? call->getCalledOperand()->getName() : "";

      return name.contains("barrier") || name.contains("fence");
   });

   for (Argument &argument : kernel.args()) {
      if (synchronises)
         argument.removeAttr(Attribute::NoAlias);
   }
}

void
promote_variables(pass_runner &passes, Function &function)
{
   clc_promote_variables(wrap(&function));
   passes.forget(function);
   passes.run(function, llvm_version::sroa());
}

void
combine(pass_runner &passes, Function &function)
{
   clc_hide_comparisons(wrap(&function));
   passes.run(function, llvm_version::combine_once());
   clc_reveal_comparisons(wrap(&function));
}

void
simplify(pass_runner &passes, Function &kernel)
{
   promote_variables(passes, kernel);
   passes.run(kernel, EarlyCSEPass());

   /* Each round's quotients may be the next one's divisors. */
   for (int i = 0; i < 3 && clc_reveal_divisors(wrap(&kernel), false); i++) {
      passes.forget(kernel);
      passes.run(kernel, EarlyCSEPass());
   }

   passes.run(kernel, simplify_cfg());
   combine(passes, kernel);

   /* An array's indices may have turned out constant only now. */
   if (isa<AllocaInst>(kernel.getEntryBlock().front()) &&
       passes.run(kernel, llvm_version::sroa()))
      combine(passes, kernel);
}

/* Of cost_of_reshaping(). */
constexpr uint64_t rotation_budget = 300000, unrolling_budget = 2000000;

void
reshape_loops(pass_runner &passes, Function &kernel)
{
   const uint64_t cost = passes.cost_of_reshaping(kernel);

   if (cost <= rotation_budget)
      passes.run(kernel, createFunctionToLoopPassAdaptor(LoopRotatePass()));
   if (cost > unrolling_budget)
      return;

   const unsigned before = kernel.getInstructionCount();
   passes.run(
      kernel,
      LoopUnrollPass(
         LoopUnrollOptions().setPeeling(false).setPartial(false).setRuntime(
            false)));
   if (kernel.getInstructionCount() != before)
      simplify(passes, kernel);
}

/* Only now that the invariants are out are the loops' sizes known. */
void
overlap_loads(pass_runner &passes, Function &kernel)
{
   if (passes.cost_of_reshaping(kernel) <= rotation_budget)
      passes.run(kernel, LoopUnrollPass(LoopUnrollOptions().setPeeling(false)));
}

void
optimise_kernel(clc_job *job, pass_runner &passes, Function &kernel)
{
   drop_restrict_at_barriers(kernel);
   simplify(passes, kernel);

   if (clc_resolve_address_tags(wrap(&kernel))) {
      passes.forget(kernel);
      passes.run(kernel, EarlyCSEPass());
      passes.run(kernel, simplify_cfg());
      simplify(passes, kernel);
   }

   if (passes.has_loops(kernel)) {
      passes.run(kernel, simplify_cfg());
      reshape_loops(passes, kernel);
   }

   /* Now that no more divisors will turn out constant. */
   const bool revealed = clc_reveal_divisors(wrap(&kernel), true);
   if (clc_lower_arithmetic(job, wrap(&kernel), false) || revealed)
      passes.forget(kernel);

   if (passes.has_loops(kernel)) {
      passes.run(kernel,
                 createFunctionToLoopPassAdaptor(hoist_invariants(), true));
      overlap_loads(passes, kernel);
   }

   passes.run(kernel, EarlyCSEPass(true));
   passes.run(kernel, simplify_cfg());
   passes.run(kernel, ADCEPass());
   clc_restore_sums(wrap(&kernel));
}

} // namespace

void
clc_tidy(clc_job *job, LLVMValueRef value)
{
   Function &function = *unwrap<Function>(value);
   pass_runner passes;

   promote_variables(passes, function);
   if (job->options.flags & CLC_NO_OPTIMISATION)
      return;

   passes.run(function, simplify_cfg());
   if (clc_flatten_switches(value)) {
      passes.forget(function);
      passes.run(function, simplify_cfg());
   }

   /* What is about to be copied several times is better simplified once. But
    * combining would tangle accesses that may yet turn out to be variables.
    */
   if (function.hasNUsesOrMore(2)) {
      passes.run(function, EarlyCSEPass());
      if (none_of(instructions(function), [](const Instruction &at) {
             return at.mayReadOrWriteMemory();
          }))
         combine(passes, function);
   }
}

void
clc_optimise(clc_job *job)
{
   pass_runner passes;

   for (Function &kernel : *unwrap(job->module)) {
      if (kernel.isDeclaration())
         continue;

      if ((job->options.flags & CLC_NO_OPTIMISATION) || kernel.hasOptNone()) {
         promote_variables(passes, kernel);
         clc_reveal_divisors(wrap(&kernel), true);
      } else {
         optimise_kernel(job, passes, kernel);
      }
      passes.forget(kernel);
   }
}

bool
clc_may_approximate(LLVMValueRef instruction)
{
   const auto *operation = dyn_cast<FPMathOperator>(unwrap(instruction));

   return operation &&
          (operation->hasApproxFunc() || operation->hasAllowReciprocal());
}

unsigned
clc_significant_bits(LLVMModuleRef module, LLVMValueRef value)
{
   return computeKnownBits(unwrap(value), unwrap(module)->getDataLayout())
      .countMaxActiveBits();
}
