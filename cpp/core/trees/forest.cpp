#include "core/trees/forest.hpp"

#include <algorithm>

namespace ambilearn {

void find_leaves(Context& context, MatrixIn<float> x, VectorIn<std::int32_t> roots,
                 VectorIn<std::int32_t> features, VectorIn<double> thresholds,
                 MatrixIn<std::int32_t> children, MatrixOut<std::int32_t> leaves) {
  const Index nodes = features.size();
  require(thresholds.size() == nodes && children.rows() == nodes && children.cols() == 2 &&
              leaves.rows() == x.rows() && leaves.cols() == roots.size() &&
              (roots.array() >= 0 && roots.array() < nodes).all(),
          "The arrays of the trees do not fit together.");
  constexpr Index kBlock = 1024;
  context.parallel_for(block_count(x.rows(), kBlock), [&](Index block, int) {
    // Tree by tree, so that its upper levels stay in cache.
    for (Index tree = 0; tree < roots.size(); ++tree) {
      for (Index row = block * kBlock; row < std::min(x.rows(), (block + 1) * kBlock); ++row) {
        std::int32_t node = roots[tree];
        while (features[node] >= 0) {
          require(features[node] < x.cols(), "A tree splits on a feature that does not exist.");
          const std::int32_t child = children(node, x(row, features[node]) > thresholds[node]);
          require(child > node && child < nodes, "A tree's child is out of place.");
          node = child;
        }
        leaves(row, tree) = node;
      }
    }
  });
}

}  // namespace ambilearn
