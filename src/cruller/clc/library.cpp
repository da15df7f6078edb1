/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Copies functions out of the builtin library, one at a time. Only the bodies
 * that are asked for are ever decoded.
 */

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "clc.h"
#include "embedded.h"

using namespace llvm;

namespace {

constexpr StringLiteral size_attribute = "cruller-size";

Module &
library(clc_job *job)
{
   if (!job->library) {
      const StringRef bitcode(clc_library_bitcode,
                              clc_library_bitcode_end - clc_library_bitcode);

      job->library =
         wrap(cantFail(getLazyBitcodeModule({bitcode, "builtins"},
                                            *unwrap(job->context), true))
                 .release());
   }

   return *unwrap(job->library);
}

Function *
find_function(clc_job *job, StringRef name)
{
   Function *function = library(job).getFunction(name);
   if (!function || function->isDeclaration())
      return nullptr;

   cantFail(function->materialize());
   return function;
}

Function *
declare(Module &module, const Function &original)
{
   if (Function *present = module.getFunction(original.getName()))
      return present;

   Function *function =
      Function::Create(original.getFunctionType(), Function::ExternalLinkage,
                       original.getName(), module);
   function->setAttributes(original.getAttributes());
   function->setCallingConv(original.getCallingConv());
   return function;
}

void
note_size(Function &function, const Function &original)
{
   function.addFnAttr(size_attribute,
                      std::to_string(original.getInstructionCount()));
}

/* Brings along the tables and the declarations that a body refers to. */
class global_importer final : public ValueMaterializer {
 public:
   explicit global_importer(Module &module) : module(module)
   {
   }

   Value *materialize(Value *value) override
   {
      if (auto *function = dyn_cast<Function>(value))
         return declare(module, *function);

      auto *table = dyn_cast<GlobalVariable>(value);
      if (!table)
         return nullptr;

      const std::string name = ("builtins." + table->getName()).str();
      if (GlobalVariable *present = module.getNamedGlobal(name))
         return present;

      auto *copy = new GlobalVariable(
         module, table->getValueType(), true, GlobalValue::InternalLinkage,
         table->getInitializer(), name, nullptr, GlobalValue::NotThreadLocal,
         table->getAddressSpace());
      copy->setAlignment(table->getAlign());
      return copy;
   }

 private:
   Module &module;
};

} // namespace

void
clc_library_reserve_names(clc_job *job)
{
   for (Function &function : *unwrap(job->module)) {
      const StringRef name = function.getName();

      if (!function.isDeclaration() && name.find("_") == 0 &&
          function.getCallingConv() != CallingConv::SPIR_KERNEL &&
          library(job).getFunction(name))
         function.setName(name.str() + ".own");
   }
}

LLVMValueRef
clc_library_declare(clc_job *job, const char *name)
{
   const Function *original = find_function(job, name);
   if (!original)
      return nullptr;

   Function *function = declare(*unwrap(job->module), *original);
   if (function->getFunctionType() != original->getFunctionType())
      return nullptr;

   if (function->isDeclaration()) {
      function->setAttributes(original->getAttributes());
      note_size(*function, *original);
   }
   return wrap(function);
}

unsigned
clc_library_size(LLVMValueRef declaration)
{
   unsigned size = 0;

   unwrap<Function>(declaration)
      ->getFnAttribute(size_attribute)
      .getValueAsString()
      .getAsInteger(10, size);
   return size;
}

void
clc_library_define(clc_job *job, LLVMValueRef declaration)
{
   Function *function = unwrap<Function>(declaration);
   const Function *original = find_function(job, function->getName());

   if (!original || function->getFunctionType() != original->getFunctionType())
      return;

   ValueToValueMapTy copies;
   for (const Argument &argument : original->args())
      copies[&argument] = function->getArg(argument.getArgNo());

   global_importer importer(*function->getParent());
   SmallVector<ReturnInst *> returns;

   CloneFunctionInto(function, original, copies,
                     CloneFunctionChangeType::ClonedModule, returns, "",
                     nullptr, nullptr, &importer);
   note_size(*function, *original);
}

void
clc_delete_body(LLVMValueRef function)
{
   unwrap<Function>(function)->deleteBody();
}

bool
clc_is_pure(LLVMValueRef function)
{
   return unwrap<Function>(function)->doesNotAccessMemory();
}

void
clc_set_pure(LLVMValueRef function)
{
   unwrap<Function>(function)->setDoesNotAccessMemory();
}
