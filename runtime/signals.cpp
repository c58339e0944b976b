#include <array>
#include <atomic>
#include <cerrno>
#include <string_view>
#include <utility>

#include <execinfo.h>
#include <semaphore.h>
#include <unistd.h>

#include <troupe/base/error.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/log_activity.hpp>
#include <troupe/runtime/signals.hpp>

namespace troupe {
namespace {

constexpr std::array<std::pair<int, std::string_view>, 5> fatal_signals{
    {{SIGSEGV, "SIGSEGV"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"}, {SIGFPE, "SIGFPE"}, {SIGILL, "SIGILL"}}};

// A handler may run on another thread while a StopSignals goes, so what it touches is static.
std::atomic<bool> catching_stops = false;
std::atomic<int> stops_pending = 0;
sem_t wake_ups;

struct sigaction install(int number, void (*handler)(int), int flags) {
  struct sigaction action{};
  struct sigaction earlier{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigemptyset(&action.sa_mask);
  sigaction(number, &action, &earlier);
  return earlier;
}

void say(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

void on_fatal_signal(int number) {
  say("fatal signal ");
  for (const auto& [known, name] : fatal_signals) {
    if (known == number) say(name);
  }
  if (const char* const activity = log::Activity::current()) {
    say(" while working on ");
    say(activity);
  }
  say("\nbacktrace:\n");
  std::array<void*, 64> frames{};
  backtrace_symbols_fd(frames.data(), backtrace(frames.data(), frames.size()), STDERR_FILENO);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void on_stop_signal(int /*number*/) {
  const int interrupted_errno = errno;
  ++stops_pending;
  sem_post(&wake_ups);
  errno = interrupted_errno;
}

}  // namespace

void report_fatal_signals() {
  // The first backtrace loads the unwinder, which a handler cannot safely do.
  void* frame = nullptr;
  backtrace(&frame, 1);
  // A thread's first Activity gives it a stack for signal handlers.
  const std::string description = "start-up";
  const log::Activity first(description);

  // The default handler of std::terminate prints the exception and aborts.
  for (const auto& [number, name] : fatal_signals) install(number, on_fatal_signal, SA_ONSTACK);
  // Children would inherit SIG_IGN, but not a handler.
  install(SIGPIPE, [](int) {}, SA_RESTART);
}

StopSignals::StopSignals() {
  if (catching_stops.exchange(true)) throw Error("stop signals are already being caught");
  stops_pending = 0;
  sem_init(&wake_ups, 0, 0);
  earlier_terminate_ = install(SIGTERM, on_stop_signal, SA_RESTART);
  earlier_interrupt_ = install(SIGINT, on_stop_signal, SA_RESTART);
}

StopSignals::~StopSignals() {
  sigaction(SIGTERM, &earlier_terminate_, nullptr);
  sigaction(SIGINT, &earlier_interrupt_, nullptr);
  catching_stops = false;
}

bool StopSignals::wait() {
  while (sem_wait(&wake_ups) != 0 && errno == EINTR) {
  }
  if (stops_pending == 0) return false;
  --stops_pending;
  return true;
}

void StopSignals::interrupt() { sem_post(&wake_ups); }

}  // namespace troupe
