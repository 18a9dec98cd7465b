#include "core/linalg/panels.hpp"

namespace ambilearn {

template <class T>
void multiply(const LeftOperand<T>& left, const Panels<T>& right, T* out, Index out_stride) {
  vectorised([&, out, out_stride](auto width) {
    using L = Lanes<T, decltype(width)>;
    for (Index first = 0; first < right.columns(); first += right.width) {
      multiply_panel(width, left, right.at(0, first), right.depth(),
                     [=](Index row, Index column, const auto& product) {
                       L::store(out + row * out_stride + first + column, product);
                     });
    }
  });
}

template void multiply(const LeftOperand<float>&, const Panels<float>&, float*, Index);
template void multiply(const LeftOperand<double>&, const Panels<double>&, double*, Index);

}  // namespace ambilearn
