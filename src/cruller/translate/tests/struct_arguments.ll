; Copyright 2026 The Cruller Authors
; SPDX-License-Identifier: MIT

; Structs passed by value. Each kernel stores its result in data[1].

%params = type {i32, [3 x i32], {i32, [3 x i32]}}

; p[6]
define spir_kernel void @constant_offsets(ptr addrspace(1) %data,
                                          ptr byval(%params) align 4 %p) {
  %inner = getelementptr %params, ptr %p, i64 0, i32 2
  %list = getelementptr {i32, [3 x i32]}, ptr %inner, i64 0, i32 1
  %last = getelementptr i32, ptr %list, i64 2
  %back = getelementptr i8, ptr %last, i64 -4
  %y = load i32, ptr %back
  %out = getelementptr i32, ptr addrspace(1) %data, i64 1
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; p[data[0] & 7]
define spir_kernel void @dynamic_index(ptr addrspace(1) %data,
                                       ptr byval(%params) align 4 %p) {
  %x = load i32, ptr addrspace(1) %data
  %index = and i32 %x, 7
  %at = getelementptr i32, ptr %p, i32 %index
  %y = load i32, ptr %at
  %out = getelementptr i32, ptr addrspace(1) %data, i64 1
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; (data[0] & 1 ? p : q)[2] + (data[0] & 2 ? p : q)[4]
define spir_kernel void @either(ptr addrspace(1) %data,
                                ptr byval(%params) align 4 %p,
                                ptr byval(%params) align 4 %q) {
entry:
  %x = load i32, ptr addrspace(1) %data
  %odd = trunc i32 %x to i1
  %selected = select i1 %odd, ptr %p, ptr %q
  %at2 = getelementptr i32, ptr %selected, i64 2
  %first = load i32, ptr %at2
  %bit = and i32 %x, 2
  %set = icmp ne i32 %bit, 0
  br i1 %set, label %join, label %other
other:
  store volatile i32 %x, ptr addrspace(1) %data
  br label %join
join:
  %merged = phi ptr [%p, %entry], [%q, %other]
  %at4 = getelementptr i32, ptr %merged, i64 4
  %second = load i32, ptr %at4
  %y = add i32 %first, %second
  %out = getelementptr i32, ptr addrspace(1) %data, i64 1
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; p[data[0] & 7] = 1000; p[3] + q[3]
define spir_kernel void @written(ptr addrspace(1) %data,
                                 ptr byval(%params) align 4 %p,
                                 ptr byval(%params) align 4 %q) {
  %x = load i32, ptr addrspace(1) %data
  %index = and i32 %x, 7
  %at = getelementptr i32, ptr %p, i32 %index
  store i32 1000, ptr %at
  %p3 = getelementptr i32, ptr %p, i64 3
  %q3 = getelementptr i32, ptr %q, i64 3
  %first = load i32, ptr %p3
  %second = load i32, ptr %q3
  %y = add i32 %first, %second
  %out = getelementptr i32, ptr addrspace(1) %data, i64 1
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; data[0] & 1 ? p[0] : 55, which is in a private variable.
define spir_kernel void @or_private(ptr addrspace(1) %data,
                                    ptr byval(%params) align 4 %p) {
  %own = alloca [2 x i32]
  %x = load i32, ptr addrspace(1) %data
  %odd = trunc i32 %x to i1
  store volatile i32 55, ptr %own
  %at = select i1 %odd, ptr %p, ptr %own
  %y = load volatile i32, ptr %at
  %out = getelementptr i32, ptr addrspace(1) %data, i64 1
  store i32 %y, ptr addrspace(1) %out
  ret void
}
