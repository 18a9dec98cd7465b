// Threads, progress and Ctrl-C. This is the only place that knows OpenMP.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <thread>

#include "core/runtime/matrix.hpp"

namespace ambilearn {

// What one call into the core may use, and its way back to the caller.
class Context {
 public:
  // `poll` gets the finished share now and then, on the creating thread. It throws to interrupt.
  Context(int threads, std::function<void(double)> poll);

  int threads() const { return threads_; }
  // Adds to the finished share, from any thread.
  void advance(double share) { billionths_ += static_cast<Index>(share * 1e9); }
  // Throws if the call was interrupted or another task failed. A task that can run for longer
  // than a fraction of a second calls this in its loop; it costs one reading of the clock.
  void checkpoint();

  // Runs body(task, thread) for each task in [0, count); `thread` is below threads() and indexes
  // scratch space. Tasks start in order. No result may depend on which thread ran which task.
  // Inside another parallel loop the tasks run one by one, with thread 0.
  void parallel_for(Index count, const std::function<void(Index, int)>& body);

  // Runs `work` with the threads standing by, for a kernel of many short parallel loops. Those
  // loops then never wait for a thread that has not taken a task. On a busy machine such a wait
  // lasts a whole time slice, and would make two threads far slower than one.
  void with_threads(const std::function<void()>& work);

 private:
  using Clock = std::chrono::steady_clock;
  struct Loop;

  void share(Loop& loop);
  void take_tasks(Loop& loop, int thread) noexcept;
  void assist(int thread, const std::atomic<bool>& dismissed) noexcept;
  void record_failure() noexcept;

  int threads_;
  std::function<void(double)> poll_;
  std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point last_poll_ = Clock::now();
  std::atomic<Index> billionths_{0};
  std::atomic<bool> cancelled_{false};
  std::exception_ptr failure_;
  bool standing_by_ = false;  // the threads are idle, and the owner may give them a loop
  std::atomic<Loop*> loop_{nullptr};
  std::atomic<int> assistants_{0};  // threads that may be reading *loop_
};

// OpenMP's current allowance, or 1 where threads are unavailable or unsafe.
int available_threads();
bool has_openmp();

}  // namespace ambilearn
