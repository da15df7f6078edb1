/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/* Selects what concerns the thread itself: its payload, state and barriers. */

#include "gen_nir.h"
#include "gen_select.h"

#define CR0_DOUBLE_DENORMALS (1 << 6)
#define CR0_HALF_DENORMALS   (1 << 10)

static struct gen_ref
header_dword(unsigned index)
{
   return gen_lane(gen_r0(), index);
}

static void
set_up_state(struct gen_select *s, const struct gen_nir_usage *usage)
{
   const struct gen_builder b = gen_unmasked(s->b, 1);
   const uint32_t modes =
      (usage->doubles ? CR0_DOUBLE_DENORMALS : 0) |
      (usage->halves && s->isa->has_half ? CR0_HALF_DENORMALS : 0);

   if (modes) {
      const struct gen_ref cr0 = gen_arf(ISA_ARF_CONTROL, ISA_TYPE_UD, 0, 0);

      gen_instr2(b, ISA_OP_OR, cr0, cr0, gen_ud(modes))->is_boundary = true;
   }

   /* Haswell leaves it to the thread to say which block of SLM is its own. */
   if (usage->local_memory && s->isa->verx10 == 75) {
      gen_mov(b, gen_arf(ISA_ARF_STATE, ISA_TYPE_UW, 4, 0),
              gen_part(header_dword(0), ISA_TYPE_UW, 1))
         ->is_boundary = true;
   }
}

static void
find_private_memory(struct gen_select *s)
{
   const struct gen_builder b = gen_unmasked(s->b, 1);
   struct cruller_code *code = &s->shader->kernel->code;
   const struct gen_ref thread = gen_temp(b, ISA_TYPE_UD);

   code->private_size =
      s->private_bytes *
      MAX2(s->shader->simd_width, gen_private_lanes(s->private_bytes));

   struct gen_instr *stride =
      gen_mov(b, gen_temp(b, ISA_TYPE_UD), gen_ud(code->private_size));

   gen_thread_id(b, thread);
   s->shader->private_stride = &stride->src[0];
   s->private_base = gen_alu2(b, ISA_OP_MUL, ISA_TYPE_UD, stride->dst,
                              gen_retype(thread, ISA_TYPE_UW));
}

void
gen_select_prologue(struct gen_select *s, nir_shader *nir)
{
   struct gen_shader *shader = s->shader;
   struct cruller_code *code = &shader->kernel->code;
   const struct gen_nir_usage usage = gen_nir_gather_usage(nir);

   shader->payload_regs += DIV_ROUND_UP(code->num_push * 4, GEN_REG);
   code->local_id_mask = usage.local_ids;
   code->uses_barrier = false;
   s->uses_images = usage.storage_images;

   u_foreach_bit(i, usage.local_ids) {
      s->local_ids[i] = shader->payload_regs * GEN_REG;
      shader->payload_regs += DIV_ROUND_UP(shader->simd_width * 2, GEN_REG);
   }

   set_up_state(s, &usage);

   s->private_bytes = nir->scratch_size;
   if (s->private_bytes)
      find_private_memory(s);
}

/* A row has a dword for each of its lanes, and further lanes have rows of their
 * own after the last.
 */
static struct gen_ref
select_private_base(struct gen_select *s)
{
   const struct gen_builder b = gen_unmasked(s->b, 8);
   const unsigned row = gen_private_lanes(s->private_bytes);
   const struct gen_ref lanes = gen_temp_strided(b, ISA_TYPE_UW, 2);

   gen_mov(b, lanes, gen_imm(ISA_TYPE_UV, 0x76543210));
   const struct gen_ref scaled =
      gen_alu2(b, ISA_OP_SHL, ISA_TYPE_UD, lanes, gen_ud(2));
   const struct gen_ref base = gen_temp(s->b, ISA_TYPE_UD);

   for (unsigned first = 0; first < s->b.exec_size; first += 8) {
      const unsigned lane = s->b.group + first;
      const struct gen_ref start = gen_alu2(
         gen_unmasked(b, 1), ISA_OP_ADD, ISA_TYPE_UD, s->private_base,
         gen_ud(lane % row * 4 + (lane - lane % row) * s->private_bytes));

      gen_instr2(gen_lanes(s->b, first, 8), ISA_OP_ADD,
                 gen_from_lane(base, first), scaled, start);
   }

   return base;
}

/* Gen7 has addresses for eight lanes. */
static struct gen_ref
read_pushed(struct gen_select *s, struct gen_ref index, unsigned first,
            unsigned bytes)
{
   const unsigned lanes = MIN2(s->b.exec_size, s->isa->address_subregs);
   const struct gen_ref result = gen_temp(s->b, ISA_TYPE_UD);
   const struct gen_ref a0 = gen_arf(ISA_ARF_ADDRESS, ISA_TYPE_UW, 0, 2);
   const struct gen_ref pushed = {
      .file = GEN_FILE_INDIRECT,
      .offset = first,
      .indirect_bytes = bytes,
   };

   for (unsigned lane = 0; lane < s->b.exec_size; lane += lanes) {
      const struct gen_builder b = gen_lanes(s->b, lane, lanes);

      /* Gen11 wants an address within the registers even of an inactive lane.
       */
      if (s->isa->verx10 >= 110 && !b.no_mask)
         gen_mov(gen_unmasked(b, lanes), a0, gen_imm(ISA_TYPE_UW, first));

      gen_instr2(b, ISA_OP_ADD, a0,
                 gen_from_lane(gen_retype(index, ISA_TYPE_UW), lane),
                 gen_imm(ISA_TYPE_UW, first));
      gen_mov(b, gen_from_lane(result, lane), pushed);
   }

   return result;
}

static struct gen_ref
send_fence(struct gen_select *s, unsigned bti, bool render_cache)
{
   const struct gen_builder b = gen_unmasked(s->b, 8);
   const struct isa_message message = {
      .op = ISA_MSG_FENCE,
      .bti = bti,
      .header = true,
      .mlen = 1,
      .rlen = 1,
      .returns = true,
      .render_cache = render_cache,
   };
   struct gen_instr *send =
      gen_send(b, message, gen_temp(b, ISA_TYPE_UD), gen_r0(), GEN_NONE);

   send->writes = GEN_SPACE_GLOBAL | GEN_SPACE_LOCAL;
   return send->dst;
}

/* A thread's own accesses to buffers and SLM keep their order. */
static nir_variable_mode
fenced_modes(const nir_intrinsic_instr *barrier)
{
   const nir_variable_mode modes = nir_intrinsic_memory_modes(barrier);

   return nir_intrinsic_memory_scope(barrier) > SCOPE_SUBGROUP
             ? modes
             : modes & nir_var_image;
}

/* Before Gen11, SLM serves messages in the order that they were sent, and
 * neither Intel's compiler nor Beignet fences it.
 */
static void
select_fence(struct gen_select *s, nir_variable_mode modes)
{
   struct gen_ref replies[3];
   unsigned count = 0;

   if (modes & ~nir_var_mem_shared)
      replies[count++] = send_fence(s, 0, false);
   if ((modes & ~nir_var_mem_shared) && s->uses_images && s->isa->verx10 == 70)
      replies[count++] = send_fence(s, 0, true);
   if ((modes & nir_var_mem_shared) && s->isa->verx10 >= 110)
      replies[count++] = send_fence(s, ISA_BTI_SLM, false);

   /* The scheduler must keep that order all the same. */
   gen_instr2(s->b, ISA_OP_NOP, GEN_NONE, GEN_NONE, GEN_NONE)->writes =
      GEN_SPACE_GLOBAL | GEN_SPACE_LOCAL;

   /* Reading a reply stalls the thread until the writes have landed. */
   for (unsigned i = 0; i < count; i++) {
      gen_mov(gen_unmasked(s->b, 8), GEN_NONE, replies[i])->writes =
         GEN_SPACE_GLOBAL | GEN_SPACE_LOCAL;
   }
}

static void
select_barrier(struct gen_select *s)
{
   const uint32_t *size = s->shader->kernel->required_group_size;
   const unsigned verx10 = s->isa->verx10;
   const uint32_t id_mask = verx10 >= 110  ? 0x7f000000
                            : verx10 >= 90 ? 0x8f000000
                                           : 0x0f000000;

   if (size[0] && size[0] * size[1] * size[2] <= s->shader->simd_width)
      return;

   const struct gen_builder b = gen_unmasked(s->b, 8);
   const struct gen_builder scalar = gen_unmasked(b, 1);
   const struct gen_ref n0 = gen_arf(ISA_ARF_NOTIFY, ISA_TYPE_UD, 0, 0);
   const struct gen_ref header =
      gen_alu1(b, ISA_OP_MOV, ISA_TYPE_UD, gen_ud(0));

   gen_instr2(scalar, ISA_OP_AND, gen_lane(header, 2), header_dword(2),
              gen_ud(id_mask));
   gen_send(b, (struct isa_message){.op = ISA_MSG_BARRIER, .mlen = 1}, GEN_NONE,
            header, GEN_NONE)
      ->writes = GEN_SPACE_GLOBAL | GEN_SPACE_LOCAL;
   gen_instr2(scalar, ISA_OP_WAIT, n0, n0, GEN_NONE)->writes =
      GEN_SPACE_GLOBAL | GEN_SPACE_LOCAL;

   s->shader->kernel->code.uses_barrier = true;
}

bool
gen_select_thread(struct gen_select *s, nir_intrinsic_instr *intrinsic)
{
   static const uint8_t group_id_dwords[3] = {1, 6, 7};
   const nir_def *def = &intrinsic->def;

   switch (intrinsic->intrinsic) {
   case nir_intrinsic_load_local_invocation_id:
      u_foreach_bit(i, nir_def_components_read(def)) {
         const struct gen_ref ids = gen_fixed(ISA_TYPE_UW, s->local_ids[i], 2);

         gen_set(s, def, i,
                 gen_alu1(s->b, ISA_OP_MOV, ISA_TYPE_UD,
                          gen_from_lane(ids, s->b.group)));
      }
      return true;

   case nir_intrinsic_load_workgroup_id:
      for (unsigned i = 0; i < def->num_components; i++)
         gen_set(s, def, i, header_dword(group_id_dwords[i]));
      return true;

   case nir_intrinsic_load_scratch_base_ptr:
      gen_set(s, def, 0, select_private_base(s));
      return true;

   case nir_intrinsic_load_push_constant:
      gen_set(s, def, 0,
              gen_fixed(ISA_TYPE_UD, nir_intrinsic_base(intrinsic), 0));
      return true;

   case nir_intrinsic_load_uniform:
      gen_set(s, def, 0,
              read_pushed(s, gen_get_src(s, intrinsic->src[0], 0),
                          nir_intrinsic_base(intrinsic),
                          nir_intrinsic_range(intrinsic)));
      return true;

   case nir_intrinsic_barrier:
      select_fence(s, fenced_modes(intrinsic));
      if (nir_intrinsic_execution_scope(intrinsic) >= SCOPE_WORKGROUP)
         select_barrier(s);
      else if (nir_intrinsic_execution_scope(intrinsic) == SCOPE_SUBGROUP)
         s->shader->kernel->code.uses_sub_group_barrier = true;
      return true;

   default:
      return false;
   }
}
