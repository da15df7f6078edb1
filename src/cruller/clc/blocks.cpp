/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Takes the function pointers out of a program that has blocks.
 *
 * Clang calls a block directly, so the pointer in its literal is never used.
 * For a block that is enqueued it makes a kernel, whose address it passes to
 * the builtins; they get the block's number instead. These kernels come after
 * the program's own, and take the literal by value, so that what a block has
 * captured arrives in registers like any argument.
 */

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "cruller/builtins/device_queue.h"
#include "cruller/translate/translate.h"

#include "clc.h"

using namespace llvm;

namespace {

struct literal {
   Type *type;
   Align alignment;
};

/* The builtins take the literal just after the kernel. */
literal
find_literal(const Value &kernel)
{
   for (const Use &use : kernel.uses()) {
      const auto *call = dyn_cast<CallInst>(use.getUser());
      const unsigned next = use.getOperandNo() + 1;

      if (isa<ConstantExpr>(use.getUser())) {
         if (const literal found = find_literal(*use.getUser()); found.type)
            return found;
      } else if (call && next < call->arg_size()) {
         const Value *object = call->getArgOperand(next)->stripPointerCasts();

         if (const auto *variable = dyn_cast<AllocaInst>(object))
            return {variable->getAllocatedType(), variable->getAlign()};
         if (const auto *variable = dyn_cast<GlobalVariable>(object))
            return {variable->getValueType(),
                    variable->getAlign().valueOrOne()};
      }
   }
   return {};
}

void
replace_address(Function &function, uint64_t number)
{
   for (User *user : make_early_inc_range(function.users())) {
      auto *cast = dyn_cast<ConstantExpr>(user);

      if (cast && cast->getType()->isPointerTy()) {
         cast->replaceAllUsesWith(ConstantExpr::getIntToPtr(
            ConstantInt::get(Type::getInt64Ty(function.getContext()), number),
            cast->getType()));
      }
   }
   function.removeDeadConstantUsers();
}

void
wrap_kernel(Function &block, literal captures)
{
   LLVMContext &context = block.getContext();
   std::vector<Type *> parameters = block.getFunctionType()->params();

   parameters[0] = PointerType::get(context, CLC_PRIVATE_SPACE);

   Function *kernel = Function::Create(
      FunctionType::get(block.getReturnType(), parameters, false),
      Function::ExternalLinkage, "", block.getParent());
   IRBuilder<> builder(BasicBlock::Create(context, "", kernel));
   SmallVector<Value *> args;

   kernel->takeName(&block);
   kernel->setCallingConv(CallingConv::SPIR_KERNEL);
   kernel->addFnAttr(TRANSLATE_BLOCK_ATTRIBUTE);
   kernel->addFnAttr("uniform-work-group-size", "false");
   kernel->addParamAttr(0, Attribute::getWithByValType(context, captures.type));

   for (Argument &argument : kernel->args()) {
      argument.addAttr(Attribute::getWithAlignment(
         context,
         args.empty() ? captures.alignment : Align(CLC_MAX_ALIGNMENT)));
      args.push_back(builder.CreatePointerBitCastOrAddrSpaceCast(
         &argument, block.getArg(args.size())->getType()));
   }

   block.setCallingConv(CallingConv::SPIR_FUNC);
   builder.CreateCall(&block, args)->setCallingConv(CallingConv::SPIR_FUNC);
   builder.CreateRetVoid();
}

bool
is_block_kernel(const Function &function)
{
   return function.getCallingConv() == CallingConv::SPIR_KERNEL &&
          !function.isDeclaration() && !function.arg_empty() &&
          function.getReturnType()->isVoidTy() &&
          function.getArg(0)->getType() ==
             PointerType::get(function.getContext(), CLC_GENERIC_SPACE);
}

/* With -g, enqueue_kernel() says why it failed. */
void
define_debug_query(Module &module)
{
   IRBuilder<> builder(module.getContext());
   Function *query = Function::Create(
      FunctionType::get(builder.getInt32Ty(), false), Function::InternalLinkage,
      "__clc_is_debug_build", module);

   query->setCallingConv(CallingConv::SPIR_FUNC);
   builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", query));
   builder.CreateRet(builder.getInt32(!module.debug_compile_units().empty()));
}

} // namespace

bool
clc_lower_blocks(clc_job *job)
{
   Module &module = *unwrap(job->module);
   SmallVector<Function *> kernels;
   bool enqueues = false;

   for (Function &function : module) {
      if (is_block_kernel(function))
         kernels.push_back(&function);
      else if (function.getName().contains("_block_invoke"))
         replace_address(function, 0);
      else if (function.isDeclaration())
         enqueues |= function.getName().contains("enqueue_");
   }

   if (kernels.size() > CRULLER_MAX_BLOCKS)
      return clc_error(job, "more than %u blocks are enqueued",
                       CRULLER_MAX_BLOCKS);

   for (unsigned i = 0; i < kernels.size(); i++) {
      const literal captures = find_literal(*kernels[i]);

      if (!captures.type) {
         return clc_error(job, "cannot tell what the block '%s' captures",
                          kernels[i]->getName().str().c_str());
      }

      replace_address(*kernels[i], i);
      wrap_kernel(*kernels[i], captures);
   }

   if (enqueues)
      define_debug_query(module);
   return true;
}
