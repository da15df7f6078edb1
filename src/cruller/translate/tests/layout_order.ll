; Copyright 2026 The Cruller Authors
; SPDX-License-Identifier: MIT

; Every kind of instruction is used in a block laid out before its own.

declare i32 @llvm.umax.i32(i32, i32)

define spir_kernel void @backwards(ptr addrspace(1) %data) {
entry:
  br label %define
use:
  %s1 = add i32 %element, %member
  %s2 = xor i32 %s1, %chosen
  %s3 = add i32 %s2, %called
  %s4 = add i32 %s3, %old
  %s5 = add i32 %s4, %rounded
  %s6 = add i32 %s5, %merged
  %s7 = select i1 %less, i32 %s6, i32 %frozen
  store i32 %s7, ptr addrspace(1) %out
  store i64 %wide, ptr %slot
  %high = getelementptr i8, ptr %slot, i64 4
  %half = load i32, ptr %high
  %out2 = getelementptr i32, ptr addrspace(1) %out, i64 1
  store i32 %half, ptr addrspace(1) %out2
  %out3 = getelementptr i32, ptr addrspace(1) %out, i64 3
  store <4 x i32> %shuffled, ptr addrspace(1) %out3
  ret void
middle:
  %merged = phi i32 [%element, %define]
  %shuffled = shufflevector <4 x i32> %inserted, <4 x i32> %vector,
    <4 x i32> <i32 7, i32 2, i32 0, i32 5>
  %member = extractvalue {i8, i32} %pair, 1
  %rounded = fptosi float %negated to i32
  br label %use
define:
  %slot = alloca i64
  %vector = load <4 x i32>, ptr addrspace(1) %data
  %element = extractelement <4 x i32> %vector, i32 2
  %other = extractelement <4 x i32> %vector, i32 0
  %inserted = insertelement <4 x i32> %vector, i32 99, i32 2
  %pair = insertvalue {i8, i32} zeroinitializer, i32 %other, 1
  %less = icmp ult i32 %other, %element
  %chosen = select i1 %less, i32 3, i32 %other
  %called = call i32 @llvm.umax.i32(i32 %other, i32 1000)
  %frozen = freeze i32 %element
  %wide = sext i32 %element to i64
  %small = trunc i32 %other to i8
  %real = sitofp i8 %small to float
  %scaled = fmul float %real, 2.5
  %negated = fneg float %scaled
  %out = getelementptr i32, ptr addrspace(1) %data, i64 1
  %old = atomicrmw add ptr addrspace(1) %data, i32 0 monotonic
  br label %middle
}
