#include "core/runtime/simd.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>

namespace ambilearn {
namespace {

constexpr const char* kNames[] = {"baseline", "avx2", "avx512"};

InstructionSet supported_set() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    return avx512 ? InstructionSet::kAvx512 : InstructionSet::kAvx2;
  }
#endif
  return InstructionSet::kBaseline;
}

InstructionSet allowed_set() {
  const char* setting = std::getenv("AMBILEARN_SIMD");
  if (!setting || !*setting) return InstructionSet::kAvx512;
  const auto match = std::find(std::begin(kNames), std::end(kNames), std::string(setting));
  require(match != std::end(kNames), "AMBILEARN_SIMD must be baseline, avx2 or avx512.");
  return static_cast<InstructionSet>(match - std::begin(kNames));
}

}  // namespace

InstructionSet instruction_set() {
  static const InstructionSet chosen = std::min(supported_set(), allowed_set());
  return chosen;
}

std::string instruction_set_name() { return kNames[static_cast<int>(instruction_set())]; }

}  // namespace ambilearn
