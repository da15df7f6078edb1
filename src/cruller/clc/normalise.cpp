/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Gives every module the same form, whichever LLVM made it.
 *
 * Clang 15 makes pointers of images, samplers, events and the like, and so do
 * SPIR and our reader of SPIR-V. Later Clangs give them types of the target's,
 * which become those pointers here, before anything is linked.
 */

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "clc.h"
#include "llvm_version.h"

using namespace llvm;

namespace {

class type_lowering {
 public:
   Type *lower(Type *type)
   {
      const StringRef name = llvm_version::target_type_name(type);

      if (!name.empty()) {
         return PointerType::get(
            type->getContext(),
            StringSwitch<unsigned>(name)
               .Cases("spirv.Image", "spirv.Pipe", CLC_GLOBAL_SPACE)
               .Case("spirv.Sampler", CLC_CONSTANT_SPACE)
               .Default(CLC_PRIVATE_SPACE));
      }

      if (!type->isAggregateType() && !type->isFunctionTy())
         return type;
      if (Type *known = composites.lookup(type))
         return known;

      Type *lowered = lower_parts(type);
      return composites[type] = lowered;
   }

 private:
   Type *lower_parts(Type *type)
   {
      SmallVector<Type *> parts;
      for (Type *part : type->subtypes())
         parts.push_back(lower(part));

      const ArrayRef<Type *> lowered(parts);
      if (lowered == type->subtypes())
         return type;

      if (type->isArrayTy())
         return ArrayType::get(parts[0], type->getArrayNumElements());
      if (auto *structure = dyn_cast<StructType>(type))
         return StructType::get(type->getContext(), parts,
                                structure->isPacked());
      return FunctionType::get(parts[0], lowered.drop_front(),
                               type->isFunctionVarArg());
   }

   DenseMap<Type *, Type *> composites;
};

/* The target's types have no constants but these, and the bit casts with which
 * Clang's header makes the invalid event and reservation.
 */
Constant *
lower_constant(Constant *constant, Type *type)
{
   if (isa<UndefValue>(constant))
      return UndefValue::get(type);
   if (isa<ConstantExpr>(constant) &&
       constant->getOperand(0)->getType()->isIntegerTy())
      return ConstantExpr::getIntToPtr(cast<Constant>(constant->getOperand(0)),
                                       type);
   return Constant::getNullValue(type);
}

void
lower_instruction(type_lowering &types, Instruction &instruction)
{
   instruction.mutateType(types.lower(instruction.getType()));

   if (auto *call = dyn_cast<CallBase>(&instruction)) {
      call->mutateFunctionType(
         cast<FunctionType>(types.lower(call->getFunctionType())));
   } else if (auto *variable = dyn_cast<AllocaInst>(&instruction)) {
      variable->setAllocatedType(types.lower(variable->getAllocatedType()));
   } else if (auto *address = dyn_cast<GetElementPtrInst>(&instruction)) {
      address->setSourceElementType(
         types.lower(address->getSourceElementType()));
      address->setResultElementType(
         types.lower(address->getResultElementType()));
   }

   for (Use &operand : instruction.operands()) {
      auto *constant = dyn_cast<Constant>(operand);
      Type *type = constant ? types.lower(constant->getType()) : nullptr;

      if (constant && type != constant->getType())
         operand = lower_constant(constant, type);
   }
}

/* A bit cast cannot make a pointer of an integer, or change its space. */
void
mend_cast(BitCastInst &cast)
{
   Value *value = cast.getOperand(0);

   if (CastInst::isBitCastable(value->getType(), cast.getType()))
      return;

   IRBuilder<> builder(&cast);
   value = builder.CreateBitOrPointerCast(value, builder.getInt64Ty());
   cast.replaceAllUsesWith(
      builder.CreateBitOrPointerCast(value, cast.getType()));
   cast.eraseFromParent();
}

void
retype_function(Function &old, FunctionType *type)
{
   Function *function = Function::Create(type, old.getLinkage());

   old.getParent()->getFunctionList().insert(old.getIterator(), function);
   function->copyAttributesFrom(&old);
   function->copyMetadata(&old, 0);
   function->takeName(&old);

   for (BasicBlock &block : make_early_inc_range(old)) {
      block.removeFromParent();
      block.insertInto(function);
   }

   for (Argument &argument : old.args()) {
      Argument *successor = function->getArg(argument.getArgNo());

      successor->takeName(&argument);
      argument.mutateType(successor->getType());
      argument.replaceAllUsesWith(successor);
   }

   old.replaceAllUsesWith(function);
   old.eraseFromParent();
}

} // namespace

void
clc_lower_target_types(LLVMModuleRef module)
{
   type_lowering types;

   for (Function &function : make_early_inc_range(*unwrap(module))) {
      Type *type = types.lower(function.getFunctionType());

      if (type != function.getFunctionType())
         retype_function(function, cast<FunctionType>(type));
   }

   for (Function &function : *unwrap(module)) {
      SmallVector<BitCastInst *> casts;

      for (Instruction &instruction : instructions(function)) {
         lower_instruction(types, instruction);
         if (auto *cast = dyn_cast<BitCastInst>(&instruction))
            casts.push_back(cast);
      }

      for (BitCastInst *cast : casts)
         mend_cast(*cast);
   }
}

void
clc_mend_initialisers(LLVMModuleRef module)
{
   for (GlobalVariable &old : make_early_inc_range(unwrap(module)->globals())) {
      const bool is_only_copied = all_of(old.uses(), [](const Use &use) {
         return isa<MemCpyInst>(use.getUser()) && use.getOperandNo() == 1;
      });

      if (old.getAddressSpace() != CLC_PRIVATE_SPACE ||
          !old.hasPrivateLinkage() || !is_only_copied)
         continue;

      auto *constant =
         new GlobalVariable(*unwrap(module), old.getValueType(), true,
                            old.getLinkage(), old.getInitializer(), "", &old,
                            GlobalValue::NotThreadLocal, CLC_CONSTANT_SPACE);
      constant->setAlignment(old.getAlign());

      for (User *user : make_early_inc_range(old.users())) {
         auto *copy = cast<MemCpyInst>(user);

         IRBuilder<>(copy).CreateMemCpy(
            copy->getRawDest(), copy->getDestAlign(), constant,
            copy->getSourceAlign(), copy->getLength(), copy->isVolatile());
         copy->eraseFromParent();
      }

      old.eraseFromParent();
   }
}

bool
clc_check_producer(clc_job *job, const cruller_input *bitcode)
{
   const StringRef bytes(static_cast<const char *>(bitcode->data),
                         bitcode->size);
   Expected<std::string> producer = getBitcodeProducerString({bytes, ""});
   unsigned major = 0;

   /* The reader has more to say about what is not bitcode at all. */
   if (!producer) {
      consumeError(producer.takeError());
      return true;
   }

   StringRef version = *producer;
   if (!version.consume_front("LLVM") || version.consumeInteger(10, major) ||
       major <= LLVM_VERSION_MAJOR)
      return true;

   return clc_error(job,
                    "the bitcode is from LLVM %u, and this build of "
                    "Cruller reads up to LLVM %u",
                    major, LLVM_VERSION_MAJOR);
}

LLVMContextRef
clc_create_context(void)
{
   auto *context = new LLVMContext;

   llvm_version::use_opaque_pointers(*context);
   return wrap(context);
}
