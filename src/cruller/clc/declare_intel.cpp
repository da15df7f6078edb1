/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Declares Intel's sub-group functions, which Clang's tables lack. A header of
 * their 500 overloads would slow every build, so as in those tables a name is
 * declared when the source first uses it.
 */

#include "declare_intel.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Sema/ExternalSemaSource.h>
#include <clang/Sema/Lookup.h>
#include <llvm/ADT/StringMap.h>

using clang::QualType;
using llvm::ArrayRef;
using llvm::StringRef;

namespace {

/* The overloads of one name. */
class overloads {
 public:
   overloads(clang::ASTContext &context, clang::DeclarationName name)
       : c(context), name(name)
   {
   }

   llvm::SmallVector<clang::FunctionDecl *, 0> declare(StringRef stem)
   {
      if (stem == "shuffle" || stem == "shuffle_xor")
         declare_shuffles(1);
      else if (stem == "shuffle_up" || stem == "shuffle_down")
         declare_shuffles(2);
      else if (stem == "broadcast" || is_reduction(stem))
         declare_short_collectives(stem == "broadcast");
      else
         declare_block_access(stem);

      return std::move(functions);
   }

 private:
   static bool is_reduction(StringRef stem)
   {
      return (stem.consume_front("reduce_") ||
              stem.consume_front("scan_inclusive_") ||
              stem.consume_front("scan_exclusive_")) &&
             (stem == "add" || stem == "min" || stem == "max");
   }

   QualType vector(QualType element, unsigned length) const
   {
      return length == 1 ? element : c.getExtVectorType(element, length);
   }

   QualType global_pointer(QualType target) const
   {
      return c.getPointerType(
         c.getAddrSpaceQualType(target, clang::LangAS::opencl_global));
   }

   void add(QualType result, ArrayRef<QualType> types)
   {
      const clang::FunctionProtoType::ExtProtoInfo info(
         c.getDefaultCallingConvention(false, false, true));
      auto *function = clang::FunctionDecl::Create(
         c, c.getTranslationUnitDecl(), {}, clang::SourceLocation(), name,
         c.getFunctionType(result, types, info), nullptr, clang::SC_Extern);
      llvm::SmallVector<clang::ParmVarDecl *, 5> parameters;

      for (const QualType type : types) {
         parameters.push_back(
            clang::ParmVarDecl::Create(c, function, {}, {}, nullptr, type,
                                       nullptr, clang::SC_None, nullptr));
         parameters.back()->setScopeInfo(0, parameters.size() - 1);
      }

      function->setParams(parameters);
      function->setImplicit();
      function->addAttr(clang::OverloadableAttr::CreateImplicit(c));
      function->addAttr(clang::ConvergentAttr::CreateImplicit(c));
      functions.push_back(function);
   }

   void declare_shuffles(unsigned num_values)
   {
      const auto add_shuffle = [&](QualType type) {
         llvm::SmallVector<QualType, 3> types(num_values, type);

         types.push_back(c.UnsignedIntTy);
         add(type, types);
      };

      for (const QualType element :
           {c.CharTy, c.UnsignedCharTy, c.ShortTy, c.UnsignedShortTy, c.IntTy,
            c.UnsignedIntTy, c.FloatTy}) {
         for (const unsigned length : {1, 2, 3, 4, 8, 16})
            add_shuffle(vector(element, length));
      }

      for (const QualType type :
           {c.LongTy, c.UnsignedLongTy, c.HalfTy, c.DoubleTy})
         add_shuffle(type);
   }

   void declare_short_collectives(bool is_broadcast)
   {
      for (const QualType element :
           {c.CharTy, c.UnsignedCharTy, c.ShortTy, c.UnsignedShortTy}) {
         if (!is_broadcast) {
            add(element, {element});
            continue;
         }

         for (const unsigned length : {1, 2, 3, 4, 8}) {
            const QualType type = vector(element, length);
            add(type, {type, c.UnsignedIntTy});
         }
      }
   }

   /* What an ending such as "_us4" stands for. Null if it is none. */
   QualType block_type(StringRef ending, QualType *element) const
   {
      *element = c.UnsignedIntTy;
      if (ending.consume_front("_uc"))
         *element = c.UnsignedCharTy;
      else if (ending.consume_front("_us"))
         *element = c.UnsignedShortTy;
      else
         ending.consume_front("_ui");

      const unsigned length =
         llvm::StringSwitch<unsigned>(ending)
            .Case("", 1)
            .Case("2", 2)
            .Case("4", 4)
            .Case("8", 8)
            .Case("16", *element == c.UnsignedIntTy ? 0 : 16)
            .Default(0);

      return length ? vector(*element, length) : QualType();
   }

   void declare_block_access(StringRef stem)
   {
      const bool has_region = stem.consume_front("media_");
      const bool writes = stem.consume_front("block_write");
      QualType element;

      if (!writes && !stem.consume_front("block_read"))
         return;

      const QualType data = block_type(stem, &element);
      const QualType corner = vector(c.IntTy, 2), extent = c.IntTy;

      if (data.isNull())
         return;

      for (const QualType image :
           {writes ? c.OCLImage2dWOTy : c.OCLImage2dROTy, c.OCLImage2dRWTy}) {
         if (has_region && writes)
            add(c.VoidTy, {corner, extent, extent, data, image});
         else if (has_region)
            add(data, {corner, extent, extent, image});
         else if (writes)
            add(c.VoidTy, {image, corner, data});
         else
            add(data, {image, corner});
      }

      if (!has_region && writes)
         add(c.VoidTy, {global_pointer(element), data});
      else if (!has_region)
         add(data, {global_pointer(element.withConst())});
   }

   clang::ASTContext &c;
   clang::DeclarationName name;
   llvm::SmallVector<clang::FunctionDecl *, 0> functions;
};

/* Clang asks this for every name that it does not find. */
class intel_functions : public clang::ExternalSemaSource {
 public:
   bool LookupUnqualified(clang::LookupResult &result, clang::Scope *) override
   {
      const clang::DeclarationName name = result.getLookupName();
      StringRef stem = name.isIdentifier() && !name.isEmpty()
                          ? name.getAsIdentifierInfo()->getName()
                          : "";

      if (!stem.consume_front("intel_sub_group_") ||
          result.getLookupKind() != clang::Sema::LookupOrdinaryName ||
          result.isForRedeclaration())
         return false;

      auto &functions = declared[stem];
      if (functions.empty())
         functions =
            overloads(result.getSema().getASTContext(), name).declare(stem);

      for (clang::FunctionDecl *function : functions)
         result.addDecl(function);

      result.resolveKind();
      return !functions.empty();
   }

 private:
   llvm::StringMap<llvm::SmallVector<clang::FunctionDecl *, 0>> declared;
};

} // namespace

void
clc_declare_intel_functions(clang::CompilerInstance &clang)
{
   clang.setExternalSemaSource(new intel_functions);
}
