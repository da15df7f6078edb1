/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The cycle model, on scripted dispatches: this file stands in for the EUs.
 * Expected rates are those of Intel's Configurations volumes.
 */

#include <stdlib.h>
#include <unistd.h>

#include "cruller/isa/isa_message.h"
#include "cruller/sim/eu/eu_observer.h"
#include "cruller/sim/model/model.h"
#include "cruller/util/cruller_test.h"
#include "util/os_file.h"

#define EUS 24

/* Each thread runs the body `laps` times. */
struct script {
   struct cruller_target target;
   struct isa_inst body[8];
   unsigned laps, groups, threads, slm_size;
   bool barrier;

   /* Bytes between a message's lanes, and from each message to the next. */
   unsigned lane_pitch, message_pitch;
};

static const struct script *script;
static bool was_observed;
static char path[] = "/tmp/cruller-model-XXXXXX";

bool
eu_fail(struct eu_fault *fault, const char *format, ...)
{
   return false;
}

static void
play(struct eu_observer *observer, unsigned thread, unsigned index,
     uint64_t *base)
{
   uint64_t addresses[16];
   struct isa_message message;

   observer->instruction(observer, thread, index, 0xff);
   if (!isa_message_of(isa_info_for_target(script->target),
                       &script->body[index], &message))
      return;

   for (unsigned lane = 0; lane < message.simd; lane++)
      addresses[lane] = *base + (uint64_t)lane * script->lane_pitch;

   *base += script->message_pitch;
   observer->message(observer, thread,
                     &(struct eu_observed_message){
                        .message = &message,
                        .addresses = addresses,
                        .num_addresses = message.simd,
                        .bytes_each = 4,
                        .slm = message.bti == ISA_BTI_SLM,
                     });
}

bool
eu_run(struct eu_array *array, const struct eu_dispatch *dispatch,
       struct eu_counts *counts, struct eu_fault *fault)
{
   static const uint32_t offsets[] = {0, 16, 32, 48, 64, 80, 96, 112, 128};
   struct eu_kernel_view kernel = {"a \"name\"", script->body, offsets};
   struct eu_observer *observer = dispatch->observer;
   uint64_t base = 0;

   was_observed = observer;
   if (!observer)
      return true;

   while (kernel.num_insts < 8 && script->body[kernel.num_insts].opcode)
      kernel.num_insts++;

   observer->begin_dispatch(observer, dispatch, &kernel);

   for (unsigned group = 0; group < script->groups; group++) {
      for (unsigned thread = 0; thread < script->threads; thread++) {
         for (unsigned i = 0; i < script->laps * kernel.num_insts; i++)
            play(observer, thread, i % kernel.num_insts, &base);
      }

      observer->end_group(observer);
   }

   observer->end_dispatch(observer);
   return true;
}

/* Returns what the run appended to `path`. */
static char *
run(struct script given, struct model_options options)
{
   given.target.verx10 = given.target.verx10 ? given.target.verx10 : 90;
   given.threads = MAX2(given.threads, 1);
   script = &given;

   const struct eu_dispatch dispatch = {
      .gpu = {given.target, 1, 3, EUS / 3, 7},
      .max_threads = EUS * 7,
      .simd_width = 16,
      .threads_per_group = given.threads,
      .barrier_enable = given.barrier,
      .slm_size = given.slm_size,
   };

   CHECK_EQ(truncate(path, 0), 0);
   CHECK(model_run(&options, "skl", NULL, &dispatch, NULL, NULL));
   script = NULL;
   return os_read_file(path, NULL);
}

static double
cycles(struct script given)
{
   char *stats = run(given, (struct model_options){.stats = path});
   const char *field = strstr(stats, "\"cycles\": ");
   const double value =
      field ? strtod(field + strlen("\"cycles\": "), NULL) : 0;

   free(stats);
   return value;
}

#define CHECK_NEAR(actual, expected)                                           \
   ({                                                                          \
      const double got_ = (actual), want_ = (expected);                        \
      CHECK_MSG(got_ > 0.95 * want_ && got_ < 1.05 * want_,                    \
                "%s is %g, not %g", #actual, got_, want_);                     \
   })

static struct isa_inst
alu(enum isa_opcode opcode, enum isa_type type, unsigned dst, unsigned src0,
    unsigned src1, unsigned src2)
{
   const struct isa_operand any = {ISA_FILE_GRF, type, 0, 0, 4, 4, 1};
   struct isa_inst inst = {opcode, type == ISA_TYPE_DF ? 8 : 16, .dst = any,
                           .src = {any, any, any}};

   inst.dst.nr = dst;
   inst.src[0].nr = src0;
   inst.src[1].nr = src1;
   inst.src[2].nr = src2;
   return inst;
}

static struct isa_inst
send(struct isa_message message)
{
   struct isa_inst inst = alu(ISA_OP_SEND, ISA_TYPE_UD, 10, 20, 0, 0);

   CHECK(isa_message_encode(isa_info_get(90, false), &message, &inst));
   return inst;
}

static struct isa_inst
load(unsigned bti)
{
   return send((struct isa_message){ISA_MSG_UNTYPED_READ, .mlen = 2, .rlen = 2,
                                    .bti = bti, .simd = 16, .channels = 1});
}

/* Lanes that each EU computes in a clock, with the GPU full. */
static double
lane_rate(struct isa_inst inst, bool atom)
{
   struct script full = {{90, atom}, {inst, inst}, 100, EUS * 7};

   /* Two chains in each thread hide the latency. */
   full.body[1].dst.nr = full.body[1].src[0].nr = 20;
   return 200.0 * 7 * inst.exec_size / cycles(full);
}

static void
test_issue_rates(void)
{
   struct isa_inst math = alu(ISA_OP_MATH, ISA_TYPE_F, 2, 4, 6, 0);

   CHECK_NEAR(lane_rate(alu(ISA_OP_MAD, ISA_TYPE_F, 2, 2, 4, 7), false), 8);
   CHECK_NEAR(lane_rate(alu(ISA_OP_MAD, ISA_TYPE_HF, 2, 2, 4, 7), false), 16);
   CHECK_NEAR(lane_rate(alu(ISA_OP_MAD, ISA_TYPE_DF, 2, 2, 4, 7), false), 2);
   CHECK_NEAR(lane_rate(alu(ISA_OP_MAD, ISA_TYPE_DF, 2, 2, 4, 7), true), 1);
   CHECK_NEAR(lane_rate(alu(ISA_OP_MUL, ISA_TYPE_D, 2, 2, 4, 0), false), 4);

   /* With a bank conflict, 410 GFLOPS were measured to fall to 272. */
   CHECK_NEAR(lane_rate(alu(ISA_OP_MAD, ISA_TYPE_F, 2, 2, 4, 6), false),
              8.0 * 272 / 410);

   math.math = ISA_MATH_SQRT;
   CHECK_NEAR(lane_rate(math, false), 2);
   math.math = ISA_MATH_POW;
   CHECK_NEAR(lane_rate(math, false), 1);
}

static void
test_latency(void)
{
   struct script one = {.laps = 1000, .groups = 1};

   /* A chain pays Mesa's 4 clocks of issue and 8 of latency at each link. */
   one.body[0] = alu(ISA_OP_ADD, ISA_TYPE_F, 2, 2, 4, 0);
   CHECK_NEAR(cycles(one), 1000 * 12);

   /* Two more chains fit in its gaps. */
   one.body[1] = alu(ISA_OP_ADD, ISA_TYPE_F, 10, 10, 4, 0);
   one.body[2] = alu(ISA_OP_ADD, ISA_TYPE_F, 20, 20, 4, 0);
   CHECK_NEAR(cycles(one), 1000 * 12);

   /* The measured latencies of L3 and of memory. */
   one = (struct script){.body = {load(0)}, 1000, 1, .lane_pitch = 4};
   CHECK_NEAR(cycles(one), 1000 * 147);
   one.message_pitch = 64;
   CHECK_NEAR(cycles(one), 1000 * 440);
}

/* Clocks that a message holds a subslice's port, with the GPU full. */
static double
port_clocks(struct isa_inst inst, unsigned lane_pitch)
{
   const struct script full = {
      .body = {inst}, 100, EUS * 7, .lane_pitch = lane_pitch};

   return cycles(full) / (100.0 * EUS * 7 / 3);
}

static void
test_messages(void)
{
   const struct isa_inst atomic = send((struct isa_message){
      ISA_MSG_ATOMIC, .mlen = 2, .simd = 16, .atomic = ISA_ATOMIC_INC});
   const struct script stream = {
      .body = {load(0)}, 100, EUS * 7, .lane_pitch = 16, .message_pitch = 256};

   CHECK_NEAR(port_clocks(load(0), 16), 4);
   CHECK_NEAR(port_clocks(load(0), 64), 16);
   CHECK_NEAR(port_clocks(load(ISA_BTI_SLM), 16), 4);
   CHECK_NEAR(port_clocks(load(ISA_BTI_SLM), 64), 16);
   CHECK(port_clocks(load(ISA_BTI_SLM), 68) < 3);
   CHECK_NEAR(port_clocks(atomic, 0), 16);

   /* 27 GB/s were measured at 1.1 GHz. */
   CHECK_NEAR(100.0 * EUS * 7 * 256 / cycles(stream), 27 / 1.1);
}

static void
test_occupancy(void)
{
   struct script groups = {
      .body = {load(ISA_BTI_SLM)}, 100, 96, .slm_size = 4096};
   const double sixteen_at_once = cycles(groups);

   groups.slm_size = 32768;
   CHECK_NEAR(cycles(groups) / sixteen_at_once, 8);

   /* A subslice has room for 56 threads, but for only 16 barriers. */
   groups.slm_size = 0;
   CHECK_NEAR(cycles(groups) / sixteen_at_once, 0.5);
   groups.barrier = true;
   CHECK_NEAR(cycles(groups) / sixteen_at_once, 1);
}

static void
test_barrier(void)
{
   struct script group = {
      .body = {send((struct isa_message){ISA_MSG_BARRIER, .mlen = 1}),
               {ISA_OP_WAIT, 1}},
      .laps = 100,
      .groups = 1,
      .threads = 8,
      .barrier = true,
   };

   CHECK_NEAR(cycles(group), 100 * 200);
}

static void
test_reports(void)
{
   const struct script small = {
      .body = {alu(ISA_OP_ADD, ISA_TYPE_F, 2, 2, 4, 0), load(ISA_BTI_SLM)},
      5,
      3,
      2};
   char *text = run(small, (struct model_options){.stats = path});

   CHECK_CONTAINS(text, "{\"kernel\": \"a ?name?\", \"gpu\": \"skl\", "
                        "\"simd\": 16, \"groups\": 3, \"threads\": 6, "
                        "\"instructions\": 60, \"lane_instructions\": 480, "
                        "\"sends\": 30, \"message_bytes\": 3840, ");
   free(text);

   text = run(small, (struct model_options){.coverage = path});
   CHECK_STR(text, "gen90 message untyped_read.slm\ngen90 opcode add\n"
                   "gen90 opcode send\n");
   free(text);

   text = run(small, (struct model_options){.coverage = path});
   CHECK_STR(text, "");
   free(text);

   free(run(small, (struct model_options){0}));
   CHECK(!was_observed);

   const int saved = dup(STDERR_FILENO);
   FILE *file = fopen(path, "a");

   dup2(fileno(file), STDERR_FILENO);
   text = run(small, (struct model_options){.profile = true});
   dup2(saved, STDERR_FILENO);
   fclose(file);
   CHECK_CONTAINS(text, "on skl: SIMD16, 6 threads");
   CHECK_CONTAINS(text, "\n    16         30   50% ");
   CHECK_CONTAINS(text, "// untyped_read\n");
   free(text);
}

int
main(void)
{
   close(mkstemp(path));
   test_issue_rates();
   test_latency();
   test_messages();
   test_occupancy();
   test_barrier();
   test_reports();
   unlink(path);
   return test_result();
}
