; Copyright 2026 The Cruller Authors
; SPDX-License-Identifier: MIT

; Blocks with nothing but a jump, wherever they can be.

define spir_kernel void @nothing(ptr addrspace(1) %data) {
first:
  br label %second
second:
  br label %last
last:
  ret void
}

; data[1] = data[0] is odd ? 10 : 20. Only the empty blocks tell the two apart.
define spir_kernel void @chains(ptr addrspace(1) %data) {
first:
  br label %test
test:
  %x = load i32, ptr addrspace(1) %data
  %odd = trunc i32 %x to i1
  br i1 %odd, label %a1, label %b1
a1:
  br label %a2
a2:
  br label %a3
b1:
  br label %join
a3:
  br label %join
join:
  %y = phi i32 [10, %a3], [20, %b1]
  %out = getelementptr i32, ptr addrspace(1) %data, i64 1
  store i32 %y, ptr addrspace(1) %out
  br label %last
last:
  ret void
}

; data[1] = 3 * min(data[0] & 7, 5), in a loop with an empty preheader, latch
; and exits.
define spir_kernel void @in_loop(ptr addrspace(1) %data) {
entry:
  %x = load i32, ptr addrspace(1) %data
  %count = and i32 %x, 7
  br label %preheader
preheader:
  br label %header
header:
  %i = phi i32 [0, %preheader], [%next, %latch2]
  %sum = mul i32 %i, 3
  %done = icmp eq i32 %i, %count
  br i1 %done, label %exit1, label %empty_body
empty_body:
  br label %body
body:
  %next = add i32 %i, 1
  %enough = icmp eq i32 %i, 5
  br i1 %enough, label %exit2, label %latch1
latch1:
  br label %latch2
latch2:
  br label %header
exit1:
  br label %after
exit2:
  br label %exit3
exit3:
  br label %after
after:
  %out = getelementptr i32, ptr addrspace(1) %data, i64 1
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; data[1] = 5, beside empty loops on paths that no square takes.
define spir_kernel void @endless(ptr addrspace(1) %data) {
entry:
  %x = load i32, ptr addrspace(1) %data
  %square = mul i32 %x, %x
  %low = and i32 %square, 3
  switch i32 %low, label %work [i32 2, label %itself i32 3, label %lead_in]
itself:
  br label %itself
lead_in:
  br label %ping
ping:
  br label %pong
pong:
  br label %ping
work:
  %out = getelementptr i32, ptr addrspace(1) %data, i64 1
  store i32 5, ptr addrspace(1) %out
  ret void
}
