#include "core/coding/sparse_graph.hpp"

#include <limits>
#include <numeric>

#include "core/coding/exact_coder.hpp"
#include "core/coding/neighborhood.hpp"
#include "core/coding/selection.hpp"

namespace ambilearn {
namespace {

constexpr Index kBlockRows = 24;

// Runs code_block(first row, thread, codes) over blocks of rows, and joins the codes into a graph.
template <class CodeBlock>
Graph assemble(Context& context, Index rows, Index first, Index count, CodeBlock code_block) {
  require(rows <= std::numeric_limits<std::int32_t>::max(), "There are too many rows.");
  require(first >= 0 && count >= 0 && first + count <= rows, "The rows to code are out of range.");
  const Index blocks = block_count(count, kBlockRows);
  std::vector<std::vector<std::pair<std::int32_t, double>>> entries(blocks);
  std::vector<Convergence> statuses(blocks);
  Graph graph;
  graph.offsets.setZero(count + 1);
  context.parallel_for(blocks, [&](Index block, int thread) {
    Index row = block * kBlockRows;
    std::vector<Code<double>> codes(std::min(kBlockRows, count - row));
    statuses[block] = code_block(first + row, thread, codes);
    auto& found = entries[block];
    for (const auto& code : codes) {
      const Index start = found.size();
      const auto ranks = ranks_of(code.atoms);
      found.resize(start + ranks.size());
      for (std::size_t i = 0; i < ranks.size(); ++i) {
        found[start + ranks[i]] = {code.atoms[i], code.weights[i]};
      }
      const auto is_zero = [](const auto& entry) { return entry.second == 0; };
      found.erase(std::remove_if(found.begin() + start, found.end(), is_zero), found.end());
      graph.offsets[++row] = found.size() - start;
    }
    found.shrink_to_fit();
    context.advance(1.0 / static_cast<double>(blocks));
  });

  std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
  graph.columns.resize(graph.offsets[count]);
  graph.weights.resize(graph.offsets[count]);
  for (Index block = 0, next = 0; block < blocks; ++block) {
    for (const auto& [column, weight] : entries[block]) {
      graph.columns[next] = column;
      graph.weights[next++] = weight;
    }
    graph.status.merge(statuses[block]);
  }
  return graph;
}

// Codes one row after another by its neighbours, which it copies into a small dictionary.
class NeighborCoder {
 public:
  Convergence run(const Rows& x, Index row, const Index* neighbors, Index count,
                  const GraphSettings& settings, Code<double>& code) {
    rows_.gather(x, row, x, neighbors, count, false);
    auto atoms = rows_.matrix();
    const double scale = dictionary_scale(atoms.rowwise().squaredNorm().maxCoeff());
    const double sparsity = std::clamp(settings.sparsity * scale * scale, 1e-300, 2.0);
    atoms *= scale;
    rounded_.assign(atoms.data(), atoms.data() + atoms.size());
    solver_.reset({rows_.row(0), count, rows_.depth(), rows_.stride()},
                  {rounded_.data(), count, rows_.depth(), rows_.stride()}, count, sparsity,
                  settings.tolerance);
    everyone_.resize(count);
    std::iota(everyone_.begin(), everyone_.end(), 0);

    Convergence status;
    bool moved = true;
    for (; moved && status.iterations < settings.max_iterations; ++status.iterations) {
      if (status.iterations + 1 == settings.max_iterations) solver_.use_double(scratch_);
      moved = solver_.admit(everyone_, scratch_) || solver_.refine(scratch_);
    }
    status.residual = solver_.violation(moved) / sparsity;
    status.converged = status.residual <= settings.tolerance;
    code = solver_.code();
    for (std::int32_t& atom : code.atoms) atom = static_cast<std::int32_t>(neighbors[atom]);
    return status;
  }

 private:
  Neighborhood rows_;
  std::vector<std::int32_t> everyone_;
  Buffer<float> rounded_;
  MixedLasso solver_;
  MixedLasso::Scratch scratch_;
};

template <class Coder>
Graph code_rows(Context& context, const Coder& coder, Index rows, Index first, Index count) {
  std::vector<typename Coder::Scratch> scratch(context.threads());
  return assemble(context, rows, first, count, [&](Index row, int thread, auto& codes) {
    return coder.run(context, row, scratch[thread], codes);
  });
}

}  // namespace

Graph admm_graph(Context& context, MatrixIn<double> x, Index first, Index count,
                 const GraphSettings& settings) {
  const AdmmSettings plain{1, 1, 1, settings.max_iterations, settings.tolerance};
  return code_rows(context, Admm<double>(context, x, settings.sparsity, plain), x.rows(), first,
                   count);
}

Graph exact_graph(Context& context, MatrixIn<double> x, Index first, Index count,
                  const GraphSettings& settings) {
  Graph graph;
  context.with_threads([&] {
    graph = code_rows(context, ExactCoder(context, x, settings), x.rows(), first, count);
  });
  return graph;
}

Graph neighbor_graph(Context& context, const Rows& x, Index first, MatrixIn<Index> neighbors,
                     const GraphSettings& settings) {
  require(neighbors.size() == 0 || (neighbors.minCoeff() >= 0 && neighbors.maxCoeff() < x.count()),
          "A neighbour is not a row of X.");
  std::vector<NeighborCoder> coders(context.threads());
  return assemble(
      context, x.count(), first, neighbors.rows(), [&](Index row, int thread, auto& codes) {
        Convergence status;
        for (auto& code : codes) {
          const Index* own = neighbors.row(row - first).data();
          status.merge(coders[thread].run(x, row++, own, neighbors.cols(), settings, code));
        }
        return status;
      });
}

}  // namespace ambilearn
