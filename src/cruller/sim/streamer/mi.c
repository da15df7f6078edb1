/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The commands that the streamer carries out itself. None waits for a walker.
 */

#include "internal.h"

#define START_PPGTT        (1u << 8)
#define START_PREDICATED   (1u << 15)
#define START_SECOND_LEVEL (1u << 22)

bool
sim_mi_batch_buffer_end(struct sim_stream *stream, const uint32_t *dw)
{
   stream->ended = !stream->return_address;
   stream->next = stream->return_address;
   stream->return_address = 0;
   return true;
}

bool
sim_mi_batch_buffer_start(struct sim_stream *stream, const uint32_t *dw)
{
   SIM_REQUIRE(stream->verx10 < 80 || (dw[0] & START_PPGTT), stream->fault,
               GLOBAL_GTT, "it jumps into the global GTT");
   SIM_REQUIRE(!(dw[0] & START_PREDICATED), stream->fault, UNKNOWN_COMMAND,
               "predication is not simulated");

   if ((dw[0] & START_SECOND_LEVEL) && stream->verx10 >= 75 &&
       !stream->return_address)
      stream->return_address = stream->next;
   stream->next = sim_command_address(stream, &dw[1]) & ~3ull;
   return true;
}

static bool
memory_operand(struct sim_stream *stream, const uint32_t *dw, unsigned index,
               uint64_t *address)
{
   *address = sim_command_address(stream, &dw[index]) & ~3ull;
   SIM_REQUIRE(!(dw[0] & SIM_MI_GLOBAL_GTT), stream->fault, GLOBAL_GTT,
               "it addresses the global GTT");
   return true;
}

bool
sim_mi_store_data_imm(struct sim_stream *stream, const uint32_t *dw)
{
   uint64_t address;

   return memory_operand(stream, dw, stream->verx10 >= 80 ? 1 : 2, &address) &&
          sim_memory_write(&stream->batch->memory, address, &dw[3],
                           4ull * (sim_command_length(dw[0]) - 3),
                           stream->fault);
}

bool
sim_mi_load_register_imm(struct sim_stream *stream, const uint32_t *dw)
{
   const unsigned length = sim_command_length(dw[0]);

   SIM_REQUIRE(length % 2, stream->fault, COMMAND_LENGTH,
               "its last register has no value");
   for (unsigned i = 1; i < length; i += 2) {
      if (!sim_register_write(stream, dw[i], dw[i + 1]))
         return false;
   }
   return true;
}

bool
sim_mi_load_register_reg(struct sim_stream *stream, const uint32_t *dw)
{
   return sim_register_write(stream, dw[2], sim_register_read(stream, dw[1]));
}

bool
sim_mi_load_register_mem(struct sim_stream *stream, const uint32_t *dw)
{
   uint64_t address;
   uint32_t value;

   return memory_operand(stream, dw, 2, &address) &&
          sim_memory_read(&stream->batch->memory, address, &value, 4,
                          stream->fault) &&
          sim_register_write(stream, dw[1], value);
}

bool
sim_mi_store_register_mem(struct sim_stream *stream, const uint32_t *dw)
{
   const uint32_t value = sim_register_read(stream, dw[1]);
   uint64_t address;

   return memory_operand(stream, dw, 2, &address) &&
          sim_memory_write(&stream->batch->memory, address, &value, 4,
                           stream->fault);
}

bool
sim_mi_semaphore_wait(struct sim_stream *stream, const uint32_t *dw)
{
   uint64_t address;
   uint32_t value;

   /* Only a walker could still change the value. */
   if (!memory_operand(stream, dw, 2, &address) ||
       !sim_dispatch_drain(stream) ||
       !sim_memory_read(&stream->batch->memory, address, &value, 4,
                        stream->fault))
      return false;

   const bool met[8] = {
      (value > dw[1]),  (value >= dw[1]), (value < dw[1]),
      (value <= dw[1]), (value == dw[1]), (value != dw[1]),
   };
   SIM_REQUIRE(met[dw[0] >> 12 & 7], stream->fault, ENDLESS_BATCH,
               "0x%" PRIx64 " holds %u, and nothing will change it", address,
               value);
   return true;
}

enum alu_opcode {
   ALU_NOOP = 0x000,
   ALU_LOAD = 0x080,
   ALU_LOAD0 = 0x081,
   ALU_ADD = 0x100,
   ALU_SUB = 0x101,
   ALU_AND = 0x102,
   ALU_OR = 0x103,
   ALU_XOR = 0x104,
   ALU_STORE = 0x180,

   /* Of the loads and the store. */
   ALU_INVERT = 0x400,
};

enum alu_operand {
   ALU_NUM_GPRS = 16,
   ALU_SOURCE_A = 0x20,
   ALU_SOURCE_B = 0x21,
   ALU_ACCUMULATOR = 0x31,
   ALU_ZERO = 0x32,
   ALU_CARRY = 0x33,
   ALU_NUM_OPERANDS,
};

static bool
run_alu(uint64_t *values, uint32_t instruction)
{
   const unsigned opcode = instruction >> 20;
   const unsigned to = instruction >> 10 & 0x3ff, from = instruction & 0x3ff;
   const uint64_t invert = opcode & ALU_INVERT ? UINT64_MAX : 0;
   const uint64_t a = values[ALU_SOURCE_A], b = values[ALU_SOURCE_B];
   uint64_t *result = &values[ALU_ACCUMULATOR];
   bool carry = false;

   if (to >= ALU_NUM_OPERANDS || from >= ALU_NUM_OPERANDS)
      return false;

   switch (opcode & ~ALU_INVERT) {
   case ALU_NOOP:
      return true;
   case ALU_LOAD:
   case ALU_STORE:
      values[to] = values[from] ^ invert;
      return true;
   case ALU_LOAD0:
      values[to] = invert;
      return true;
   case ALU_ADD:
      carry = __builtin_add_overflow(a, b, result);
      break;
   case ALU_SUB:
      carry = __builtin_sub_overflow(a, b, result);
      break;
   case ALU_AND:
      *result = a & b;
      break;
   case ALU_OR:
      *result = a | b;
      break;
   case ALU_XOR:
      *result = a ^ b;
      break;
   default:
      return false;
   }
   values[ALU_ZERO] = *result ? 0 : UINT64_MAX;
   values[ALU_CARRY] = carry ? UINT64_MAX : 0;
   return true;
}

bool
sim_mi_math(struct sim_stream *stream, const uint32_t *dw)
{
   uint64_t values[ALU_NUM_OPERANDS] = {0};

   for (unsigned i = 0; i < 2 * ALU_NUM_GPRS; i++) {
      values[i / 2] |= (uint64_t)sim_register_read(stream, SIM_GPR + 4 * i)
                       << (i % 2 * 32);
   }
   for (unsigned i = 1; i < sim_command_length(dw[0]); i++) {
      SIM_REQUIRE(run_alu(values, dw[i]), stream->fault, UNKNOWN_COMMAND,
                  "ALU instruction 0x%08x is unknown", dw[i]);
   }
   for (unsigned i = 0; i < 2 * ALU_NUM_GPRS; i++) {
      const uint32_t value = values[i / 2] >> (i % 2 * 32);

      if (value != sim_register_read(stream, SIM_GPR + 4 * i) &&
          !sim_register_write(stream, SIM_GPR + 4 * i, value))
         return false;
   }
   return true;
}
