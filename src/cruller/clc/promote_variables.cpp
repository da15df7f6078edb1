/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Puts plain private variables into SSA form, ahead of SROA.
 *
 * LLVM's own promotion walks the function once for each variable, which is
 * quadratic in a long kernel. Here the dominance frontiers are found once. A
 * variable then costs only its accesses and the blocks where they merge, and a
 * phi is made when something reads it.
 */

#include <optional>

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueHandle.h>

#include "clc.h"
#include "variables.h"

using namespace llvm;

namespace {

/* Promoting a pointer frees what it points to, for the next round. */
constexpr unsigned max_rounds = 4;

struct control_flow {
   explicit control_flow(Function &function) : dominators(function)
   {
      dominators.updateDFSNumbers();

      for (BasicBlock &block : function) {
         const DomTreeNode *node = dominators.getNode(&block);

         if (node && block.hasNPredecessorsOrMore(2)) {
            for (BasicBlock *predecessor : predecessors(&block))
               add_to_frontiers(node, dominators.getNode(predecessor));
         }
      }
   }

   void add_to_frontiers(const DomTreeNode *merge, const DomTreeNode *from)
   {
      for (; from && from != merge->getIDom(); from = from->getIDom()) {
         auto &frontier = frontiers[from];

         if (!frontier.empty() && frontier.back() == merge)
            return;
         frontier.push_back(merge);
      }
   }

   DominatorTree dominators;
   DenseMap<const DomTreeNode *, SmallVector<const DomTreeNode *, 2>> frontiers;
};

class variable {
 public:
   /* The loads and stores are in the order of the function. */
   variable(const control_flow &flow, ArrayRef<Instruction *> accesses)
       : flow(flow), accesses(accesses), type(getLoadStoreType(accesses[0]))
   {
   }

   /* Leaves the accesses unused, and adds the new phis to the list. */
   void promote(SmallVectorImpl<PHINode *> &all_phis)
   {
      find_definitions();
      map_definitions();

      StoreInst *last = nullptr;
      for (Instruction *access : accesses) {
         BasicBlock *block = access->getParent();

         if (auto *store = dyn_cast<StoreInst>(access))
            last = store;
         else if (!flow.dominators.getNode(block))
            access->replaceAllUsesWith(UndefValue::get(type));
         else if (last && last->getParent() == block)
            access->replaceAllUsesWith(last->getValueOperand());
         else
            access->replaceAllUsesWith(value_at_start(block));
      }

      while (!empty_phis.empty()) {
         PHINode *phi = empty_phis.pop_back_val();

         for (BasicBlock *from : predecessors(phi->getParent()))
            phi->addIncoming(value_at_end(flow.dominators.getNode(from)), from);
         all_phis.push_back(phi);
      }
   }

 private:
   /* What a block does to the variable. */
   struct definition {
      bool merges;
      PHINode *phi;
      StoreInst *last_store;
   };

   void find_definitions()
   {
      const auto define = [&](const DomTreeNode *node) -> definition & {
         const auto [entry, is_new] = definitions.try_emplace(node);

         if (is_new)
            defining.push_back(node);
         return entry->second;
      };

      for (Instruction *access : accesses) {
         const DomTreeNode *node = flow.dominators.getNode(access->getParent());

         if (node && isa<StoreInst>(access))
            define(node).last_store = cast<StoreInst>(access);
      }

      for (size_t i = 0; i < defining.size(); i++) {
         const auto frontier = flow.frontiers.find(defining[i]);

         if (frontier != flow.frontiers.end()) {
            for (const DomTreeNode *merge : frontier->second)
               define(merge).merges = true;
         }
      }
   }

   /* A block dominates a range of the tree's numbers, and the ranges nest. */
   void map_definitions()
   {
      SmallVector<const DomTreeNode *> open = {nullptr};
      const auto close_before = [&](unsigned number) {
         while (open.back() && open.back()->getDFSNumOut() < number) {
            const unsigned end = open.pop_back_val()->getDFSNumOut();

            nearest.emplace_back(end, open.back());
         }
      };

      sort(defining, [](const DomTreeNode *a, const DomTreeNode *b) {
         return a->getDFSNumIn() < b->getDFSNumIn();
      });

      nearest.emplace_back(0, nullptr);
      for (const DomTreeNode *node : defining) {
         close_before(node->getDFSNumIn());
         open.push_back(node);
         nearest.emplace_back(node->getDFSNumIn(), node);
      }
      close_before(UINT_MAX);
   }

   Value *value_at_end(const DomTreeNode *node)
   {
      if (node) {
         node = std::prev(partition_point(nearest, [&](const auto &range) {
                   return range.first <= node->getDFSNumIn();
                }))->second;
      }

      if (!node)
         return UndefValue::get(type);

      StoreInst *store = definitions[node].last_store;
      return store ? store->getValueOperand() : phi_of(node);
   }

   Value *value_at_start(BasicBlock *block)
   {
      const DomTreeNode *node = flow.dominators.getNode(block);

      return definitions.lookup(node).merges ? phi_of(node)
                                             : value_at_end(node->getIDom());
   }

   PHINode *phi_of(const DomTreeNode *node)
   {
      PHINode *&phi = definitions[node].phi;

      if (!phi) {
         BasicBlock *block = node->getBlock();

         phi = IRBuilder<>(block, block->begin()).CreatePHI(type, 2);
         empty_phis.push_back(phi);
      }
      return phi;
   }

   const control_flow &flow;
   ArrayRef<Instruction *> accesses;
   Type *type;

   SmallDenseMap<const DomTreeNode *, definition, 8> definitions;
   SmallVector<const DomTreeNode *> defining;

   /* From each number on, the nearest dominator that has a definition. */
   SmallVector<std::pair<unsigned, const DomTreeNode *>, 16> nearest;

   SmallVector<PHINode *> empty_phis;
};

void
remove_trivial(ArrayRef<PHINode *> phis, const SimplifyQuery &query)
{
   SmallVector<WeakVH> worklist(phis.rbegin(), phis.rend());

   while (!worklist.empty()) {
      auto *phi = cast_or_null<PHINode>(worklist.pop_back_val());
      Value *same = phi ? simplifyInstruction(phi, query) : nullptr;
      if (!same)
         continue;

      for (User *user : phi->users()) {
         if (isa<PHINode>(user))
            worklist.emplace_back(user);
      }

      phi->replaceAllUsesWith(same);
      phi->eraseFromParent();
   }
}

void
promote_all(Function &function, const control_flow &flow,
            clc_variables &variables)
{
   std::vector<SmallVector<Instruction *, 4>> accesses(variables.count);
   SmallVector<PHINode *> phis;

   for (Instruction &instruction : instructions(function)) {
      if (!isa<LoadInst, StoreInst>(instruction))
         continue;

      const auto found = variables.accesses.find(&instruction);
      if (found != variables.accesses.end())
         accesses[found->second].push_back(&instruction);
   }

   for (const auto &list : accesses) {
      variable(flow, list).promote(phis);
      for (Instruction *access : list)
         access->eraseFromParent();
   }

   for (Instruction *address : reverse(variables.addresses))
      address->eraseFromParent();

   remove_trivial(
      phis, {function.getParent()->getDataLayout(), nullptr, &flow.dominators});
}

} // namespace

void
clc_promote_variables(LLVMValueRef value)
{
   Function &function = *unwrap<Function>(value);
   std::optional<control_flow> flow;

   for (unsigned round = 0; round < max_rounds; round++) {
      clc_variables variables = clc_find_variables(function);
      if (variables.addresses.empty())
         return;

      if (!flow)
         flow.emplace(function);
      promote_all(function, *flow, variables);
   }
}
