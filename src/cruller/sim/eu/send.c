/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Takes a message to its shared function. The gateway and the thread spawner
 * are small enough to live here.
 */

#include "util/ralloc.h"

#include "eu_private.h"

static void
release_barrier(struct eu_worker *worker)
{
   worker->at_barrier = 0;

   for (unsigned i = 0; i < worker->job->dispatch->threads_per_group; i++) {
      struct eu_thread *thread = &worker->threads[i];

      thread->at_barrier = false;
      thread->notify[0]++;
      if (thread->run_state == EU_THREAD_WAITING)
         thread->run_state = EU_THREAD_READY;
   }
}

static const char *
signal_barrier(struct eu_thread *thread, const struct eu_op *op,
               const uint32_t *payload)
{
   struct eu_worker *worker = thread->worker;
   const struct eu_dispatch *dispatch = worker->job->dispatch;

   if (!dispatch->barrier_enable)
      return "the interface descriptor gives the group no barrier";
   if (payload[2] != (thread->header[2] & thread->kernel->barrier_id_mask))
      return "dword 2 of a barrier message must be the barrier ID from r0.2, "
             "and nothing else";
   if (thread->at_barrier || thread->notify[0])
      return "a thread must wait on n0 between two barrier messages";

   if (worker->checker)
      eu_check_barrier(thread, op);

   thread->at_barrier = true;
   if (++worker->at_barrier == dispatch->threads_per_group)
      release_barrier(worker);
   return NULL;
}

const struct eu_op *
eu_run_wait(struct eu_thread *thread, const struct eu_op *op)
{
   if (thread->notify[0]) {
      thread->notify[0]--;
      return eu_next(thread, op);
   }

   thread->resume = op;
   thread->run_state = EU_THREAD_WAITING;
   return NULL;
}

void
eu_lower_wait(struct eu_builder *builder, const struct isa_inst *inst)
{
   if (eu_operand_offset(&inst->src[0]) == EU_OFFSET(notify))
      eu_emit(builder, eu_run_wait);
   else
      eu_emit_fault(builder, "hang: only n0.0 is ever notified");
}

static const char *
end_thread(struct eu_thread *thread, const struct eu_op *op,
           const uint32_t *payload)
{
   const struct isa_info *isa = thread->kernel->isa;

   /* The spawner frees the URB handle and the thread's ID. */
   if ((uint16_t)payload[0] != (uint16_t)thread->header[0] ||
       payload[5] != thread->header[5])
      return "the end of a thread must send a copy of r0";

   if (thread->at_barrier || thread->notify[0])
      return "the thread ends without waiting for its barrier";

   /* Beignet sets its flags at the start, and may never read them. */
   if ((thread->kernel->variant & EU_VARIANT_STRICT) &&
       (isa->verx10 == 90 || (isa->verx10 == 80 && isa->atom)) &&
       (thread->flag_unread[0] || thread->flag_unread[1]))
      return "hang: every flag register written must be read before the "
             "thread ends";

   thread->executed++;
   thread->resume = op;
   thread->run_state = EU_THREAD_ENDED;
   return NULL;
}

bool
eu_call_shared_function(const struct eu_request *request)
{
   struct eu_thread *thread = request->thread;
   const struct isa_inst *inst = eu_inst(thread, request->op);
   const struct eu_shared_functions *shared =
      &thread->worker->job->dispatch->shared;
   const struct eu_message message = {
      .decoded = request->message,
      .quick = thread->kernel->variant & EU_VARIANT_QUICK,
      .exec_size = inst->exec_size,
      .mask = request->mask,
      .payload = request->payload,
      .payload_length = request->message->mlen + request->message->ex_mlen,
      .reply = request->reply,
      .reply_length = request->message->rlen,
   };
   struct eu_fault fault;

   eu_switch_mxcsr(thread->mxcsr, EU_MXCSR_DEFAULT);
   const bool success = shared->send(shared->context, &message, &fault);
   eu_switch_mxcsr(EU_MXCSR_DEFAULT, thread->mxcsr);

   if (!success)
      eu_thread_fault(thread, request->op, "%s", fault.text);
   return success;
}

static bool
serve(struct eu_request *request)
{
   const char *rule = NULL;

   switch (request->message->op) {
   case ISA_MSG_BARRIER:
      rule = signal_barrier(request->thread, request->op, request->payload);
      break;
   case ISA_MSG_END_THREAD:
      rule = end_thread(request->thread, request->op, request->payload);
      break;
   case ISA_MSG_FENCE:
      eu_fence();
      eu_poison(request->reply, (size_t)request->message->rlen * ISA_REG_BYTES);
      break;
   case ISA_MSG_SAMPLE:
   case ISA_MSG_TYPED_READ:
   case ISA_MSG_TYPED_WRITE:
   case ISA_MSG_TYPED_ATOMIC:
   case ISA_MSG_MEDIA_READ:
   case ISA_MSG_MEDIA_WRITE:
      return eu_call_shared_function(request);
   default:
      return eu_data_port(request);
   }

   if (rule)
      eu_thread_fault(request->thread, request->op, "%s", rule);
   return !rule;
}

static bool
fits(const struct isa_operand *operand, unsigned length)
{
   return !length || (operand->file == ISA_FILE_GRF && !operand->indirect &&
                      operand->nr + length <= ISA_GRF_COUNT);
}

static const char *
decode(const struct isa_info *isa, const struct isa_inst *inst,
       struct isa_message *message)
{
   if (!isa_message_decode(isa, inst->send.sfid, inst->send.desc,
                           inst->send.ex_desc, message))
      return "the message is unknown";

   if (!fits(&inst->src[0], message->mlen) ||
       !fits(&inst->src[1], message->ex_mlen) ||
       (!isa_is_null(&inst->dst) && !fits(&inst->dst, message->rlen)))
      return "a payload or reply lies outside the register file";

   if (inst->send.eot != (message->op == ISA_MSG_END_THREAD))
      return "a thread ends with a message to the thread spawner, and only so";
   return NULL;
}

/* Reads the descriptors that are in a0. */
static const char *
resolve(struct eu_thread *thread, struct isa_inst *inst,
        struct isa_message *message)
{
   const struct isa_info *isa = thread->kernel->isa;
   const size_t second = inst->send.ex_desc_subnr % 8;

   if (inst->send.desc_indirect)
      inst->send.desc = eu_load32(thread->address) & INT32_MAX;
   if (inst->send.ex_desc_indirect)
      inst->send.ex_desc = eu_load32(&thread->address[2 * second]) & ~0x3fu;
   inst->send.desc_indirect = inst->send.ex_desc_indirect = false;

   const char *rule = decode(isa, inst, message);

   return rule ? rule : eu_validate(thread->kernel, inst, NULL);
}

void
eu_observe_message(const struct eu_request *request)
{
   const struct eu_thread *thread = request->thread;
   struct eu_observer *observer = thread->worker->job->dispatch->observer;

   if (observer && observer->message) {
      const struct eu_observed_message message = {
         .message = request->message,
         .addresses = request->addresses,
         .num_addresses = request->num_addresses,
         .bytes_each = request->bytes_each,
         .slm = request->slm,
      };

      observer->message(observer, thread->index, &message);
   }
}

static bool
send_message(struct eu_thread *thread, const struct eu_op *op,
             const struct isa_inst *inst, const struct isa_message *message)
{
   uint32_t payload[EU_MESSAGE_DWORDS], reply[EU_MESSAGE_DWORDS];
   const size_t first_bytes = (size_t)message->mlen * ISA_REG_BYTES;
   const size_t reply_bytes =
      isa_is_null(&inst->dst) ? 0 : (size_t)message->rlen * ISA_REG_BYTES;
   struct eu_request request;

   request.thread = thread;
   request.op = op;
   request.message = message;
   request.mask = eu_enabled(thread, op);
   request.payload = payload;
   request.reply = reply;
   request.num_addresses = request.bytes_each = 0;
   request.slm = false;

   /* With no lane enabled, nothing is sent. */
   if (request.mask || inst->send.eot) {
      memcpy(payload, eu_at(thread, op->src[0]), first_bytes);
      if (message->ex_mlen) {
         memcpy((uint8_t *)payload + first_bytes, eu_at(thread, op->src[1]),
                (size_t)message->ex_mlen * ISA_REG_BYTES);
      }
      memcpy(reply, eu_at(thread, op->dst), reply_bytes);

      if (!serve(&request))
         return false;
      memcpy(eu_at(thread, op->dst), reply, reply_bytes);
   }

   thread->sends++;
   eu_observe_message(&request);
   return !inst->send.eot;
}

const struct eu_op *
eu_run_send(struct eu_thread *thread, const struct eu_op *op)
{
   return send_message(thread, op, eu_inst(thread, op), &op->send->message)
             ? op + 1
             : NULL;
}

static const struct eu_op *
run_indirect_send(struct eu_thread *thread, const struct eu_op *op)
{
   struct isa_inst inst = *eu_inst(thread, op);
   struct isa_message message;

   /* a0 need hold nothing for a message that is not sent. */
   if (!eu_enabled(thread, op) && !inst.send.eot) {
      thread->sends++;
      return op + 1;
   }

   const char *rule = resolve(thread, &inst, &message);

   if (rule)
      return eu_thread_fault(thread, op, "%s (the descriptor is 0x%08x)", rule,
                             inst.send.desc);
   return send_message(thread, op, &inst, &message) ? op + 1 : NULL;
}

const struct eu_op *
eu_run_quick_end(struct eu_thread *thread, const struct eu_op *op)
{
   const char *rule = end_thread(thread, op, (void *)eu_at(thread, op->src[0]));

   thread->sends++;
   return rule ? eu_thread_fault(thread, op, "%s", rule) : NULL;
}

static const struct eu_op *
run_quick_barrier(struct eu_thread *thread, const struct eu_op *op)
{
   const char *rule =
      eu_enabled(thread, op)
         ? signal_barrier(thread, op, (void *)eu_at(thread, op->src[0]))
         : NULL;

   thread->sends++;
   return rule ? eu_thread_fault(thread, op, "%s", rule) : eu_next(thread, op);
}

static eu_handler *
choose_handler(const struct eu_kernel *kernel, const struct isa_inst *inst,
               struct eu_send *send)
{
   if (!(kernel->variant & EU_VARIANT_QUICK) ||
       (kernel->variant & EU_VARIANT_CHECKED))
      return eu_run_send;

   eu_handler *quick = send->message.op == ISA_MSG_END_THREAD ? eu_run_quick_end
                       : send->message.op == ISA_MSG_BARRIER
                          ? run_quick_barrier
                          : eu_quick_send(inst, send);
   bool write;

   /* Only scattered messages report to an observer. */
   if (!quick || ((kernel->variant & EU_VARIANT_OBSERVED) &&
                  !eu_is_quick_scattered(quick, &write)))
      return eu_run_send;
   return quick;
}

void
eu_lower_send(struct eu_builder *builder, const struct isa_inst *inst)
{
   struct eu_kernel *kernel = builder->kernel;

   builder->common.dst = inst->dst.nr % ISA_GRF_COUNT * ISA_REG_BYTES;
   builder->common.src[0] = inst->src[0].nr % ISA_GRF_COUNT * ISA_REG_BYTES;
   builder->common.src[1] = inst->src[1].nr % ISA_GRF_COUNT * ISA_REG_BYTES;

   if (inst->send.desc_indirect || inst->send.ex_desc_indirect) {
      eu_emit(builder, run_indirect_send);
      return;
   }

   struct eu_send *send = rzalloc(kernel, struct eu_send);
   if (!send) {
      builder->out_of_memory = true;
      return;
   }

   const struct isa_message *message = &send->message;
   const char *rule = decode(kernel->isa, inst, &send->message);

   if (rule) {
      eu_emit_fault(builder, rule);
      return;
   }

   if (message->op == ISA_MSG_SCRATCH_READ ||
       message->op == ISA_MSG_SCRATCH_WRITE) {
      kernel->scratch_extent =
         MAX2(kernel->scratch_extent,
              (message->offset + message->count) * (unsigned)ISA_REG_BYTES);
   }

   send->window = kernel->num_sends++;
   eu_emit(builder, choose_handler(kernel, inst, send))->send = send;
}
