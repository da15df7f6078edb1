/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* The name and the parameter types of an overloaded function. */

#pragma once

#include <stdbool.h>
#include <stddef.h>

#define CLC_MAX_PARAMETERS 6
#define CLC_MAX_NAME       48

/* Each value is the type's letter in a mangled name. */
enum clc_scalar {
   CLC_OTHER = 0,
   CLC_CHAR = 'c',
   CLC_UCHAR = 'h',
   CLC_SHORT = 's',
   CLC_USHORT = 't',
   CLC_INT = 'i',
   CLC_UINT = 'j',
   CLC_LONG = 'l',
   CLC_ULONG = 'm',
   CLC_FLOAT = 'f',
   CLC_DOUBLE = 'd',

   /* This one is spelt "Dh". */
   CLC_HALF = 'H',
};

struct clc_type {
   /* Of a pointer, these two describe what it points to. */
   enum clc_scalar scalar;
   unsigned width;

   bool is_pointer;
};

struct clc_signature {
   char name[CLC_MAX_NAME];
   struct clc_type parameters[CLC_MAX_PARAMETERS];
   unsigned num_parameters;
};

/* False for a name that no builtin could have. */
bool clc_demangle(const char *mangled, struct clc_signature *signature);

/* The mangled name of the overload for scalars and private pointers. */
void clc_mangle_scalar(const struct clc_signature *signature, char *mangled,
                       size_t size);

static inline bool
clc_is_float(enum clc_scalar scalar)
{
   return scalar == CLC_HALF || scalar == CLC_FLOAT || scalar == CLC_DOUBLE;
}

static inline bool
clc_is_signed(enum clc_scalar scalar)
{
   return scalar == CLC_CHAR || scalar == CLC_SHORT || scalar == CLC_INT ||
          scalar == CLC_LONG;
}

static inline unsigned
clc_bits(enum clc_scalar scalar)
{
   switch (scalar) {
   case CLC_CHAR:
   case CLC_UCHAR:
      return 8;
   case CLC_SHORT:
   case CLC_USHORT:
   case CLC_HALF:
      return 16;
   case CLC_LONG:
   case CLC_ULONG:
   case CLC_DOUBLE:
      return 64;
   default:
      return 32;
   }
}
