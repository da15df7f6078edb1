/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Builds payloads and sends them. A payload is a header, then each operand for
 * all of the message's lanes in turn; a reply is laid out the same way.
 */

#include "gen_select.h"

void
gen_add_header(struct gen_builder b, struct gen_request *request)
{
   request->message.header = true;
   request->header =
      gen_alu1(gen_unmasked(b, 8), ISA_OP_MOV, ISA_TYPE_UD, gen_ud(0));

   /* The pixel mask must let every lane through. */
   gen_mov(gen_unmasked(b, 1), gen_lane(request->header, 7), gen_ud(0xffff));
}

static unsigned
lane_bytes(struct gen_ref ref)
{
   return MAX2(gen_type_bytes(ref), 4);
}

/* Whether the operands already lie as the payload would have them. */
static bool
lie_in_order(struct gen_builder b, const struct gen_ref *refs, unsigned count)
{
   if (!count || refs->file != GEN_FILE_VALUE || refs->offset % GEN_REG)
      return false;

   unsigned offset = refs->offset;

   for (const struct gen_ref *ref = refs; ref < refs + count; ref++) {
      if (ref->file != GEN_FILE_VALUE || ref->value != refs->value ||
          ref->offset != offset ||
          (b.exec_size > 1 && ref->stride != lane_bytes(*ref)))
         return false;

      offset += MAX2(b.exec_size, 8) * lane_bytes(*ref);
   }

   return offset <= gen_value(b.shader, refs->value)->bytes;
}

static struct gen_ref
build_payload(struct gen_builder b, const struct gen_ref *header,
              const struct gen_ref *refs, unsigned count, uint8_t *regs)
{
   const unsigned lanes = MAX2(b.exec_size, 8);
   unsigned bytes = header ? GEN_REG : 0;

   for (unsigned i = 0; i < count; i++)
      bytes += lanes * lane_bytes(refs[i]);

   *regs = bytes / GEN_REG;
   if (!header && lie_in_order(b, refs, count))
      return refs[0];

   const struct gen_ref payload = gen_new_value(b, ISA_TYPE_UD, 4, bytes);
   struct gen_ref slot = payload;

   if (header) {
      slot.stride = 4;
      gen_copy(gen_unmasked(b, 8), slot, *header);
      slot.offset += GEN_REG;
   }

   for (unsigned i = 0; i < count; i++) {
      slot.stride = b.exec_size == 1 ? 0 : lane_bytes(refs[i]);
      gen_copy(b, slot, refs[i]);
      slot.offset += lanes * lane_bytes(refs[i]);
   }

   return payload;
}

/* A second payload spares copies if it, or the first, lies ready. */
static unsigned
num_in_first_payload(struct gen_builder b, const struct gen_request *request,
                     const struct gen_ref *refs, unsigned count)
{
   const unsigned addresses = request->num_addresses;

   if (!b.shader->isa->has_split_send)
      return count;

   const bool splits_addresses =
      addresses > 1 && !request->message.header &&
      !lie_in_order(b, refs + addresses, request->num_data);

   return splits_addresses ? 1 : addresses;
}

static void
send_piece(struct gen_builder b, const struct gen_request *request,
           unsigned first_lane, struct gen_ref reply)
{
   struct isa_message message = request->message;
   const unsigned count = request->num_addresses + request->num_data;
   const unsigned lanes = MAX2(b.exec_size, 8);
   struct gen_ref
      refs[ARRAY_SIZE(request->addresses) + ARRAY_SIZE(request->data)];

   for (unsigned i = 0; i < count; i++) {
      refs[i] = gen_from_lane(i < request->num_addresses
                                 ? request->addresses[i]
                                 : request->data[i - request->num_addresses],
                              first_lane);
   }

   if (message.op == ISA_MSG_TYPED_WRITE)
      message.high = b.group % 16 != 0;
   else
      message.simd = lanes;

   message.rlen = request->num_results * lanes *
                  isa_type_bytes(request->result_type) / GEN_REG;

   const unsigned num_first = num_in_first_payload(b, request, refs, count);
   const struct gen_ref first =
      build_payload(b, message.header ? &request->header : NULL, refs,
                    num_first, &message.mlen);
   const struct gen_ref second =
      num_first == count ? GEN_NONE
                         : build_payload(b, NULL, refs + num_first,
                                         count - num_first, &message.ex_mlen);
   struct gen_instr *send = gen_send(b, message, reply, first, second);

   send->reads = request->reads;
   send->writes = request->writes;
}

/* The results as parts of a new value, each `lanes` wide. */
static struct gen_ref
new_reply(struct gen_builder b, const struct gen_request *request,
          struct gen_ref *results)
{
   const unsigned stride = isa_type_bytes(request->result_type);
   const unsigned bytes = MAX2(b.exec_size, 8) * stride;

   if (!request->num_results)
      return GEN_NONE;

   const struct gen_ref reply = gen_new_value(b, request->result_type, stride,
                                              request->num_results * bytes);

   for (unsigned i = 0; i < request->num_results; i++) {
      results[i] = reply;
      results[i].offset = i * bytes;
   }

   return reply;
}

void
gen_send_request(struct gen_builder b, const struct gen_request *request,
                 struct gen_ref *results)
{
   const unsigned lanes = MIN2(b.exec_size, request->max_lanes);

   if (lanes == b.exec_size || request->num_results <= 1) {
      const struct gen_ref reply = new_reply(b, request, results);

      for (unsigned first = 0; first < b.exec_size; first += lanes)
         send_piece(gen_lanes(b, first, lanes), request, first,
                    gen_from_lane(reply, first));
      return;
   }

   for (unsigned i = 0; i < request->num_results; i++)
      results[i] = gen_temp(b, request->result_type);

   for (unsigned first = 0; first < b.exec_size; first += lanes) {
      const struct gen_builder piece = gen_lanes(b, first, lanes);
      struct gen_ref parts[4];

      send_piece(piece, request, first, new_reply(piece, request, parts));

      for (unsigned i = 0; i < request->num_results; i++)
         gen_copy(piece, gen_from_lane(results[i], first), parts[i]);
   }
}
