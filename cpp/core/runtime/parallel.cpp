#include "core/runtime/parallel.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#ifdef _OPENMP
#include <omp.h>
#endif
#ifndef _WIN32
#include <pthread.h>
#endif

namespace ambilearn {
namespace {

constexpr std::chrono::milliseconds kPollInterval{100};
// OpenBLAS, as SciPy builds it, crashes with more simultaneous callers than this.
constexpr int kMostThreads = 64;

// Unwinds the other tasks once one has failed; the first failure is the one reported.
struct Cancelled {};

// Short waits spin; longer ones give the core away.
constexpr Index kSpins = 20000, kYields = 2000;
void wait_a_little(Index turn) {
  if (turn > kSpins + kYields) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  } else if (turn > kSpins) {
    std::this_thread::yield();
  }
}

#ifdef _OPENMP
// A forked child inherits the record of OpenMP's pool but not its threads, and would wait for them.
bool forked = false;
#ifndef _WIN32
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { forked = true; });
#endif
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

struct Context::Loop {
  Index count;
  const std::function<void(Index, int)>& body;
  std::atomic<Index> started{0};
};

void Context::parallel_for(Index count, const std::function<void(Index, int)>& body) {
  const auto run = [&] {
    if (count > 1 && std::this_thread::get_id() == owner_ && standing_by_) {
      Loop loop{count, body};
      return share(loop);
    }
    for (Index task = 0; task < count; ++task) {
      checkpoint();
      body(task, 0);
    }
  };
  count > 1 ? with_threads(run) : run();
}

void Context::with_threads(const std::function<void()>& work) {
#ifdef _OPENMP
  if (threads_ > 1 && omp_get_level() == 0) {
    std::atomic<bool> dismissed{false};
#pragma omp parallel num_threads(threads_)
    if (omp_get_thread_num() > 0) {
      assist(omp_get_thread_num(), dismissed);
    } else {
      standing_by_ = true;
      try {
        work();
      } catch (...) {
        record_failure();
      }
      standing_by_ = false;
      dismissed = true;
    }
    if (failure_) std::rethrow_exception(failure_);
    return;
  }
#endif
  work();
}

void Context::share(Loop& loop) {
  standing_by_ = false;
  loop_ = &loop;
  take_tasks(loop, 0);
  loop_ = nullptr;
  // Only this thread can hear Ctrl-C, so it keeps listening while the others finish.
  for (Index turn = 0; assistants_ > 0; ++turn) {
    wait_a_little(turn);
    try {
      if (turn > kSpins && !cancelled_) checkpoint();
    } catch (...) {
      record_failure();
    }
  }
  standing_by_ = true;
  if (cancelled_) throw Cancelled{};
}

void Context::take_tasks(Loop& loop, int thread) noexcept {
  try {
    for (Index task = loop.started++; task < loop.count; task = loop.started++) {
      checkpoint();
      loop.body(task, thread);
    }
  } catch (...) {
    record_failure();
  }
}

void Context::assist(int thread, const std::atomic<bool>& dismissed) noexcept {
  for (Index turn = 0; !dismissed; ++turn) {
    if (!loop_) {
      wait_a_little(turn);
      continue;
    }
    ++assistants_;
    if (Loop* loop = loop_) {
      take_tasks(*loop, thread);
      loop_ = nullptr;  // nothing is left to start, and the owner cannot post another loop yet
    }
    --assistants_;
    turn = 0;
  }
}

void Context::record_failure() noexcept {
  if (!cancelled_.exchange(true)) failure_ = std::current_exception();
}

}  // namespace ambilearn
