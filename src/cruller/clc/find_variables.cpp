/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Finds the private allocations that are only a set of plain variables: each
 * access is at a constant offset, and two accesses are to the same bytes as the
 * same type or do not overlap. That is nearly all, and SROA takes the others.
 */

#include <map>

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "variables.h"

using namespace llvm;

namespace {

/* A copy is not worth cutting into more pieces, or into smaller ones. */
constexpr uint64_t max_copy_bytes = 1024, min_piece_bytes = 4;

class allocation {
 public:
   explicit allocation(AllocaInst &base)
       : base(base), layout(base.getModule()->getDataLayout()),
         size(layout.getTypeAllocSize(base.getAllocatedType()))
   {
   }

   bool is_plain()
   {
      addresses.emplace_back(&base, 0);

      for (size_t i = 0; i < addresses.size(); i++) {
         const auto [address, offset] = addresses[i];

         for (Use &use : address->uses()) {
            if (!add_use(use, offset))
               return false;
         }
      }

      return true;
   }

   void add_to(clc_variables &variables)
   {
      for (const auto &[copy, offset] : copies)
         expand(*copy, offset);
      for (Instruction *marker : markers)
         marker->eraseFromParent();

      for (const auto &[offset, piece] : pieces) {
         for (Instruction *access : piece.accesses)
            variables.accesses[access] = variables.count;
         variables.count++;
      }

      for (const auto &[address, offset] : addresses)
         variables.addresses.emplace_back(address);
   }

 private:
   struct piece {
      Type *type;
      uint64_t end;
      SmallVector<Instruction *, 4> accesses;
   };

   /* NULL if it would overlap another, or leave the allocation. */
   piece *piece_at(uint64_t offset, Type *type)
   {
      const auto next = pieces.lower_bound(offset);
      if (next != pieces.end() && next->first == offset)
         return next->second.type == type ? &next->second : nullptr;

      const uint64_t end = offset + layout.getTypeStoreSize(type);
      if (!type->isSingleValueType() || offset > size || end > size ||
          (next != pieces.end() && next->first < end) ||
          (next != pieces.begin() && std::prev(next)->second.end > offset))
         return nullptr;

      return &pieces.emplace_hint(next, offset, piece{type, end, {}})->second;
   }

   /* The declared type of what starts there. Padding counts as dwords. */
   Type *declared_type(uint64_t offset) const
   {
      Type *type = base.getAllocatedType();
      APInt rest(64, offset);

      while (type->isAggregateType() && layout.getGEPIndexForOffset(type, rest))
         continue;

      return rest.isZero() && !type->isAggregateType()
                ? type
                : Type::getInt32Ty(base.getContext());
   }

   bool add_access(Instruction &access, uint64_t offset)
   {
      piece *accessed = piece_at(offset, getLoadStoreType(&access));

      if (accessed)
         accessed->accesses.push_back(&access);
      return accessed && !access.isVolatile() && !access.isAtomic();
   }

   bool add_copy(MemIntrinsic &copy, uint64_t offset)
   {
      const auto *length = dyn_cast<ConstantInt>(copy.getLength());
      const auto *fill = dyn_cast<ConstantInt>(copy.getArgOperand(1));

      if (!length || length->getValue().ugt(max_copy_bytes) || offset > size ||
          copy.isVolatile() ||
          !(isa<MemCpyInst>(copy) || (fill && fill->isZero())) ||
          !copies.insert({&copy, offset}).second)
         return false;

      const uint64_t end = offset + length->getZExtValue();
      while (offset < end) {
         const piece *copied = piece_at(offset, declared_type(offset));

         if (!copied || copied->end - offset < min_piece_bytes)
            return false;
         offset = copied->end;
      }

      return offset == end;
   }

   bool add_use(Use &use, uint64_t offset)
   {
      auto *user = cast<Instruction>(use.getUser());

      if (auto *element = dyn_cast<GetElementPtrInst>(user)) {
         APInt step(layout.getIndexTypeSizeInBits(element->getType()), 0);

         if (element->getType()->isVectorTy() ||
             !element->accumulateConstantOffset(layout, step))
            return false;
         addresses.emplace_back(element, offset + step.getSExtValue());
      } else if (isa<BitCastInst, AddrSpaceCastInst>(user)) {
         addresses.emplace_back(user, offset);
      } else if (user->isLifetimeStartOrEnd()) {
         markers.push_back(user);
      } else if (auto *copy = dyn_cast<MemIntrinsic>(user)) {
         return add_copy(*copy, offset);
      } else if (isa<StoreInst>(user)) {
         return use.getOperandNo() == StoreInst::getPointerOperandIndex() &&
                add_access(*user, offset);
      } else {
         return isa<LoadInst>(user) && add_access(*user, offset);
      }

      return true;
   }

   void expand(MemIntrinsic &copy, uint64_t start)
   {
      IRBuilder<> builder(&copy);
      const auto *transfer = dyn_cast<MemCpyInst>(&copy);
      const bool is_written = !transfer || is_inside(copy.getRawDest());
      const uint64_t length =
         cast<ConstantInt>(copy.getLength())->getZExtValue();

      for (uint64_t done = 0; done < length;) {
         piece &copied = pieces.at(start + done);
         Value *value = Constant::getNullValue(copied.type);

         /* Our own side is about to vanish, so its address need not be right.
          */
         const auto address = [&](Value *pointer, bool is_ours) {
            return is_ours ? pointer
                           : builder.CreateConstInBoundsGEP1_64(
                                builder.getInt8Ty(), pointer, done);
         };

         if (transfer) {
            value = builder.CreateAlignedLoad(
               copied.type, address(transfer->getRawSource(), !is_written),
               commonAlignment(transfer->getSourceAlign().valueOrOne(), done));
         }

         Instruction *store = builder.CreateAlignedStore(
            value, address(copy.getRawDest(), is_written),
            commonAlignment(copy.getDestAlign().valueOrOne(), done));

         copied.accesses.push_back(is_written ? store
                                              : cast<Instruction>(value));
         done = copied.end - start;
      }

      copy.eraseFromParent();
   }

   bool is_inside(const Value *pointer) const
   {
      return getUnderlyingObject(pointer, 0) == &base;
   }

   AllocaInst &base;
   const DataLayout &layout;
   const uint64_t size;

   /* These go by the offset in the allocation. */
   std::map<uint64_t, piece> pieces;
   SmallVector<std::pair<Instruction *, uint64_t>> addresses;
   MapVector<MemIntrinsic *, uint64_t> copies;

   SmallVector<Instruction *> markers;
};

} // namespace

clc_variables
clc_find_variables(Function &function)
{
   SmallVector<AllocaInst *> bases;
   clc_variables variables;

   for (Instruction &instruction : function.front()) {
      auto *base = dyn_cast<AllocaInst>(&instruction);

      if (base && !base->isArrayAllocation())
         bases.push_back(base);
   }

   for (AllocaInst *base : bases) {
      allocation candidate(*base);

      if (candidate.is_plain())
         candidate.add_to(variables);
   }

   return variables;
}
