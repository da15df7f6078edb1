/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Selects loads, stores and atomics on buffers, SLM and 64-bit addresses. */

#include "gen_nir.h"
#include "gen_select.h"

/* A request with the surface and the address that an intrinsic names. */
static struct gen_request
address(struct gen_select *s, nir_intrinsic_instr *intrinsic)
{
   const nir_src offset = *nir_get_io_offset_src(intrinsic);
   struct gen_request request = {
      .max_lanes = 16,
      .reads = GEN_SPACE_GLOBAL,
      .addresses = {gen_get_src(s, offset, 0)},
      .num_addresses = 1,
   };

   switch (intrinsic->intrinsic) {
   case nir_intrinsic_load_shared:
   case nir_intrinsic_store_shared:
   case nir_intrinsic_shared_atomic:
   case nir_intrinsic_shared_atomic_swap:
      request.message.bti = ISA_BTI_SLM;
      request.reads = GEN_SPACE_LOCAL;
      break;

   case nir_intrinsic_load_global:
   case nir_intrinsic_store_global:
   case nir_intrinsic_global_atomic:
   case nir_intrinsic_global_atomic_swap:
      request.message.bti = ISA_BTI_STATELESS_NON_COHERENT;
      request.message.a64 = true;
      request.max_lanes = s->isa->verx10 >= 90 ? 16 : 8;
      break;

   default:
      request.message.bti = nir_src_as_uint(
         intrinsic->src[intrinsic->intrinsic == nir_intrinsic_store_ssbo]);
      if (request.message.bti == ISA_BTI_STATELESS)
         gen_add_header(s->b, &request);
      else if (s->shader->kernel->bindings[request.message.bti].kind ==
               CRULLER_BINDING_PRIVATE)
         request.reads = GEN_SPACE_PRIVATE;
      break;
   }

   return request;
}

/* Untyped messages move up to four aligned dwords, and byte ones all else. */
static void
choose_message(struct gen_request *request, nir_intrinsic_instr *intrinsic,
               const nir_def *data, bool write)
{
   if (data->bit_size == 32 && nir_intrinsic_align(intrinsic) >= 4) {
      request->message.op =
         write ? ISA_MSG_UNTYPED_WRITE : ISA_MSG_UNTYPED_READ;
      request->message.channels = BITFIELD_MASK(data->num_components);
   } else {
      request->message.op = write ? ISA_MSG_BYTE_WRITE : ISA_MSG_BYTE_READ;
      request->message.count = data->bit_size / 8;
   }
}

static void
read_block(struct gen_select *s, const struct gen_request *request,
           unsigned dwords, struct gen_ref *results)
{
   const struct gen_builder b = gen_unmasked(s->b, 8);
   const struct gen_ref header = gen_temp(b, ISA_TYPE_UD);
   const struct gen_ref reply =
      gen_new_value(b, ISA_TYPE_UD, 4, align(dwords * 4, GEN_REG));
   const struct isa_message message = {
      .op = ISA_MSG_BLOCK_READ,
      .bti = request->message.bti,
      .header = true,
      .mlen = 1,
      .rlen = DIV_ROUND_UP(dwords * 4, GEN_REG),
      .count = dwords / 4,
      .unaligned = true,
   };

   gen_mov(b, header, gen_ud(0));
   gen_mov(s->b, gen_lane(header, 2), request->addresses[0]);

   struct gen_instr *send = gen_send(b, message, reply, header, GEN_NONE);
   send->reads = request->reads;
   send->writes = request->writes;

   for (unsigned i = 0; i < dwords; i++)
      results[i] = gen_lane(reply, i);
}

static bool
is_used_in_other_blocks(nir_def *def)
{
   nir_foreach_use_including_if(use, def) {
      if (nir_src_is_if(use) ||
          nir_src_parent_instr(use)->block != def->parent_instr->block)
         return true;
   }

   return false;
}

static void
select_load(struct gen_select *s, nir_intrinsic_instr *intrinsic)
{
   nir_def *def = &intrinsic->def;
   const unsigned access =
      nir_intrinsic_has_access(intrinsic) ? nir_intrinsic_access(intrinsic) : 0;
   struct gen_request request = address(s, intrinsic);
   struct gen_ref results[NIR_MAX_VEC_COMPONENTS];

   if (access & ACCESS_VOLATILE)
      request.writes = request.reads;
   else if (access & ACCESS_CAN_REORDER)
      request.reads = 0;

   if (gen_nir_is_block_load(intrinsic)) {
      read_block(s, &request, def->num_components, results);
   } else {
      choose_message(&request, intrinsic, def, false);
      request.num_results = def->num_components;
      gen_send_request(s->b, &request, results);

      /* A scalar that lives long should not keep a whole register. */
      if (!def->divergent && is_used_in_other_blocks(def)) {
         for (unsigned i = 0; i < def->num_components; i++)
            results[i] = gen_alu1(s->b, ISA_OP_MOV, ISA_TYPE_UD, results[i]);
      }
   }

   for (unsigned i = 0; i < def->num_components; i++)
      gen_set(s, def, i, results[i]);
}

static void
select_store(struct gen_select *s, nir_intrinsic_instr *intrinsic)
{
   const nir_src data = intrinsic->src[0];
   struct gen_request request = address(s, intrinsic);

   choose_message(&request, intrinsic, data.ssa, true);
   request.writes = request.reads;
   request.num_data = data.ssa->num_components;

   for (unsigned i = 0; i < request.num_data; i++)
      request.data[i] = gen_get_src(s, data, i);

   gen_send_request(s->b, &request, NULL);
}

static enum isa_atomic
atomic_for(nir_atomic_op op, nir_src data)
{
   static const uint8_t atomics[] = {
      [nir_atomic_op_iadd] = ISA_ATOMIC_ADD,
      [nir_atomic_op_imin] = ISA_ATOMIC_IMIN,
      [nir_atomic_op_umin] = ISA_ATOMIC_UMIN,
      [nir_atomic_op_imax] = ISA_ATOMIC_IMAX,
      [nir_atomic_op_umax] = ISA_ATOMIC_UMAX,
      [nir_atomic_op_iand] = ISA_ATOMIC_AND,
      [nir_atomic_op_ior] = ISA_ATOMIC_OR,
      [nir_atomic_op_ixor] = ISA_ATOMIC_XOR,
      [nir_atomic_op_xchg] = ISA_ATOMIC_MOV,
      [nir_atomic_op_cmpxchg] = ISA_ATOMIC_CMPWR,
   };

   if (op == nir_atomic_op_iadd && nir_src_is_const(data)) {
      if (nir_src_as_int(data) == 1)
         return ISA_ATOMIC_INC;
      if (nir_src_as_int(data) == -1)
         return ISA_ATOMIC_DEC;
   }

   return op < ARRAY_SIZE(atomics) ? atomics[op] : 0;
}

static void
select_atomic(struct gen_select *s, nir_intrinsic_instr *intrinsic)
{
   nir_def *def = &intrinsic->def;
   const nir_src *data = nir_get_io_offset_src(intrinsic) + 1;
   struct gen_request request = address(s, intrinsic);
   struct isa_message *message = &request.message;
   struct gen_ref result;

   message->op = ISA_MSG_ATOMIC;
   message->atomic = atomic_for(nir_intrinsic_atomic_op(intrinsic), *data);
   message->returns = !nir_def_is_unused(def);
   message->qword = def->bit_size == 64;

   if (!message->atomic || def->bit_size < 32 ||
       (message->qword && !message->a64)) {
      gen_fail(s->shader, "this GPU has no such %u-bit atomic in this memory",
               def->bit_size);
      return;
   }

   request.max_lanes = message->a64 ? 8 : 16;
   request.writes = request.reads;
   request.num_results = message->returns;
   request.result_type = gen_type_for(nir_type_uint, def->bit_size);
   request.num_data = isa_atomic_num_srcs(message->atomic);

   for (unsigned i = 0; i < request.num_data; i++)
      request.data[i] = gen_get_src(s, data[i], 0);

   gen_send_request(s->b, &request, &result);
   if (message->returns)
      gen_set(s, def, 0, result);
}

bool
gen_select_memory(struct gen_select *s, nir_intrinsic_instr *intrinsic)
{
   switch (intrinsic->intrinsic) {
   case nir_intrinsic_load_ssbo:
   case nir_intrinsic_load_shared:
   case nir_intrinsic_load_global:
      select_load(s, intrinsic);
      return true;

   case nir_intrinsic_store_ssbo:
   case nir_intrinsic_store_shared:
   case nir_intrinsic_store_global:
      select_store(s, intrinsic);
      return true;

   case nir_intrinsic_ssbo_atomic:
   case nir_intrinsic_ssbo_atomic_swap:
   case nir_intrinsic_shared_atomic:
   case nir_intrinsic_shared_atomic_swap:
   case nir_intrinsic_global_atomic:
   case nir_intrinsic_global_atomic_swap:
      select_atomic(s, intrinsic);
      return true;

   default:
      return false;
   }
}
