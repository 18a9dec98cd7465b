// The kernels of bags.hpp, for bags of sparse instances.
#pragma once

#include "core/distance/bags.hpp"
#include "core/linalg/sparse.hpp"

namespace ambilearn {

template <class T>
void compare_sparse_bags(Context& context, const SparseRows& x, VectorIn<Index> x_offsets,
                         const SparseRows& z, VectorIn<Index> z_offsets, bool symmetric,
                         BagMeasure measure, double gamma, MatrixOut<T> out);

Vector<double> sparse_self_similarity(Context& context, const SparseRows& x,
                                      VectorIn<Index> offsets, double gamma);

}  // namespace ambilearn
