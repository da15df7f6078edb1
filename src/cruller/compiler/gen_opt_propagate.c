/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Folds moves into their users, which read the move's source instead: negation
 * and absolute value become modifiers, an integer's extension becomes the
 * operand's type, and a part of an extended integer is read where it came from.
 */

#include "gen_builder.h"
#include "gen_passes.h"

static bool
is_logic(const struct gen_instr *instr)
{
   return isa_opcode_is(instr->op, ISA_OPF_LOGIC);
}

static bool
fold_float_modifiers(const struct gen_instr *user, struct gen_ref *use,
                     struct gen_ref source)
{
   if (use->type != source.type || user->is_copy ||
       !isa_opcode_is(user->op, ISA_OPF_MODIFIERS))
      return false;

   if (use->abs)
      source = gen_abs(source);

   *use = use->negate ? gen_negate(source) : source;
   return true;
}

/* The EU negates in more than 32 bits, which only a plain sum hides. */
static bool
fold_integer_negation(const struct gen_instr *user, struct gen_ref *use,
                      struct gen_ref source)
{
   if (user->op != ISA_OP_ADD || user->saturate || user->condition ||
       source.abs || gen_type_bytes(user->dst) != gen_type_bytes(*use))
      return false;

   *use = use->negate ? gen_negate(source) : source;
   return true;
}

/* Whether the user cares only for the operand's bits, not for its sign. */
static bool
is_modular(const struct gen_instr *user, const struct gen_ref *use)
{
   return !user->saturate &&
          gen_type_bytes(user->dst) <= gen_type_bytes(*use) &&
          (is_logic(user) || user->op == ISA_OP_SHL || user->op == ISA_OP_MUL ||
           (user->op == ISA_OP_ADD && !user->condition));
}

static bool
fold_extension(const struct isa_info *isa, const struct gen_instr *user,
               struct gen_ref *use, struct gen_ref source)
{
   const unsigned bytes = gen_type_bytes(*use);
   const bool is_signed = isa_types[source.type].is_signed;
   const struct gen_ref other = user->src[use == user->src];

   if (gen_has_modifiers(*use) || user->is_copy)
      return false;

   if (is_signed && !isa_types[use->type].is_signed && !is_modular(user, use))
      return false;

   /* Gen11 takes bytes in the first source only. */
   if (gen_type_bytes(source) == 1 && !isa->has_align16 &&
       user->op != ISA_OP_MOV)
      return false;

   switch (user->op) {
   case ISA_OP_MOV:
      if (gen_type_bytes(user->dst) != 4)
         return false;
      break;

   case ISA_OP_MUL:
      /* A dword can only be the first factor. */
      if (gen_type_bytes(user->dst) != 4 || user->dst.file != GEN_FILE_VALUE ||
          (use == user->src && gen_type_bytes(other) > 2))
         return false;
      break;

   case ISA_OP_ADD:
   case ISA_OP_AND:
   case ISA_OP_OR:
   case ISA_OP_XOR:
   case ISA_OP_SHL:
   case ISA_OP_CMP:
      /* The other source must keep the instruction as wide as it was. */
      if (gen_type_bytes(other) != bytes ||
          (bytes == 8 &&
           (user->op != ISA_OP_ADD || other.file == GEN_FILE_IMM)))
         return false;
      break;

   default:
      return false;
   }

   *use = source;
   return true;
}

/* For a use that is narrower than the extension that it reads. */
static bool
fold_part(const struct isa_info *isa, const struct gen_instr *user,
          struct gen_ref *use, const struct gen_instr *def)
{
   const struct gen_ref source = def->src[0];
   const unsigned bytes = gen_type_bytes(*use);

   if (def->op != ISA_OP_MOV || gen_is_float(source) ||
       gen_is_float(def->dst) || gen_has_modifiers(source) ||
       gen_type_bytes(source) > 2 || source.stride > 4)
      return false;

   if (use->offset + bytes > gen_type_bytes(source)) {
      return !use->offset && user->op == ISA_OP_MUL && !gen_is_float(*use) &&
             source.type == ISA_TYPE_UB &&
             fold_extension(isa, user, use, source);
   }

   struct gen_ref part = gen_part(source, use->type, use->offset / bytes);

   part.negate = use->negate;
   part.abs = use->abs;
   *use = part;
   return true;
}

static bool
fold(const struct isa_info *isa, const struct gen_instr *user,
     struct gen_ref *use, const struct gen_instr *def)
{
   const struct gen_ref source = def->src[0];

   if (use->stride != def->dst.stride)
      return false;

   if (gen_type_bytes(*use) < gen_type_bytes(def->dst))
      return fold_part(isa, user, use, def);

   if (use->offset || gen_type_bytes(*use) != gen_type_bytes(def->dst) ||
       gen_is_float(*use) != gen_is_float(def->dst) ||
       gen_is_float(source) != gen_is_float(def->dst))
      return false;

   if (def->op == ISA_OP_NOT) {
      if (isa->verx10 < 80 || !is_logic(user) || user->op == ISA_OP_NOT ||
          gen_type_bytes(*use) != 4 || gen_type_bytes(source) != 4)
         return false;

      *use = gen_negate(source);
      return true;
   }

   if (gen_type_bytes(source) == gen_type_bytes(*use)) {
      if (!gen_has_modifiers(source) ||
          (user->op == ISA_OP_MATH && !isa->has_math_modifiers))
         return false;

      return gen_is_float(source) ? fold_float_modifiers(user, use, source)
                                  : fold_integer_negation(user, use, source);
   }

   return !gen_is_float(source) && !gen_has_modifiers(source) &&
          gen_type_bytes(source) < gen_type_bytes(*use) &&
          fold_extension(isa, user, use, source);
}

static bool
is_foldable(const struct gen_shader *shader, const struct gen_instr *instr)
{
   const struct gen_ref dst = instr->dst, source = instr->src[0];

   return (instr->op == ISA_OP_MOV || instr->op == ISA_OP_NOT) &&
          !instr->saturate && !instr->is_copy && dst.file == GEN_FILE_VALUE &&
          gen_ref_span(instr, &instr->dst) ==
             gen_value(shader, dst.value)->bytes &&
          (source.file == GEN_FILE_VALUE || source.file == GEN_FILE_FIXED);
}

void
gen_opt_propagate(struct gen_shader *shader)
{
   const struct gen_instr **moves =
      rzalloc_array(NULL, const struct gen_instr *, gen_num_values(shader));

   gen_foreach_block(shader, block) {
      gen_foreach_instr(block, instr) {
         if (gen_is_marker(instr) || gen_is_send(instr))
            continue;

         /* The second factor first: it decides what the first may be. */
         for (unsigned i = ARRAY_SIZE(instr->src); i-- > 0;) {
            struct gen_ref *use = &instr->src[i];

            if (use->file == GEN_FILE_VALUE && moves[use->value])
               fold(shader->isa, instr, use, moves[use->value]);
         }

         if (instr->dst.file == GEN_FILE_VALUE)
            moves[instr->dst.value] = is_foldable(shader, instr) ? instr : NULL;
      }
   }

   ralloc_free(moves);
}
