; Copyright 2026 The Cruller Authors
; SPDX-License-Identifier: MIT

; SPIR 1.2's conventions: one list of kernels, samplers that are integers, and
; an address space that is mangled after const. It reads past an image's end
; with the given sampler and then with one that has a border, and adds two words.

target triple = "spir64-unknown-unknown"

%opencl.image2d_t = type opaque

@border = addrspace(2) constant i32 20

define spir_func i32 @read(%opencl.image2d_t addrspace(1)* %image, i32 %sampler) {
  %texel = call spir_func <4 x float> @_Z11read_imagef11ocl_image2d11ocl_samplerDv2_i(%opencl.image2d_t addrspace(1)* %image, i32 %sampler, <2 x i32> <i32 9, i32 0>)
  %red = extractelement <4 x float> %texel, i32 0
  %result = fptosi float %red to i32
  ret i32 %result
}

define spir_kernel void @test(i32 addrspace(1)* %out, %opencl.image2d_t addrspace(1)* %image, i32 %given) {
  %edge = call spir_func i32 @read(%opencl.image2d_t addrspace(1)* %image, i32 %given)
  store i32 %edge, i32 addrspace(1)* %out

  %literal = load i32, i32 addrspace(2)* @border
  %outside = call spir_func i32 @read(%opencl.image2d_t addrspace(1)* %image, i32 %literal)
  %second = getelementptr i32, i32 addrspace(1)* %out, i64 1
  store i32 %outside, i32 addrspace(1)* %second

  %words = call spir_func <2 x i32> @_Z6vload2mPKU3AS1i(i64 1, i32 addrspace(1)* %out)
  %first = extractelement <2 x i32> %words, i32 0
  %last = getelementptr i32, i32 addrspace(1)* %out, i64 3
  call spir_func i32 @_Z10atomic_addPVU3AS1ii(i32 addrspace(1)* %last, i32 %first)
  ret void
}

declare spir_func <4 x float> @_Z11read_imagef11ocl_image2d11ocl_samplerDv2_i(%opencl.image2d_t addrspace(1)*, i32, <2 x i32>)
declare spir_func <2 x i32> @_Z6vload2mPKU3AS1i(i64, i32 addrspace(1)*)
declare spir_func i32 @_Z10atomic_addPVU3AS1ii(i32 addrspace(1)*, i32)

!opencl.kernels = !{!0}
!0 = !{void (i32 addrspace(1)*, %opencl.image2d_t addrspace(1)*, i32)* @test, !1, !2, !3}
!1 = !{!"kernel_arg_access_qual", !"none", !"read_only", !"none"}
!2 = !{!"kernel_arg_base_type", !"int*", !"image2d_t", !"sampler_t"}
!3 = !{!"kernel_arg_name", !"out", !"image", !"given"}
