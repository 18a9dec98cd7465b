#include "core/parallel.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#endif

namespace ambilearn {
namespace {

constexpr std::chrono::milliseconds kPollInterval{100};
// OpenBLAS, as SciPy builds it, crashes with more simultaneous callers than this.
constexpr int kMostThreads = 64;

// Unwinds the other tasks once one has failed; the first failure is the one reported.
struct Cancelled {};

#ifdef _OPENMP
// A forked child inherits the record of OpenMP's pool but not its threads, and would wait for them.
bool forked = false;
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { forked = true; });
#endif

}  // namespace

#ifdef _OPENMP
int available_threads() { return forked ? 1 : omp_get_max_threads(); }
bool has_openmp() { return true; }
#else
int available_threads() { return 1; }
bool has_openmp() { return false; }
#endif

Context::Context(int threads, std::function<void(double)> poll)
    : threads_(std::clamp(threads, 1, kMostThreads)), poll_(std::move(poll)) {}

void Context::checkpoint() {
  if (cancelled_.load(std::memory_order_relaxed)) throw Cancelled{};
  if (std::this_thread::get_id() != owner_) return;
  const auto now = Clock::now();
  if (now - last_poll_ < kPollInterval) return;
  last_poll_ = now;
  poll_(std::min(1.0, static_cast<double>(billionths_) * 1e-9));
}

void Context::parallel_for(Index count, const std::function<void(Index, int)>& body) {
#ifdef _OPENMP
  if (threads_ > 1 && count > 1 && !omp_in_parallel()) {
    std::atomic<Index> started{0}, finished{0};
    std::exception_ptr failure;
#pragma omp parallel num_threads(threads_)
    try {
      const int thread = omp_get_thread_num();
      for (Index task = started++; task < count; task = started++) {
        checkpoint();
        body(task, thread);
        ++finished;
      }
      // Only the first thread can hear Ctrl-C, so it keeps listening while the others finish.
      for (int turn = 0; thread == 0 && finished < count; ++turn) {
        checkpoint();
        if (turn < 2000) {
          std::this_thread::yield();
        } else {
          std::this_thread::sleep_for(std::chrono::microseconds(100));
        }
      }
    } catch (...) {
      if (!cancelled_.exchange(true)) failure = std::current_exception();
    }
    if (failure) std::rethrow_exception(failure);
    return;
  }
#endif
  for (Index task = 0; task < count; ++task) {
    checkpoint();
    body(task, 0);
  }
}

}  // namespace ambilearn
