/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The part of the Itanium C++ mangling that builtins use. LLVM's types do not
 * tell signed from unsigned, nor what a pointer points to; the name does.
 */

#include "signature.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/macros.h"

struct parser {
   const char *at;

   /* Each type but the scalars can be named again by its place here. */
   struct clc_type seen[10];
   unsigned num_seen;
};

static bool
accept(struct parser *parser, const char *text)
{
   if (strncmp(parser->at, text, strlen(text)) != 0)
      return false;

   parser->at += strlen(text);
   return true;
}

static size_t
parse_number(struct parser *parser)
{
   char *end;

   if (!isdigit((unsigned char)*parser->at))
      return 0;

   const size_t number = strtoul(parser->at, &end, 10);
   parser->at = end;
   return number;
}

static bool
parse_name(struct parser *parser, char name[CLC_MAX_NAME])
{
   const size_t length = parse_number(parser);

   if (!length || length >= CLC_MAX_NAME || memchr(parser->at, '\0', length))
      return false;

   memcpy(name, parser->at, length);
   name[length] = '\0';
   parser->at += length;
   return true;
}

static bool
remember(struct parser *parser, const struct clc_type *type)
{
   if (parser->num_seen == ARRAY_SIZE(parser->seen))
      return false;

   parser->seen[parser->num_seen++] = *type;
   return true;
}

static bool
parse_scalar(struct parser *parser, struct clc_type *type)
{
   if (accept(parser, "Dh"))
      type->scalar = CLC_HALF;
   else if (*parser->at && strchr("chstijlmfd", *parser->at))
      type->scalar = (enum clc_scalar)parser->at++[0];
   else
      return false;

   return true;
}

/* Any type but a pointer that is spelt out. */
static bool
parse_plain_type(struct parser *parser, struct clc_type *type)
{
   char name[CLC_MAX_NAME];

   *type = (struct clc_type){.width = 1};

   if (accept(parser, "S")) {
      const size_t index = *parser->at == '_' ? 0 : parse_number(parser) + 1;

      if (index >= parser->num_seen)
         return false;
      *type = parser->seen[index];
      return accept(parser, "_");
   }

   if (accept(parser, "Dv")) {
      const size_t width = parse_number(parser);

      type->width = width;
      return width >= 2 && width <= 16 && accept(parser, "_") &&
             parse_scalar(parser, type) && remember(parser, type);
   }

   if (accept(parser, "U7_Atomic"))
      return parse_scalar(parser, type) && remember(parser, type);

   if (accept(parser, "12memory_order") || accept(parser, "12memory_scope")) {
      type->scalar = CLC_INT;
      return remember(parser, type);
   }

   return parse_scalar(parser, type) ||
          (parse_name(parser, name) && remember(parser, type));
}

static bool
parse_type(struct parser *parser, struct clc_type *type)
{
   char address_space[CLC_MAX_NAME];

   if (!accept(parser, "P"))
      return parse_plain_type(parser, type);

   const char *qualifiers = parser->at;
   if (accept(parser, "U") && !parse_name(parser, address_space))
      return false;
   parser->at += strspn(parser->at, "rVK");

   const bool qualified = parser->at != qualifiers;
   if (!parse_plain_type(parser, type) ||
       (qualified && !remember(parser, type)))
      return false;

   type->is_pointer = true;
   return remember(parser, type);
}

bool
clc_demangle(const char *mangled, struct clc_signature *signature)
{
   struct parser parser = {.at = mangled};

   *signature = (struct clc_signature){0};
   if (!accept(&parser, "_Z") || !parse_name(&parser, signature->name))
      return false;

   if (strcmp(parser.at, "v") == 0)
      return true;

   while (*parser.at) {
      if (signature->num_parameters == CLC_MAX_PARAMETERS ||
          !parse_type(&parser,
                      &signature->parameters[signature->num_parameters++]))
         return false;
   }

   return true;
}

void
clc_mangle_scalar(const struct clc_signature *signature, char *mangled,
                  size_t size)
{
   char types[3 * CLC_MAX_PARAMETERS + 1] = "", *end = types;

   for (unsigned i = 0; i < signature->num_parameters; i++) {
      const struct clc_type *type = &signature->parameters[i];

      if (type->is_pointer)
         *end++ = 'P';

      if (type->scalar == CLC_HALF)
         end = stpcpy(end, "Dh");
      else
         *end++ = (char)type->scalar;
   }

   snprintf(mangled, size, "_Z%zu%s%s", strlen(signature->name),
            signature->name, types);
}
