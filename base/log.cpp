#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <troupe/base/json.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/log_activity.hpp>
#include <troupe/base/time.hpp>

namespace troupe::log {
namespace {

using Sink = std::function<void(std::string_view)>;

std::atomic<Level> threshold = Level::info;
std::atomic<Format> line_format = Format::text;
thread_local const char* activity = nullptr;

struct Output {
  std::mutex mutex;
  // This sink flushes each line, so a crash loses none.
  spdlog::logger standard_output{"", std::make_shared<spdlog::sinks::stdout_sink_st>()};
  std::vector<std::shared_ptr<Sink>> redirects;

  Output() { standard_output.set_pattern("%v"); }
};

Output& output() {
  // Never destroyed: other threads may log while the process exits.
  static auto* const instance = new Output;
  return *instance;
}

/// Where the report of a fatal signal runs when the thread's own stack has overflowed.
class SignalStack {
 public:
  SignalStack() {
    // A sanitizer may have given the thread one already.
    stack_t present{};
    if (sigaltstack(nullptr, &present) != 0 || (present.ss_flags & SS_DISABLE) == 0) return;
    constexpr std::size_t size = std::size_t{64} << 10;
    memory_ = std::make_unique_for_overwrite<char[]>(size);
    const stack_t stack{.ss_sp = memory_.get(), .ss_size = size};
    sigaltstack(&stack, nullptr);
  }
  ~SignalStack() {
    const stack_t none{.ss_flags = SS_DISABLE};
    if (memory_) sigaltstack(&none, nullptr);
  }

 private:
  std::unique_ptr<char[]> memory_;
};

bool is_plain(char c) { return c >= ' ' && c <= '~' && c != '"' && c != '=' && c != '\\'; }

void append_text(std::string& line, std::string_view text, bool may_have_spaces = false) {
  if (!text.empty() && std::ranges::all_of(text, is_plain) && (may_have_spaces || !text.contains(' '))) {
    line += text;
  } else {
    append_json_string(line, text);
  }
}

std::string text_line(MicroTime now, Level level, std::string_view message, std::span<const Field> fields) {
  constexpr std::array names{" DEBUG ", " INFO  ", " WARN  ", " ERROR "};
  auto line = format_micro_time(now) + names.at(std::to_underlying(level));
  append_text(line, message, /*may_have_spaces=*/true);
  for (const auto& [key, value] : fields) {
    line += ' ';
    append_text(line, key);
    line += '=';
    append_text(line, value);
  }
  return line;
}

std::string json_line(MicroTime now, Level level, std::string_view message, std::span<const Field> fields) {
  constexpr std::array names{"debug", "info", "warn", "error"};
  // The keys are those of controller-runtime's logs.
  auto line = fmt::format(R"({{"level":"{}","ts":"{}","msg":)", names.at(std::to_underlying(level)),
                          format_micro_time(now));
  append_json_string(line, message);
  for (const auto& [key, value] : fields) {
    line += ',';
    append_json_string(line, key);
    line += ':';
    append_json_string(line, value);
  }
  line += '}';
  return line;
}

}  // namespace

void configure(Level level, Format format) {
  threshold = level;
  line_format = format;
}

bool enabled(Level level) { return level != Level::off && level >= threshold; }

Handle redirect(std::function<void(std::string_view line)> sink) {
  auto entry = std::make_shared<Sink>(std::move(sink));
  const std::scoped_lock lock(output().mutex);
  output().redirects.push_back(entry);
  return Handle([entry] {
    const std::scoped_lock lock(output().mutex);
    std::erase(output().redirects, entry);
  });
}

void write(Level level, std::string_view message, std::span<const Field> fields) {
  if (!enabled(level)) return;
  const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  const auto line = (line_format == Format::json ? json_line : text_line)(now, level, message, fields);
  auto& out = output();
  const std::scoped_lock lock(out.mutex);
  if (out.redirects.empty()) {
    out.standard_output.log(spdlog::level::info, spdlog::string_view_t(line));
  } else {
    (*out.redirects.back())(line);
  }
}

Activity::Activity(const std::string& description) : outer_(std::exchange(activity, description.c_str())) {
  thread_local const SignalStack for_this_thread;
}

Activity::~Activity() { activity = outer_; }
const char* Activity::current() { return activity; }

}  // namespace troupe::log
