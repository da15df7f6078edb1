; Copyright 2026 The Cruller Authors
; SPDX-License-Identifier: MIT

; undef and poison read as zero, and a double keeps all its bits.

@table = internal addrspace(2) constant {i8, [2 x double], <2 x double>}
  {i8 undef, [2 x double] [double 0x400921FB54442D18, double undef],
   <2 x double> <double 0x3FF0000000000001, double 0xFFF0000000000001>}

; Fills 96 bytes with zero.
define spir_kernel void @zeros(ptr addrspace(1) %data) {
entry:
  %x = load volatile i32, ptr addrspace(1) %data
  %square = mul i32 %x, %x
  %never = icmp eq i32 %square, 2
  br i1 %never, label %other, label %join
other:
  %real = load volatile double, ptr addrspace(1) %data
  br label %join
join:
  %d = phi double [undef, %entry], [%real, %other]
  %v = phi <4 x i32> [poison, %entry], [<i32 1, i32 2, i32 3, i32 4>, %other]
  store double %d, ptr addrspace(1) %data
  %at8 = getelementptr i8, ptr addrspace(1) %data, i64 8
  %f = fadd float undef, poison
  store float %f, ptr addrspace(1) %at8
  %at12 = getelementptr i8, ptr addrspace(1) %data, i64 12
  %flag = select i1 undef, i32 %x, i32 poison
  store i32 %flag, ptr addrspace(1) %at12
  %at16 = getelementptr i8, ptr addrspace(1) %data, i64 16
  store <4 x i32> %v, ptr addrspace(1) %at16
  %at32 = getelementptr i8, ptr addrspace(1) %data, i64 32
  store {i8, i8, i16, half, i16, ptr addrspace(1), i128} undef,
    ptr addrspace(1) %at32
  %at64 = getelementptr i8, ptr addrspace(1) %data, i64 64
  %lanes = shufflevector <4 x i32> %v, <4 x i32> undef,
    <4 x i32> <i32 undef, i32 5, i32 0, i32 undef>
  store <4 x i32> %lanes, ptr addrspace(1) %at64
  %at80 = getelementptr i8, ptr addrspace(1) %data, i64 80
  store <2 x double> <double undef, double poison>, ptr addrspace(1) %at80
  ret void
}

; Stores pi, 1 + 2^-52, a signalling NaN, and the table's four doubles.
define spir_kernel void @doubles(ptr addrspace(1) %data) {
  store double 0x400921FB54442D18, ptr addrspace(1) %data
  %at1 = getelementptr double, ptr addrspace(1) %data, i64 1
  store <2 x double> <double 0x3FF0000000000001, double 0xFFF0000000000001>,
    ptr addrspace(1) %at1, align 8
  %array = load volatile [2 x double],
    ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @table, i64 8)
  %at3 = getelementptr double, ptr addrspace(1) %data, i64 3
  store [2 x double] %array, ptr addrspace(1) %at3
  %vector = load volatile <2 x double>,
    ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @table, i64 32)
  %at5 = getelementptr double, ptr addrspace(1) %data, i64 5
  store <2 x double> %vector, ptr addrspace(1) %at5, align 8
  ret void
}
