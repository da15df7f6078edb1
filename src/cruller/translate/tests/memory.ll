; Copyright 2026 The Cruller Authors
; SPDX-License-Identifier: MIT

; Pointers, aggregates, copies and floats, each checked against the host.

declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memcpy.p0.p2.i64(ptr, ptr addrspace(2), i64, i1)
declare void @llvm.memmove.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)
declare float @llvm.round.f32(float)
declare float @llvm.copysign.f32(float, float)
declare i8 @llvm.fptosi.sat.i8.f32(float)
declare i32 @llvm.fptoui.sat.i32.f32(float)
declare i16 @llvm.vector.reduce.add.v8i16(<8 x i16>)
declare i16 @llvm.vector.reduce.smax.v8i16(<8 x i16>)

@words = internal addrspace(2) constant [5 x i16]
  [i16 2, i16 3, i16 5, i16 7, i16 11], align 4
@record = internal addrspace(2) constant <{i8, i32, float}>
  <{i8 1, i32 -2, float 1.5}>
@pointers = internal addrspace(2) constant [2 x ptr addrspace(2)] [
  ptr addrspace(2) getelementptr (i16, ptr addrspace(2) @words, i64 3),
  ptr addrspace(2) getelementptr (<{i8, i32, float}>, ptr addrspace(2) @record,
                                  i64 0, i32 1)]
@switch.table = private constant [2 x i16] [i16 300, i16 400]

define spir_kernel void @copies(ptr addrspace(1) %data) {
  %x = load i32, ptr addrspace(1) %data
  %byte = trunc i32 %x to i8
  %length = zext i8 %byte to i64
  %a = getelementptr i8, ptr addrspace(1) %data, i64 3
  %b = getelementptr i8, ptr addrspace(1) %data, i64 400
  %c = getelementptr i8, ptr addrspace(1) %data, i64 721
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 16 %b,
    ptr addrspace(1) %a, i64 311, i1 false)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %c,
    ptr addrspace(1) align 16 %data, i64 %length, i1 false)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %a, ptr addrspace(1) %c,
    i64 43, i1 false)
  ret void
}

define spir_kernel void @moves(ptr addrspace(1) %data) {
  %x = load i8, ptr addrspace(1) %data
  %length = zext i8 %x to i64
  %step = and i64 %length, 15
  %a = getelementptr i8, ptr addrspace(1) %data, i64 8
  %b = getelementptr i8, ptr addrspace(1) %data, i64 %step
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %a, ptr addrspace(1) %b,
    i64 600, i1 false)
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %b, ptr addrspace(1) %a,
    i64 %length, i1 false)
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %a, ptr addrspace(1) %b,
    i64 70, i1 false)
  ret void
}

define spir_kernel void @fills(ptr addrspace(1) %data) {
  %x = load i8, ptr addrspace(1) %data
  %length = zext i8 %x to i64
  %a = getelementptr i8, ptr addrspace(1) %data, i64 301
  call void @llvm.memset.p1.i64(ptr addrspace(1) %a, i8 %x, i64 519, i1 false)
  call void @llvm.memset.p1.i64(ptr addrspace(1) align 4 %data, i8 -3,
    i64 %length, i1 false)
  ret void
}

define spir_kernel void @tables(ptr addrspace(1) %data) {
  %copy = alloca [5 x i16]
  %x = load i32, ptr addrspace(1) %data
  %bit = and i32 %x, 1
  %at = getelementptr ptr addrspace(2), ptr addrspace(2) @pointers, i32 %bit
  %pointer = load ptr addrspace(2), ptr addrspace(2) %at
  %pointed = load i16, ptr addrspace(2) %pointer, align 1
  call void @llvm.memcpy.p0.p2.i64(ptr %copy, ptr addrspace(2) @words, i64 10,
    i1 false)
  %index = urem i32 %x, 5
  %own = getelementptr i16, ptr %copy, i32 %index
  %copied = load i16, ptr %own
  %case = getelementptr i16, ptr @switch.table, i32 %bit
  %looked_up = load i16, ptr %case
  %v0 = insertvalue [3 x i16] undef, i16 %pointed, 0
  %v1 = insertvalue [3 x i16] %v0, i16 %copied, 1
  %v2 = insertvalue [3 x i16] %v1, i16 %looked_up, 2
  store [3 x i16] %v2, ptr addrspace(1) %data
  ret void
}

; The pointer passes below its buffer before it comes back.
define spir_kernel void @walks(ptr addrspace(1) %data) {
entry:
  %start = getelementptr i32, ptr addrspace(1) %data, i64 9
  br label %loop
loop:
  %at = phi ptr addrspace(1) [%start, %entry], [%next, %loop]
  store i32 7, ptr addrspace(1) %at
  %next = getelementptr i32, ptr addrspace(1) %at, i64 -2
  %inside = icmp uge ptr addrspace(1) %next, %data
  br i1 %inside, label %loop, label %done
done:
  %address = ptrtoint ptr addrspace(1) %next to i64
  %moved = add i64 %address, 68
  %again = inttoptr i64 %moved to ptr addrspace(1)
  store i32 8, ptr addrspace(1) %again
  ret void
}

define spir_kernel void @stored_pointers(ptr addrspace(1) %data) {
  %target = alloca i32
  %slots = alloca {ptr, ptr addrspace(1)}
  %x = load i32, ptr addrspace(1) %data
  %odd = trunc i32 %x to i1
  %maybe = select i1 %odd, ptr %target, ptr null
  %far = getelementptr i32, ptr addrspace(1) %data, i64 50
  %p0 = insertvalue {ptr, ptr addrspace(1)} undef, ptr %maybe, 0
  %p1 = insertvalue {ptr, ptr addrspace(1)} %p0, ptr addrspace(1) %far, 1
  store {ptr, ptr addrspace(1)} %p1, ptr %slots
  %pair = load {ptr, ptr addrspace(1)}, ptr %slots
  %private = extractvalue {ptr, ptr addrspace(1)} %pair, 0
  %global = extractvalue {ptr, ptr addrspace(1)} %pair, 1
  %bits = load i64, ptr %slots
  %absent = icmp eq i64 %bits, 0
  %safe = select i1 %absent, ptr %target, ptr %private
  store i32 %x, ptr %safe
  %back = load i32, ptr %target
  %y = select i1 %absent, i32 -1, i32 %back
  store i32 %y, ptr addrspace(1) %global
  ret void
}

define spir_kernel void @vectors(ptr addrspace(1) %data) {
  %long = load <23 x i16>, ptr addrspace(1) %data, align 4
  %x = load i32, ptr addrspace(1) %data
  %index = urem i32 %x, 23
  %element = extractelement <23 x i16> %long, i32 %index
  %eight = load <8 x i16>, ptr addrspace(1) %data
  %sum = call i16 @llvm.vector.reduce.add.v8i16(<8 x i16> %eight)
  %largest = call i16 @llvm.vector.reduce.smax.v8i16(<8 x i16> %eight)
  %v1 = insertelement <23 x i16> %long, i16 %sum, i32 %index
  %v2 = insertelement <23 x i16> %v1, i16 %largest, i32 21
  %v3 = insertelement <23 x i16> %v2, i16 %element, i32 22
  %at64 = getelementptr i8, ptr addrspace(1) %data, i64 64
  store <23 x i16> %v3, ptr addrspace(1) %at64
  %bytes = load <12 x i8>, ptr addrspace(1) %data
  %odd = bitcast <12 x i8> %bytes to <4 x i24>
  %tripled = mul <4 x i24> %odd, <i24 3, i24 3, i24 3, i24 3>
  %words = bitcast <4 x i24> %tripled to <3 x i32>
  %at128 = getelementptr i8, ptr addrspace(1) %data, i64 128
  store <3 x i32> %words, ptr addrspace(1) %at128
  %negative = icmp slt <8 x i16> %eight, zeroinitializer
  %at160 = getelementptr i8, ptr addrspace(1) %data, i64 160
  store <8 x i1> %negative, ptr addrspace(1) %at160
  ret void
}

define spir_kernel void @atomics(ptr addrspace(1) %data) {
  %x = load i32, ptr addrspace(1) %data
  %at1 = getelementptr i32, ptr addrspace(1) %data, i64 1
  %at2 = getelementptr i32, ptr addrspace(1) %data, i64 2
  %at4 = getelementptr i32, ptr addrspace(1) %data, i64 4
  %old = atomicrmw sub ptr addrspace(1) %at1, i32 %x monotonic
  %result = cmpxchg ptr addrspace(1) %at2, i32 0, i32 %old monotonic monotonic
  fence seq_cst
  %swapped = extractvalue {i32, i1} %result, 1
  %wide = select i1 %swapped, i64 -5, i64 5
  %before = atomicrmw min ptr addrspace(1) %at4, i64 %wide monotonic
  store i64 %before, ptr addrspace(1) %data
  ret void
}

define spir_kernel void @floats(ptr addrspace(1) %data) {
  %v = load <4 x float>, ptr addrspace(1) %data
  %at16 = getelementptr i8, ptr addrspace(1) %data, i64 16
  %w = load <4 x float>, ptr addrspace(1) %at16
  %one = fcmp one <4 x float> %v, %w
  %ueq = fcmp ueq <4 x float> %v, %w
  %ult = fcmp ult <4 x float> %v, %w
  %uno = fcmp uno <4 x float> %v, %w
  %first = shufflevector <4 x i1> %one, <4 x i1> %ueq,
    <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %second = shufflevector <4 x i1> %ult, <4 x i1> %uno,
    <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %low = zext <8 x i1> %first to <8 x i16>
  %high = sext <8 x i1> %second to <8 x i16>
  store <8 x i16> %low, ptr addrspace(1) %data
  store <8 x i16> %high, ptr addrspace(1) %at16
  %x = extractelement <4 x float> %v, i32 0
  %at32 = getelementptr i8, ptr addrspace(1) %data, i64 32
  %number = load i16, ptr addrspace(1) %at32
  %whole = sitofp i16 %number to float
  %quarters = fdiv float %whole, 4.0
  %signed = call float @llvm.copysign.f32(float %quarters, float %x)
  %rounded = call float @llvm.round.f32(float %signed)
  %byte = call i8 @llvm.fptosi.sat.i8.f32(float %signed)
  %word = call i32 @llvm.fptoui.sat.i32.f32(float %x)
  %r0 = insertvalue {float, i32, i8} undef, float %rounded, 0
  %r1 = insertvalue {float, i32, i8} %r0, i32 %word, 1
  %r2 = insertvalue {float, i32, i8} %r1, i8 %byte, 2
  store {float, i32, i8} %r2, ptr addrspace(1) %at32
  ret void
}
