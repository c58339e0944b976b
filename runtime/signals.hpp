#pragma once

#include <csignal>

namespace troupe {

/// From now on SIGSEGV, SIGABRT (so also std::terminate), SIGBUS, SIGFPE and SIGILL write the thread's
/// log::Activity and a backtrace to standard error before they end the process, and SIGPIPE does nothing.
/// A stack overflow is reported on the calling thread, and on any that has had an Activity.
void report_fatal_signals();

/// Catches SIGTERM and SIGINT while it exists; one can exist at a time. No signal is blocked or ignored, so
/// child processes start with the defaults.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  /// Blocks until a signal (true) or interrupt() (false). Each of those ends one wait, also a later one.
  bool wait();
  /// Any thread may call it.
  void interrupt();

 private:
  struct sigaction earlier_terminate_{};
  struct sigaction earlier_interrupt_{};
};

}  // namespace troupe
