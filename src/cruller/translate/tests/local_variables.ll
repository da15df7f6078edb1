; Copyright 2026 The Cruller Authors
; SPDX-License-Identifier: MIT

; Each kernel's SLM holds the variables that it reaches, and no others.

@first = internal addrspace(3) global [4 x i32] undef, align 4
@second = internal addrspace(3) global [3 x [5 x i32]] undef, align 4
@helped = internal addrspace(3) global [32 x i32] undef, align 4
@dead = internal addrspace(3) global [1000 x i32] undef, align 4
@unused = internal addrspace(3) global [2000 x i32] undef, align 4

; data[1] = data[0]
define spir_kernel void @direct(ptr addrspace(1) %data) {
  %x = load i32, ptr addrspace(1) %data
  store volatile i32 %x, ptr addrspace(3) @first
  %y = load volatile i32, ptr addrspace(3) @first
  %out = getelementptr i32, ptr addrspace(1) %data, i64 1
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; data[1] = data[0], through two spellings of one constant address.
define spir_kernel void @nested(ptr addrspace(1) %data) {
  %x = load i32, ptr addrspace(1) %data
  store volatile i32 %x, ptr addrspace(3) getelementptr (i8,
    ptr addrspace(3) getelementptr ([3 x [5 x i32]], ptr addrspace(3) @second,
      i64 0, i64 2, i64 1), i64 4)
  %y = load volatile i32, ptr addrspace(3) inttoptr (i64 add (
    i64 ptrtoint (ptr addrspace(3) @second to i64), i64 48)
    to ptr addrspace(3))
  %out = getelementptr i32, ptr addrspace(1) %data, i64 1
  store i32 %y, ptr addrspace(1) %out
  ret void
}

define internal void @keep(i32 %x) alwaysinline {
  store volatile i32 %x, ptr addrspace(3) @helped
  ret void
}

define internal i32 @recall() alwaysinline {
  %x = load volatile i32, ptr addrspace(3) @helped
  ret i32 %x
}

; data[1] = data[0] + 7, with two variables that must not overlap.
define spir_kernel void @through_helpers(ptr addrspace(1) %data) {
  %x = load i32, ptr addrspace(1) %data
  call void @keep(i32 %x)
  store volatile i32 7, ptr addrspace(3) @first
  %y = call i32 @recall()
  %seven = load volatile i32, ptr addrspace(3) @first
  %sum = add i32 %y, %seven
  %out = getelementptr i32, ptr addrspace(1) %data, i64 1
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; data[1] = 1: the first variable is not NULL.
define spir_kernel void @dead_uses(ptr addrspace(1) %data) {
entry:
  %x = load i32, ptr addrspace(1) %data
  %step = getelementptr i32, ptr addrspace(3) @dead, i32 %x
  %further = getelementptr i32, ptr addrspace(3) %step, i32 %x
  %zero = and i32 %x, 0
  %start = getelementptr i32, ptr addrspace(3) @first, i32 %zero
  %present = icmp ne ptr addrspace(3) %start, null
  %y = zext i1 %present to i32
  %out = getelementptr i32, ptr addrspace(1) %data, i64 1
  store i32 %y, ptr addrspace(1) %out
  ret void
never:
  store i32 1, ptr addrspace(3) @dead
  ret void
}
