/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * ViennaCL's product of a sparse matrix and a vector, in each of its formats.
 */

#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL

#include <map>
#include <random>
#include <vector>

#include <viennacl/compressed_matrix.hpp>
#include <viennacl/coordinate_matrix.hpp>
#include <viennacl/ell_matrix.hpp>
#include <viennacl/hyb_matrix.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/sliced_ell_matrix.hpp>

using rows = std::vector<std::map<unsigned, float>>;

template <typename format>
static void
multiply(const rows &host, const viennacl::vector<float> &x)
{
   format matrix;
   viennacl::copy(host, matrix);

   viennacl::vector<float> y = viennacl::linalg::prod(matrix, x);
   viennacl::backend::finish();
}

int
main()
{
   const unsigned size = 16384;
   std::minstd_rand random;
   rows host(size);
   std::vector<float> values(size);

   /* As a mesh gives: a few entries a row, near the diagonal. */
   for (unsigned i = 0; i < size; i++) {
      values[i] = host[i][i] = random() % 1000 / 1000.0f;

      for (unsigned count = 4 + random() % 12; count > 0; count--) {
         const unsigned column = (i + size - 256 + random() % 512) % size;
         host[i][column] = random() % 1000 / 1000.0f;
      }
   }

   viennacl::vector<float> x(size);
   viennacl::copy(values, x);

   multiply<viennacl::compressed_matrix<float>>(host, x);
   multiply<viennacl::coordinate_matrix<float>>(host, x);
   multiply<viennacl::ell_matrix<float>>(host, x);
   multiply<viennacl::sliced_ell_matrix<float>>(host, x);
   multiply<viennacl::hyb_matrix<float>>(host, x);
}
