/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The state of threads and kernels, shared by the files of this folder.
 *
 * A kernel is decoded once into "ops", each with a handler. An op that falls
 * through calls the next one's handler as its last act; a branch returns its
 * target to the loop in group.c. The reference semantics of every instruction
 * and message are in general_*.c and data_port.c. The handlers of quick_*.c
 * give the same results for the common cases, on hosts with AVX2, and
 * native*.c turn those of a hot kernel into code for hosts with AVX-512.
 */

#pragma once

#include <string.h>
#include <xmmintrin.h>

#include "util/bitscan.h"
#include "util/bitset.h"
#include "util/macros.h"
#include "util/u_dynarray.h"

#include "cruller/program.h"
#include "eu.h"
#include "eu_observer.h"
#include "isa_message.h"

/* What is undefined: a NaN in every float type, and a misaligned address. */
#define EU_POISON 0x7ff57ff5u

#define EU_GRF_BYTES    (ISA_GRF_COUNT * ISA_REG_BYTES)
#define EU_MAX_THREADS  64
#define EU_MAX_SURFACES 240
#define EU_NUM_TEMPS    16
#define EU_ADDRESS_MASK BITFIELD64_MASK(48)
#define EU_ACC_CHANNELS 32

/* Higher bits are ignored: IGC puts local variables at 0x10000000. */
#define EU_SLM_ADDRESS_MASK 0xffffu

enum eu_cr0 {
   EU_CR0_ALTERNATE = 1 << 0,
   EU_CR0_ACC_DISABLE = 1 << 1,
   EU_CR0_SINGLE_FLOW = 1 << 2,
   EU_CR0_ROUNDING_SHIFT = 4,
   EU_CR0_ROUNDING = 3 << 4,
   EU_CR0_DOUBLE_DENORMALS = 1 << 6,
   EU_CR0_FLOAT_DENORMALS = 1 << 7,
   EU_CR0_HALF_DENORMALS = 1 << 10,
};

enum eu_rounding {
   EU_ROUND_NEAREST,
   EU_ROUND_UP,
   EU_ROUND_DOWN,
   EU_ROUND_ZERO,
};

/* Every exception masked, round to nearest, denormals kept. The exceptions'
 * flags are set already, since AMD's cores flush their pipeline to set one.
 */
#define EU_MXCSR_DEFAULT 0x1fbfu
#define EU_MXCSR_FLUSH   0x8040u

/* One copy for each kind of host. The loader would choose among them before
 * ThreadSanitizer has started, and crash.
 */
#if THREAD_SANITIZER
#define EU_CLONES(...)
#else
#define EU_CLONES(...) __attribute__((target_clones(__VA_ARGS__, "default")))
#endif

struct eu_thread;
struct eu_op;

/* Returns the op to run next, or NULL when the thread stops for any reason. */
typedef const struct eu_op *eu_handler(struct eu_thread *thread,
                                       const struct eu_op *op);

/* An operand that is the op's own immediate, or a null destination. */
#define EU_NOWHERE 0xffff

struct eu_op {
   eu_handler *run;

   /* Byte offsets into the thread: operands, and the 32 channel enables. */
   uint16_t dst, src[3];
   uint16_t enables;

   /* The instruction's first channel, and the bytes from each operand's
    * first host vector to its second: 32, or 0 if one holds every lane.
    */
   uint8_t channel, step;
   uint32_t lanes;

   union {
      uint64_t imm;
      const struct eu_send *send;
      const struct eu_region *region;
      const struct eu_op *original;
      const char *rule;

      /* In ops, and where the lanes that stay behind wait. */
      struct {
         int32_t distance;
         uint32_t slot;
      } jump;

      /* Where a narrow element sits in each lane's dword. */
      struct {
         uint32_t mask, sign;
      } field;
   };

   uint32_t inst;

   /* The flag register, and the first lane's bit in it. */
   uint8_t flag, flag_bit;

   /* Each handler has its own use for these. */
   union {
      uint8_t shift, predicate, function;
   };
   bool invert;
};

/* What flow control needs to know of an instruction. */
struct eu_label {
   uint32_t first_op;

   /* An index into eu_thread::waiting if lanes can wait here, else 0. */
   uint32_t slot;
};

enum eu_variant {
   EU_VARIANT_QUICK = 1 << 0,
   EU_VARIANT_OBSERVED = 1 << 1,
   EU_VARIANT_CHECKED = 1 << 2,
   EU_VARIANT_STRICT = 1 << 3,
};

/* One ralloc tree, which nothing changes while other host threads run it. */
struct eu_kernel {
   const struct isa_info *isa;
   unsigned variant;
   uint32_t barrier_id_mask;

   uint8_t *code;
   uint32_t size;

   /* `offsets` and `labels` have one more entry, for whatever follows. */
   struct isa_inst *insts;
   uint32_t *offsets;
   struct eu_label *labels;
   unsigned num_insts, num_slots;

   /* Why decoding stopped at the end, for a thread that runs on to there. */
   const char *end_reason;

   struct eu_op *ops;
   unsigned num_ops, num_sends;

   /* The instructions that it must yet run to repay translation. Zero if that
    * is done, or cannot be.
    */
   uint64_t until_hot;

   /* What each new thread must find poisoned. */
   BITSET_DECLARE(written, ISA_GRF_COUNT);
   uint32_t scratch_extent;

   /* With --check: a bit for each kind of mistake, at each instruction. */
   atomic_uchar *reported;
};

struct eu_send {
   struct isa_message message;

   /* Byte offsets into the thread, for quick messages. */
   uint16_t addresses, data;

   /* Bytes that a lane touches, and the bits that must be clear in its
    * address, which is first shifted left by `scale`.
    */
   uint16_t bytes;
   uint8_t misaligned, scale;
   uint32_t window;
};

/* A stretch of a surface, or of flat addresses, that is known to be mapped.
 * Each host thread has one for each send.
 */
struct eu_window {
   uint8_t *host;

   /* Where it starts: as an offset of its messages, and as a GPU address. */
   uint64_t start, address;

   /* A lane's offset from the start must be below this. Zero if it is shut. */
   uint32_t limit;
};

enum eu_thread_state {
   EU_THREAD_READY,
   EU_THREAD_WAITING,
   EU_THREAD_ENDED,
};

struct eu_thread {
   /* Every operand is a byte offset from here. Host vectors may read, and
    * write back unchanged, up to 64 bytes past any of them.
    */
   _Alignas(64) uint8_t grf[EU_GRF_BYTES];
   uint8_t temps[EU_NUM_TEMPS][64];

   /* An integer channel has 64 bits; a double takes two of `acc`. */
   uint32_t acc[EU_ACC_CHANNELS], acc_high[EU_ACC_CHANNELS];
   uint16_t address[16];
   uint32_t flags[2][8];
   uint32_t state[8], control[8], notify[8];

   /* Filled just before an instruction reads or writes them. */
   uint32_t channel_enables[8], timestamp[8], ip[8];
   uint32_t null[32];

   /* Channel enables: of lanes at this instruction, of NoMask, and of the
    * instruction's predicate.
    */
   uint32_t active, all, predicated;
   uint32_t dispatch_mask, call_mask;
   bool flag_unread[2];

   /* The host's floating-point modes: for floats, which is the one in force
    * between ops; for doubles; and with denormals kept.
    */
   uint32_t mxcsr, mxcsr_double, mxcsr_exact;

   /* Add the present instruction's index to get the number executed. */
   int64_t executed, slice_end;
   uint64_t sends;

   /* The lanes that wait at each label's slot, and all of them together. */
   uint32_t *waiting;
   uint32_t parked;

   /* Zero until the thread can reach its group's SLM. */
   uint32_t slm_size;

   /* NULL unless all of the thread's scratch space is plain memory. */
   uint8_t *scratch;

   struct eu_window *windows;
   struct eu_worker *worker;
   const struct eu_kernel *kernel;
   const struct eu_op *resume;
   enum eu_thread_state run_state;
   bool at_barrier;
   unsigned index;

   /* r0 as dispatched, without the group's ID. */
   uint32_t header[8];
};

/* What a thread starts with in every group, by its place in the group. */
struct eu_seat {
   uint32_t header[8], state[4];
   uint8_t *scratch;
};

/* What all threads of a dispatch start with. */
struct eu_start {
   /* The registers that the last thread may have changed: those to poison,
    * and then those to take from the cross-thread payload.
    */
   uint8_t registers[ISA_GRF_COUNT];
   unsigned num_poisoned, num_registers;

   /* The first register of each part of the payload. */
   unsigned cross_thread, per_thread;

   uint32_t control, slm_size;
};

/* What the workers of one dispatch share. */
struct eu_job {
   const struct eu_dispatch *dispatch;
   struct eu_kernel *kernel;
   struct eu_array *array;
   struct eu_start start;

   char name[128];
   bool has_note, uses_sub_group_barrier;
   const struct cruller_line *lines;
   unsigned num_lines;

   uint64_t first_group, end_group, chunk, hang_instructions;
   unsigned num_workers;
   bool helpers_started;

   struct eu_fault *fault;
   atomic_bool failed;
   _Alignas(64) atomic_uint_fast64_t next_group;
};

/* A host thread, and the group that it runs. */
struct eu_worker {
   _Alignas(64) uint8_t slm[CRULLER_MAX_LOCAL_BYTES];
   struct eu_seat seats[EU_MAX_THREADS];

   /* The first num_bound are ready for this dispatch. */
   struct eu_thread threads[EU_MAX_THREADS];
   unsigned num_bound;

   /* One for each send, and for each thread one for each label's slot. */
   struct eu_window *windows;
   uint32_t *waiting;

   struct eu_job *job;
   unsigned index;
   uint32_t group[3];
   unsigned at_barrier;

   struct eu_buffer buffers[EU_MAX_SURFACES];
   bool has_buffer[EU_MAX_SURFACES];

   struct eu_checker *checker;
   struct eu_counts counts;
};

#define EU_OFFSET(member) offsetof(struct eu_thread, member)

static inline uint8_t *
eu_at(struct eu_thread *thread, unsigned offset)
{
   return (uint8_t *)thread + offset;
}

static inline uint32_t
eu_load32(const void *from)
{
   uint32_t value;
   memcpy(&value, from, sizeof(value));
   return value;
}

static inline void
eu_store32(void *to, uint32_t value)
{
   memcpy(to, &value, sizeof(value));
}

/* Bit n is set if the instruction's lane n is enabled. */
static inline uint32_t
eu_enabled(struct eu_thread *thread, const struct eu_op *op)
{
   return eu_load32(eu_at(thread, op->enables)) >> op->channel & op->lanes;
}

static inline const struct eu_op *
eu_next(struct eu_thread *thread, const struct eu_op *op)
{
   return op[1].run(thread, op + 1);
}

static inline const struct isa_inst *
eu_inst(const struct eu_thread *thread, const struct eu_op *op)
{
   return &thread->kernel->insts[op->inst];
}

static inline void
eu_write_flags(struct eu_thread *thread, const struct eu_op *op, uint32_t lanes,
               uint32_t values)
{
   uint32_t *flags = &thread->flags[op->flag][0];

   *flags ^= (*flags ^ values << op->flag_bit) & lanes << op->flag_bit;
   thread->flag_unread[op->flag] = true;
}

/* A plain predicate: bit n is that of lane n. */
static inline uint32_t
eu_read_flags(struct eu_thread *thread, const struct eu_op *op)
{
   thread->flag_unread[op->flag] = false;
   return (thread->flags[op->flag][0] ^ -(uint32_t)op->invert) >> op->flag_bit;
}

static inline enum eu_rounding
eu_rounding(const struct eu_thread *thread)
{
   return (thread->control[0] & EU_CR0_ROUNDING) >> EU_CR0_ROUNDING_SHIFT;
}

/* Whether sr0.1 names the block of SLM that r0.0 gave the thread. */
static inline bool
eu_has_slm_index(const struct eu_thread *thread)
{
   return ((thread->state[1] ^ thread->header[0] >> 16) & 0xf00) == 0;
}

/* The clobber keeps arithmetic on operands in memory from crossing over. */
static inline void
eu_switch_mxcsr(uint32_t from, uint32_t to)
{
   __asm__ volatile("" ::: "memory");
   if (from != to)
      _mm_setcsr(to);
   __asm__ volatile("" ::: "memory");
}

/* GCC refuses C's fence under ThreadSanitizer. The instruction is slower. */
static inline void
eu_fence(void)
{
#if THREAD_SANITIZER
   __builtin_ia32_mfence();
#else
   atomic_thread_fence(memory_order_seq_cst);
#endif
}

/* fault.c */
void eu_poison(void *memory, size_t size);
void eu_read_note(struct eu_job *job);

/* Names the kernel, the work-item in this lane (or the thread, for a negative
 * one), the instruction and its source line.
 */
void eu_describe_place(const struct eu_thread *thread, unsigned inst, int lane,
                       char *text, size_t size);

/* Fails the dispatch, and returns NULL for a handler to return. */
const struct eu_op *eu_lane_fault(struct eu_thread *thread,
                                  const struct eu_op *op, int lane,
                                  const char *format, ...) PRINTFLIKE(4, 5);

#define eu_thread_fault(thread, op, ...)                                       \
   eu_lane_fault(thread, op, -1, __VA_ARGS__)

/* kernel.c */
struct eu_kernel *eu_kernel_create(const struct isa_info *isa, unsigned variant,
                                   const uint8_t *code, size_t available);

/* NULL, or the first static rule that the instruction breaks. */
const char *eu_validate(const struct eu_kernel *kernel,
                        const struct isa_inst *inst,
                        const struct isa_inst *previous);

/* The instruction that starts at this offset, or -1. */
int eu_kernel_find(const struct eu_kernel *kernel, int64_t offset);

struct eu_builder {
   struct eu_kernel *kernel;
   struct util_dynarray ops;
   bool out_of_memory;

   /* The fields that the ops of the present instruction have in common. */
   struct eu_op common;
   struct eu_op discarded;
};

/* The pointer lasts until the next call. */
struct eu_op *eu_emit(struct eu_builder *builder, eu_handler *run);
void eu_emit_fault(struct eu_builder *builder, const char *rule);
eu_handler eu_run_unwind;

/* flow.c */
bool eu_is_jump(const struct isa_inst *inst);

/* Where the instruction can make lanes wait, or -1. */
int eu_waiting_place(const struct eu_kernel *kernel, unsigned index);
void eu_lower_branch(struct eu_builder *builder, const struct isa_inst *inst);
void eu_lower_predicate(struct eu_builder *builder,
                        const struct isa_inst *inst);
void eu_link_branches(struct eu_kernel *kernel);
eu_handler eu_run_predicate, eu_run_merge, eu_run_jump_to_ip;
eu_handler eu_run_skip_if_idle, eu_run_if, eu_run_else, eu_run_leave;
eu_handler eu_run_leave_unless, eu_run_repeat, eu_run_jmpi;

/* Whether it can jump, or change the active lanes. */
bool eu_is_flow(eu_handler *run);
bool eu_has_fixed_target(eu_handler *run);

/* Bit n is the predicate of the instruction's lane n. */
uint32_t eu_predicate(struct eu_thread *thread, const struct eu_op *op);

/* registers.c */

/* Where a direct operand starts in the thread, or -1 if nothing is there. */
int eu_operand_offset(const struct isa_operand *operand);
void eu_lower_arf_reads(struct eu_builder *builder,
                        const struct isa_inst *inst);
void eu_lower_arf_write(struct eu_builder *builder,
                        const struct isa_inst *inst);
void eu_set_float_modes(struct eu_thread *thread);
eu_handler eu_run_mark_flag;

/* general_alu.c */
eu_handler eu_run_general;

/* NULL, or why an instruction that is valid cannot be run. */
const char *eu_broken_alu_rule(const struct isa_inst *inst);

/* False after a fault. */
bool eu_check_math_rounding(struct eu_thread *thread, const struct eu_op *op);

static inline bool
eu_multiplies_low_word(const struct isa_info *isa, const struct isa_inst *inst)
{
   return isa->verx10 < 80 && isa_type_bytes(inst->src[1].type) == 4;
}

/* On Gen11, mach without AccWrEn gives the low dword. */
static inline bool
eu_is_macl(const struct isa_info *isa, const struct isa_inst *inst)
{
   return inst->opcode == ISA_OP_MACH && !inst->acc_write && isa->verx10 >= 110;
}

/* general_operands.c */

/* Whether every lane's element lies in a register that we have. */
bool eu_operand_exists(const struct isa_inst *inst,
                       const struct isa_operand *operand);

/* Whether the first register written is still to be read by later lanes. */
bool eu_halves_collide(const struct isa_inst *inst);

/* The accumulator channel of an instruction's first lane. */
unsigned eu_implicit_acc_channel(const struct isa_inst *inst);

/* quick_lower.c: false, with nothing emitted, if there is no quick form. */
bool eu_lower_quick(struct eu_builder *builder, const struct isa_inst *inst);

/* math_box.c: 8, 16 or 32 lanes, in the default floating-point environment. */
struct eu_math_mode {
   /* As bits, they are put together in a register and not through memory. */
   bool flush : 1, trig_exceeds_one : 1, strict : 1;
};

static inline struct eu_math_mode
eu_math_mode(const struct eu_thread *thread)
{
   return (struct eu_math_mode){
      .flush = !(thread->control[0] & EU_CR0_FLOAT_DENORMALS),
      .trig_exceeds_one = thread->worker->job->dispatch->gpu.trig_exceeds_one,
      .strict = thread->worker->job->kernel->variant & EU_VARIANT_STRICT,
   };
}

void eu_math_box(enum isa_math function, struct eu_math_mode mode,
                 unsigned lanes, const float *x, const float *y, float *result);

/* send.c */
void eu_lower_send(struct eu_builder *builder, const struct isa_inst *inst);
void eu_lower_wait(struct eu_builder *builder, const struct isa_inst *inst);
eu_handler eu_run_send, eu_run_wait, eu_run_quick_end;

/* quick_send.c: NULL if there is no quick form. */
eu_handler *eu_quick_send(const struct isa_inst *inst, struct eu_send *send);
bool eu_is_quick_scattered(eu_handler *run, bool *write);
eu_handler eu_run_block_read, eu_run_scratch;

/* native.c: gives the kernel's ops native handlers, if the host lets it. */
void eu_translate(struct eu_kernel *kernel);

/* Both parts of a split payload, or the longest reply. */
#define EU_MESSAGE_DWORDS (32 * 8)

/* A message on its way through the data port. */
struct eu_request {
   struct eu_thread *thread;
   const struct eu_op *op;
   const struct isa_message *message;
   uint32_t mask;
   uint32_t *payload, *reply;

   /* For the observer. */
   uint64_t addresses[16];
   unsigned num_addresses, bytes_each;
   bool slm;
};

/* send.c: for sampler, typed and media block messages. False after a fault. */
bool eu_call_shared_function(const struct eu_request *request);

/* Tells the observer, if there is one. */
void eu_observe_message(const struct eu_request *request);

/* data_port.c */
bool eu_data_port(struct eu_request *request);

/* What a scattered message's header adds to each address, and its pixel mask.
 */
struct eu_header_effect {
   uint32_t offset, mask;
};

struct eu_header_effect eu_header_effect(const struct isa_message *message,
                                         const uint32_t *header);

uint64_t eu_block_offset(const struct isa_message *message,
                         const uint32_t *header);

/* The shift from a lane's address to bytes. */
static inline unsigned
eu_address_scale(const struct isa_message *message)
{
   const bool dwords =
      message->op == ISA_MSG_DWORD_READ || message->op == ISA_MSG_DWORD_WRITE;

   return dwords && !message->a64 ? 2 : 0;
}

/* Opens the window around an offset into the message's surface, or a flat
 * address. False if that is not plain, mapped memory.
 */
bool eu_open_window(struct eu_thread *thread, const struct eu_send *send,
                    uint64_t offset);

/* atomic.c: returns what the message returns. */
uint64_t eu_atomic(const struct isa_message *message, void *memory,
                   uint64_t source0, uint64_t source1);

/* check.c */
enum eu_access {
   EU_ACCESS_READ,
   EU_ACCESS_WRITE,
   EU_ACCESS_ATOMIC,
};

static inline const char *
eu_access_name(enum eu_access access)
{
   static const char *const names[] = {"read", "write", "atomic"};

   return names[access];
}

struct eu_checker *eu_checker_create(void);
void eu_check_begin_group(struct eu_worker *worker);
void eu_check_barrier(struct eu_thread *thread, const struct eu_op *op);
void eu_check_out_of_bounds(const struct eu_request *request, int lane,
                            enum eu_access access, uint64_t offset,
                            uint64_t size);

/* Before the access. `data` is what a write stores. */
void eu_check_slm(const struct eu_request *request, int lane,
                  enum eu_access access, uint32_t offset, unsigned bytes,
                  const void *data);

/* payload.c */

/* How many threads can run at once, each with an ID of its own. */
unsigned eu_thread_capacity(const struct eu_dispatch *dispatch);

/* Once a dispatch, and then once for each of its workers. */
void eu_plan_start(struct eu_job *job);
void eu_assign_seats(struct eu_worker *worker);

/* Makes threads[place] the thread of the worker's group that has this index.
 * Places are first used in order.
 */
void eu_start_thread(struct eu_worker *worker, unsigned place, unsigned index);
uint32_t eu_barrier_id_mask(const struct isa_info *isa);

/* group.c: runs groups until none is left. */
void eu_work(struct eu_worker *worker);

/* array.c */
void eu_start_helpers(struct eu_job *job);

/* Translates the kernel, if it is expected to run enough instructions. */
void eu_translate_if_hot(struct eu_kernel *kernel, double expected);
