/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * OpenCL C to LLVM IR, through Clang.
 *
 * Clang's own code generation actions go on to set LLVM's global options and
 * to build a pass pipeline. This one stops at the module.
 */

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticFrontend.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/CodeCompletionHandler.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Lookup.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SHA1.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "util/ralloc.h"

#include "clc.h"
#include "declare_intel.h"
#include "embedded.h"
#include "source_limits.h"

using llvm::dyn_cast;
using llvm::ErrorOr;
using llvm::StringRef;
using llvm::Twine;

namespace {

/* Where the headers that are in memory seem to be. */
constexpr llvm::StringLiteral header_folder = "/<headers>";

/* Notes each path that Clang tries, for the cache, and keeps it from reading
 * devices, pipes and huge files.
 */
class recording_file_system : public llvm::vfs::ProxyFileSystem {
 public:
   recording_file_system(clc_job *job, StringRef source_name)
       : ProxyFileSystem(llvm::vfs::getRealFileSystem()), job(job)
   {
      seen.insert(source_name);
   }

   ErrorOr<llvm::vfs::Status> status(const Twine &path) override
   {
      auto found = ProxyFileSystem::status(path);
      if (!found)
         record(path.str());
      return found;
   }

   ErrorOr<std::unique_ptr<llvm::vfs::File>>
   openFileForRead(const Twine &path) override
   {
      const auto found = status(path);
      if (!found)
         return found.getError();
      if (found->isDirectory())
         return std::make_error_code(std::errc::is_a_directory);
      if (!found->isRegularFile())
         return std::make_error_code(std::errc::not_supported);
      if (found->getSize() > CLC_MAX_SOURCE_BYTES) {
         clc_error(job, "'%s' is larger than the limit of %u MiB",
                   path.str().c_str(), CLC_MAX_SOURCE_BYTES >> 20);
         return std::make_error_code(std::errc::file_too_large);
      }

      auto text = llvm::MemoryBuffer::getFile(path, true, true, true);
      if (!text)
         return text.getError();

      if (cruller_dependency *dependency = record(path.str())) {
         const auto hash =
            llvm::SHA1::hash(llvm::arrayRefFromStringRef((*text)->getBuffer()));

         dependency->exists = true;
         std::copy(hash.begin(), hash.end(), dependency->hash);
      }
      return std::make_unique<read_file>(*found, std::move(*text));
   }

 private:
   /* Clang gets the very bytes that were hashed. */
   struct read_file : llvm::vfs::File {
      read_file(llvm::vfs::Status found,
                std::unique_ptr<llvm::MemoryBuffer> text)
          : found(std::move(found)), text(std::move(text))
      {
      }

      ErrorOr<llvm::vfs::Status> status() override
      {
         return found;
      }
      std::error_code close() override
      {
         return {};
      }

      ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>
      getBuffer(const Twine &, int64_t, bool, bool) override
      {
         return std::move(text);
      }

      llvm::vfs::Status found;
      std::unique_ptr<llvm::MemoryBuffer> text;
   };

   cruller_dependency *record(const std::string &path)
   {
      if (StringRef(path).consume_front(header_folder) ||
          !seen.insert(path).second)
         return nullptr;

      cruller_result *result = job->result;
      const unsigned index = result->num_dependencies++;

      result->dependencies = reralloc(job->result_ctx, result->dependencies,
                                      cruller_dependency, index + 1);
      result->dependencies[index] = {
         ralloc_strdup(job->result_ctx, path.c_str()), false, {}};
      return &result->dependencies[index];
   }

   clc_job *job;
   llvm::StringSet<> seen;
};

/* A macro can repeat one warning thousands of times, and each is slow to show.
 */
class brief_printer : public clang::TextDiagnosticPrinter {
 public:
   brief_printer(llvm::raw_ostream &log, clang::DiagnosticOptions *options)
       : TextDiagnosticPrinter(log, options), log(log)
   {
   }

   void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                         const clang::Diagnostic &diagnostic) override
   {
      using engine = clang::DiagnosticsEngine;

      /* Notes go with what they follow. */
      if (level != engine::Note)
         hidden = level == engine::Warning && ++warnings > max_warnings;

      if (!hidden)
         TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
      else if (level == engine::Warning && warnings == max_warnings + 1)
         log << "note: further warnings are not shown\n";
   }

 private:
   static constexpr unsigned max_warnings = 100;

   llvm::raw_ostream &log;
   unsigned warnings = 0;
   bool hidden = false;
};

class time_macro_watcher : public clang::PPCallbacks {
 public:
   explicit time_macro_watcher(bool *used) : used(used)
   {
   }

   void MacroExpands(const clang::Token &name,
                     const clang::MacroDefinition &macro, clang::SourceRange,
                     const clang::MacroArgs *) override
   {
      if (!macro.getMacroInfo()->isBuiltinMacro())
         return;

      StringRef text = name.getIdentifierInfo()->getName();
      *used |= text == "__DATE__" || text.consume_front("__TIME");
   }

 private:
   bool *used;
};

/* Clang looks in its tables only for a name that nothing has declared, so a
 * program's own overload would hide the builtins. They are declared before it.
 */
class overload_watcher {
 public:
   explicit overload_watcher(clang::CompilerInstance &clang) : clang(clang)
   {
   }

   void operator()(const clang::Token &token)
   {
      using namespace clang::tok;

      if (token.isOneOf(semi, l_brace))
         overloading = false;

      if (overloading && previous && token.is(l_paren))
         declare_builtins(previous);

      previous = token.is(identifier) ? token.getIdentifierInfo() : nullptr;
      overloading |= previous && (previous->isStr("overloadable") ||
                                  previous->isStr("__overloadable__"));
   }

 private:
   void declare_builtins(const clang::IdentifierInfo *name)
   {
      clang::Sema &sema = clang.getSema();
      clang::LookupResult found(sema, name, {}, sema.LookupOrdinaryName);

      found.suppressDiagnostics();
      if (name->getFETokenInfo() || !sema.LookupBuiltin(found))
         return;

      for (clang::NamedDecl *builtin : found) {
         if (builtin->hasAttr<clang::OverloadableAttr>())
            sema.PushOnScopeChains(builtin, sema.TUScope, false);
      }
   }

   clang::CompilerInstance &clang;
   const clang::IdentifierInfo *previous = nullptr;
   bool overloading = false;
};

/* Some programs bring a whole library in their headers. If nothing will be
 * linked with it, a function needs code only if a kernel reaches it, and that
 * is how Clang treats GNU's "extern inline".
 */
class unused_function_filter : public clang::MultiplexConsumer {
 public:
   using MultiplexConsumer::MultiplexConsumer;

   bool HandleTopLevelDecl(clang::DeclGroupRef group) override
   {
      auto *function = group.isSingleDecl()
                          ? dyn_cast<clang::FunctionDecl>(group.getSingleDecl())
                          : nullptr;

      if (!function || !function->doesThisDeclarationHaveABody() ||
          !function->isExternallyVisible() ||
          function->hasAttr<clang::OpenCLKernelAttr>())
         return MultiplexConsumer::HandleTopLevelDecl(group);

      /* It must not change while there is source to check against it. */
      held.push_back(function);
      return true;
   }

   void HandleTranslationUnit(clang::ASTContext &context) override
   {
      for (clang::FunctionDecl *function : held) {
         function->setInlineSpecified(true);
         function->setStorageClass(clang::SC_Extern);
         function->addAttr(clang::GNUInlineAttr::CreateImplicit(context));
         function->dropAttr<clang::NoInlineAttr>();
         MultiplexConsumer::HandleTopLevelDecl(clang::DeclGroupRef(function));
      }

      MultiplexConsumer::HandleTranslationUnit(context);
   }

 private:
   std::vector<clang::FunctionDecl *> held;
};

bool
is_whole_program(const clc_job *job)
{
   const cruller_request *request = job->request;

   return request->type == CRULLER_BINARY_EXECUTABLE &&
          std::count_if(request->inputs, request->inputs + request->num_inputs,
                        [](const cruller_input &input) {
                           return input.kind != CRULLER_INPUT_HEADER;
                        }) == 1;
}

class generate_ir_action : public clang::ASTFrontendAction {
 public:
   explicit generate_ir_action(clc_job *job) : job(job)
   {
   }

   std::unique_ptr<llvm::Module> module;

 protected:
   std::unique_ptr<clang::ASTConsumer>
   CreateASTConsumer(clang::CompilerInstance &clang, StringRef name) override
   {
      clang::Preprocessor &preprocessor = clang.getPreprocessor();
      auto *limits = new source_limits(preprocessor);

      preprocessor.addPPCallbacks(std::unique_ptr<source_limits>(limits));
      preprocessor.addPPCallbacks(
         std::make_unique<time_macro_watcher>(&job->result->depends_on_time));
      preprocessor.setPreprocessToken(true);
      preprocessor.setTokenWatcher(
         [limits, overloads = overload_watcher(clang)](
            const clang::Token &token) mutable {
            if (limits->watch(token))
               overloads(token);
         });

      generator = clang::CreateLLVMCodeGen(
         clang.getDiagnostics(), name, &clang.getVirtualFileSystem(),
         clang.getHeaderSearchOpts(), clang.getPreprocessorOpts(),
         clang.getCodeGenOpts(), *llvm::unwrap(job->context));

      std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
      consumers.emplace_back(generator);
      if (!is_whole_program(job))
         return std::move(consumers.front());

      return std::make_unique<unused_function_filter>(std::move(consumers));
   }

   void EndSourceFileAction() override
   {
      module.reset(generator->ReleaseModule());
   }

 private:
   clc_job *job;
   clang::CodeGenerator *generator = nullptr;
};

void
add_file(clang::CompilerInstance &clang, const Twine &path,
         const cruller_input &input)
{
   /* Applications often count the terminator in the length. */
   const StringRef text =
      StringRef(static_cast<const char *>(input.data), input.size).rtrim('\0');

   clang.getPreprocessorOpts().addRemappedFile(
      path.str(), llvm::MemoryBuffer::getMemBufferCopy(text, path).release());
}

void
include_first(clang::CompilerInstance &clang, StringRef name, StringRef text)
{
   const std::string path = (header_folder + "/" + name).str();

   clang.getPreprocessorOpts().addRemappedFile(
      path, llvm::MemoryBuffer::getMemBuffer(text, path).release());
   clang.getPreprocessorOpts().Includes.push_back(path);
}

void
add_headers(clang::CompilerInstance &clang, const cruller_request *request)
{
   include_first(
      clang, "opencl-c-base.h",
      StringRef(clc_base_header, clc_base_header_end - clc_base_header));

   /* Clang's NAN is not the constant expression that OpenCL promises. */
   include_first(clang, "opencl-c-nan.h",
                 "#undef NAN\n#define NAN (0.0f / 0.0f)\n");

   /* Of headers with one name, the first counts. */
   llvm::StringSet<> names;
   for (unsigned i = 0; i < request->num_inputs; i++) {
      const cruller_input &input = request->inputs[i];

      if (input.kind == CRULLER_INPUT_HEADER && names.insert(input.name).second)
         add_file(clang, header_folder + "/" + input.name, input);
   }

   auto &folders = clang.getHeaderSearchOpts().UserEntries;
   folders.emplace(folders.begin(), header_folder, clang::frontend::Angled,
                   false, true);
}

} // namespace

LLVMModuleRef
clc_compile_source(clc_job *job, const cruller_input *source)
{
   const StringRef name = source->name ? source->name : "<source>";
   std::string log;
   llvm::raw_string_ostream log_stream(log);

   clang::CompilerInstance clang;
   brief_printer printer(log_stream, &clang.getDiagnosticOpts());
   clang::DiagnosticsEngine option_errors(
      new clang::DiagnosticIDs, new clang::DiagnosticOptions, &printer, false);
   generate_ir_action action(job);

   bool compiled = clang::CompilerInvocation::CreateFromArgs(
      clang.getInvocation(),
      {job->options.clang_args, job->options.num_clang_args}, option_errors);

   if (compiled) {
      clang.getFrontendOpts().Inputs.assign(
         1, {name, clang::InputKind(clang::Language::OpenCL)});
      clang.getPreprocessorOpts().DisablePragmaDebugCrash = true;
      clang.getCodeGenOpts().DiscardValueNames =
         LLVMContextShouldDiscardValueNames(job->context);
      add_file(clang, name, *source);
      add_headers(clang, job->request);
      clc_declare_intel_functions(clang);

      clang.createDiagnostics(&printer, false);
      clang.setVerboseOutputStream(llvm::nulls());
      clang.createFileManager(new recording_file_system(job, name));

      /* An exception leaves the parser behind. It must go before the
       * preprocessor, which would free some of its pragma handlers twice.
       */
      const auto delete_parser = llvm::make_scope_exit([&] {
         if (clang.hasPreprocessor())
            delete clang.getPreprocessor().getCodeCompletionHandler();
      });

      try {
         compiled = clang.ExecuteAction(action) && action.module;
      } catch (const source_limits::passed &limit) {
         log_stream << "error: " << limit.message << "\n";
         compiled = false;
      }
   }

   ralloc_strcat(&job->result->log, log.c_str());
   if (!compiled)
      return nullptr;

   /* In C, plain "inline" promises a definition elsewhere. Kernels never have
    * one.
    */
   for (llvm::Function &function : *action.module) {
      if (function.hasAvailableExternallyLinkage())
         function.setLinkage(llvm::GlobalValue::WeakODRLinkage);
   }

   return llvm::wrap(action.module.release());
}
