/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Holds a source to the limits that keep Clang within its stack, and within
 * reasonable time and memory.
 */

#pragma once

#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>

#include "clc.h"

class source_limits : public clang::PPCallbacks {
 public:
   /* Thrown in the middle of a macro, from where Clang has no way out. */
   struct passed {
      const char *message;
   };

   explicit source_limits(clang::Preprocessor &preprocessor)
       : preprocessor(preprocessor), stack_top(stack_position())
   {
   }

   /* Takes every token, and says whether it goes to the parser. */
   bool watch(const clang::Token &token)
   {
      const bool for_parser = preprocessor.getTokenCount() != parsed;
      parsed = preprocessor.getTokenCount();

      const char *excess = count(token, for_parser);
      if (excess && !for_parser)
         throw passed{excess};

      if (excess && !stopped) {
         clang::DiagnosticsEngine &engine = preprocessor.getDiagnostics();
         engine.Report(token.getLocation(),
                       engine.getCustomDiagID(engine.Fatal, "%0"))
            << excess;
         stopped = true;
      }

      /* This is how the parser itself gives up. */
      if (stopped && for_parser)
         const_cast<clang::Token &>(token).setKind(clang::tok::eof);
      return for_parser;
   }

   void MacroExpands(const clang::Token &, const clang::MacroDefinition &macro,
                     clang::SourceRange, const clang::MacroArgs *given) override
   {
      /* Macros that end in nothing would never show a token. */
      total++;
      check_room(0);

      auto *args = const_cast<clang::MacroArgs *>(given);
      if (!args)
         return;

      try {
         check_substitution(*macro.getMacroInfo(), *args);
      } catch (const passed &) {
         args->destroy(preprocessor);
         throw;
      }
   }

 private:
   static constexpr const char *too_many_tokens =
      "the source expands to more than the limit of 2^24 tokens";

   static uintptr_t stack_position()
   {
      return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
   }

   /* Pasting can double a token's length at each step. */
   static uint64_t weight(const clang::Token &token)
   {
      return token.isAnnotation() ? 1 : 1 + token.getLength() / 32;
   }

   void check_room(uint64_t tokens) const
   {
      if (total + tokens > CLC_MAX_TOKENS)
         throw passed{too_many_tokens};
   }

   /* Clang makes all of a macro's result before it shows a token of it. The
    * arguments are expanded here as Clang would next, and it keeps them.
    */
   void check_substitution(const clang::MacroInfo &macro,
                           clang::MacroArgs &args)
   {
      using namespace clang::tok;

      const llvm::ArrayRef<clang::Token> body = macro.tokens();
      bool optional = false;
      uint64_t size = 0;

      for (size_t i = 0; i < body.size(); i++) {
         const clang::IdentifierInfo *name = body[i].getIdentifierInfo();
         const int parameter = name ? macro.getParameterNum(name) : -1;

         optional |= name && name->isStr("__VA_OPT__");
         if (parameter < 0)
            continue;

         const clang::Token *token = args.getUnexpArgument(parameter);
         const bool quoted = i > 0 && body[i - 1].is(hash);
         const bool as_written =
            optional || quoted || (i > 0 && body[i - 1].is(hashhash)) ||
            (i + 1 < body.size() && body[i + 1].is(hashhash));

         if (!as_written && args.ArgNeedsPreexpansion(token, preprocessor))
            token = args.getPreExpArgument(parameter, preprocessor).data();

         /* Clang takes quadratic time to quote a literal. */
         for (; token->isNot(eof); token++)
            size += weight(*token) * (quoted ? weight(*token) : 1);
         check_room(size);
      }
   }

   /* The limit that the token passes, if any. */
   const char *count(const clang::Token &token, bool for_parser)
   {
      total += weight(token);
      if (total > CLC_MAX_TOKENS)
         return too_many_tokens;
      if (stack_position() + CLC_PARSER_STACK_BYTES < stack_top)
         return "the source is nested too deeply for the limit of 8 MiB of "
                "stack";
      if (!for_parser)
         return nullptr;

      using namespace clang::tok;

      parentheses += token.is(l_paren) - token.is(r_paren);
      in_list = (in_list || (token.is(l_brace) && previous == equal)) &&
                token.isNot(semi);
      previous = token.getKind();

      if (token.is(semi) || (token.is(comma) && in_list && !parentheses))
         in_expression = 0;

      return ++in_expression > CLC_MAX_EXPRESSION_TOKENS
                ? "an expression is longer than the limit of 2^17 tokens"
                : nullptr;
   }

   clang::Preprocessor &preprocessor;
   uintptr_t stack_top;
   uint64_t total = 0;
   unsigned parsed = 0, in_expression = 0;
   int parentheses = 0;
   clang::tok::TokenKind previous = clang::tok::unknown;
   bool in_list = false, stopped = false;
};
