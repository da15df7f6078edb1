/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Brings SPIR 1.2, the bitcode of cl_khr_spir, up to what Clang makes today.
 * LLVM's reader does most of that, but knows nothing of OpenCL's conventions.
 */

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "clc.h"
#include "spir.h"

using namespace llvm;

namespace {

/* The node lists a kernel and then its properties, each after its name. */
void
describe_kernel(const MDNode &node)
{
   auto *kernel =
      node.getNumOperands()
         ? mdconst::dyn_extract_or_null<Function>(node.getOperand(0))
         : nullptr;
   if (!kernel || kernel->isDeclaration())
      return;

   for (const MDOperand &operand : drop_begin(node.operands())) {
      const auto *property = dyn_cast_or_null<MDNode>(operand);
      const auto *name =
         property && property->getNumOperands()
            ? dyn_cast_or_null<MDString>(property->getOperand(0))
            : nullptr;

      if (name && name->getString().contains('_')) {
         const SmallVector<Metadata *> values(drop_begin(property->operands()));

         kernel->setMetadata(name->getString(),
                             MDNode::get(node.getContext(), values));
      }
   }

   for (Argument &argument : kernel->args()) {
      const auto *type = dyn_cast<PointerType>(argument.getType());

      if (type && type->getAddressSpace() == CLC_LOCAL_SPACE &&
          !argument.getParamAlign())
         argument.addAttr(Attribute::getWithAlignment(
            node.getContext(), Align(CLC_MAX_ALIGNMENT)));
   }
}

/* A pointer's address space came after const and volatile: "PKU3AS1f". */
std::string
current_name(StringRef old)
{
   std::string name = old.str();

   for (size_t at = 0; (at = name.find("U3AS", at + 1)) != std::string::npos;) {
      const size_t pointer = name.find_last_not_of("rVK", at - 1);
      const size_t end = at + strlen("U3AS1");

      if (name[pointer] == 'P' && end < name.size())
         std::rotate(&name[pointer + 1], &name[at], &name[end]);
   }
   return name;
}

bool
is_integer_sampler(const Argument &argument)
{
   const MDNode *types =
      argument.getParent()->getMetadata("kernel_arg_base_type");
   const auto *name =
      types && argument.getArgNo() < types->getNumOperands()
         ? dyn_cast_or_null<MDString>(types->getOperand(argument.getArgNo()))
         : nullptr;

   return argument.getType()->isIntegerTy() && name &&
          name->getString() == "sampler_t";
}

/* Gives the kernel pointers for samplers, and its body their integer casts. */
Function &
retype_arguments(Function &old, Type *sampler_type)
{
   SmallVector<Type *> types;
   AttributeList attributes = old.getAttributes();

   for (const Argument &argument : old.args()) {
      types.push_back(argument.getType());
      if (is_integer_sampler(argument)) {
         types.back() = sampler_type;
         attributes = attributes.removeParamAttributes(old.getContext(),
                                                       argument.getArgNo());
      }
   }

   Function *kernel = Function::Create(
      FunctionType::get(old.getReturnType(), types, false), old.getLinkage());

   old.getParent()->getFunctionList().insert(old.getIterator(), kernel);
   kernel->setCallingConv(old.getCallingConv());
   kernel->setAttributes(attributes);
   kernel->copyMetadata(&old, 0);
   kernel->takeName(&old);

   for (BasicBlock &block : make_early_inc_range(old)) {
      block.removeFromParent();
      block.insertInto(kernel);
   }

   IRBuilder<> builder(&kernel->front().front());
   for (Argument &argument : old.args()) {
      argument.replaceAllUsesWith(builder.CreateBitOrPointerCast(
         kernel->getArg(argument.getArgNo()), argument.getType()));
   }

   old.replaceAllUsesWith(kernel);
   old.eraseFromParent();
   return *kernel;
}

/* Makes the pointer for an integer that is a sampler. */
class sampler_lowering {
 public:
   sampler_lowering(Function &kernel, Type *type) : kernel(kernel), type(type)
   {
   }

   Value *lower(Value *integer)
   {
      if (Value *known = lowered.lookup(integer))
         return known;

      if (auto *phi = dyn_cast<PHINode>(integer))
         return lower_phi(*phi);

      Value *pointer = lower_choice(integer);
      return lowered[integer] = pointer;
   }

 private:
   Value *lower_phi(PHINode &phi)
   {
      PHINode *pointer = IRBuilder<>(&phi).CreatePHI(type, 0);

      lowered[&phi] = pointer;
      for (const Use &incoming : phi.incoming_values())
         pointer->addIncoming(lower(incoming), phi.getIncomingBlock(incoming));
      return pointer;
   }

   Value *lower_choice(Value *integer)
   {
      if (auto *cast = dyn_cast<PtrToIntInst>(integer);
          cast && cast->getSrcTy() == type)
         return cast->getPointerOperand();

      if (auto *select = dyn_cast<SelectInst>(integer)) {
         Value *yes = lower(select->getTrueValue());
         Value *no = lower(select->getFalseValue());

         return IRBuilder<>(select).CreateSelect(select->getCondition(), yes,
                                                 no);
      }

      auto *variable =
         dyn_cast_or_null<GlobalVariable>(getLoadStorePointerOperand(integer));
      if (variable && variable->hasInitializer() &&
          variable->getValueType() == integer->getType())
         integer = variable->getInitializer();

      /* The translator says what is wrong with any other. */
      if (!isa<Constant>(integer))
         return UndefValue::get(type);

      const FunctionCallee initializer =
         kernel.getParent()->getOrInsertFunction(
            "__translate_sampler_initializer", type, integer->getType());
      return IRBuilder<>(&kernel.front().front())
         .CreateCall(initializer, integer);
   }

   Function &kernel;
   Type *type;
   DenseMap<Value *, Value *> lowered;
};

bool
reads_with_integer(const CallInst &call)
{
   return call.arg_size() == 3 &&
          call.getArgOperand(1)->getType()->isIntegerTy() &&
          call.getCalledOperand()->getName().contains("read_image");
}

void
lower_reads(Function &kernel, Type *sampler_type)
{
   sampler_lowering samplers(kernel, sampler_type);

   for (Instruction &instruction : make_early_inc_range(instructions(kernel))) {
      auto *call = dyn_cast<CallInst>(&instruction);
      if (!call || !reads_with_integer(*call))
         continue;

      Value *image = call->getArgOperand(0), *where = call->getArgOperand(2);
      Value *sampler = samplers.lower(call->getArgOperand(1));
      const FunctionCallee read = kernel.getParent()->getOrInsertFunction(
         (call->getCalledOperand()->getName() + ".pointer").str(),
         call->getType(), image->getType(), sampler_type, where->getType());

      call->replaceAllUsesWith(
         IRBuilder<>(call).CreateCall(read, {image, sampler, where}));
      call->eraseFromParent();
   }
}

} // namespace

void
clc_upgrade_spir(LLVMModuleRef reference)
{
   Module &module = *unwrap(reference);
   NamedMDNode *kernels = module.getNamedMetadata("opencl.kernels");

   if (kernels) {
      for (const MDNode *node : kernels->operands())
         describe_kernel(*node);
      kernels->eraseFromParent();
   }

   /* A library of SPIR may have no kernels, but it lists its options. */
   if (!kernels && !module.getNamedMetadata("opencl.compiler.options"))
      return;

   /* Old compilers left "constant char *name" as a private variable. */
   for (GlobalVariable &variable : module.globals()) {
      if (variable.getAddressSpace() == CLC_PRIVATE_SPACE)
         variable.setConstant(true);
   }

   for (Function &function : module) {
      if (function.isIntrinsic())
         continue;

      function.setConvergent();
      if (!function.isDeclaration() || function.getName().substr(0, 2) != "_Z")
         continue;

      const std::string name = current_name(function.getName());
      if (!module.getNamedValue(name))
         function.setName(name);
   }
}

void
clc_lower_integer_samplers(LLVMModuleRef reference)
{
   Module &module = *unwrap(reference);
   Type *type = PointerType::get(module.getContext(), CLC_CONSTANT_SPACE);

   for (Function &function : make_early_inc_range(module)) {
      if (!function.isDeclaration()) {
         lower_reads(any_of(function.args(), is_integer_sampler)
                        ? retype_arguments(function, type)
                        : function,
                     type);
      }
   }
}
