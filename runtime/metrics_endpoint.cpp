#include <ctime>
#include <filesystem>
#include <iterator>
#include <utility>

#include <unistd.h>

#include <troupe/base/census.hpp>
#include <troupe/base/text.hpp>
#include <troupe/runtime/probes.hpp>
#include <troupe/runtime/program.hpp>

namespace troupe {
namespace {

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

/// A field of /proc/self/stat, numbered as in proc(5).
double stat_field(std::size_t number) {
  const auto stat = read_file("/proc/self/stat");
  // The second field is the program's name, which may hold spaces and brackets.
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 2), ' ');
  return std::stod(std::string(fields.at(number - 3)));
}

class MetricsEndpoint final : public Transport {
 public:
  explicit MetricsEndpoint(Metrics metrics) : metrics_(std::move(metrics)) { build_.set(1); }

  Handle send(HttpRequest request, OnResponse on_response) override {
    if (request.target.substr(0, request.target.find('?')) != "/metrics") {
      on_response(HttpResponse{.status = 404, .body = "404 page not found\n"});
      return {};
    }
    measure_process();
    on_response(HttpResponse{.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
                             .body = metrics_.render()});
    return {};
  }

 private:
  void measure_process() {
    const std::scoped_lock lock(mutex_);
    const double cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    cpu_.add(cpu - std::exchange(cpu_counted_, cpu));
    actors_.set(static_cast<double>(census::actors));
    timers_.set(static_cast<double>(census::timers));
    try {
      start_.set(boot_time_ + stat_field(22) / static_cast<double>(sysconf(_SC_CLK_TCK)));
      memory_.set(stat_field(24) * static_cast<double>(sysconf(_SC_PAGESIZE)));
      // One of them is the listing itself.
      const auto open = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}) - 1;
      files_.set(static_cast<double>(open));
    } catch (const std::exception&) {
      // Without /proc or a free descriptor these keep their last values, and the rest is still served.
    }
  }

  Metrics metrics_;
  Counter cpu_ = metrics_.counter("process_cpu_seconds_total", "User and system CPU time in seconds.");
  Gauge memory_ = metrics_.gauge("process_resident_memory_bytes", "Resident memory in bytes.");
  Gauge files_ = metrics_.gauge("process_open_fds", "Open file descriptors.");
  Gauge start_ = metrics_.gauge("process_start_time_seconds", "Start time in seconds since the Unix epoch.");
  Gauge actors_ = metrics_.gauge("troupe_actors", "Actors that are alive.");
  Gauge timers_ = metrics_.gauge("troupe_timers", "Timers that are set.");
  Gauge build_ = metrics_.gauge("troupe_build_info", "Always 1. Its labels say which build this is.",
                                {{"version", std::string(version())}, {"compiler", __VERSION__}});
  const double boot_time_ = seconds_on(CLOCK_REALTIME) - seconds_on(CLOCK_BOOTTIME);
  std::mutex mutex_;
  double cpu_counted_ = 0;
};

}  // namespace

std::shared_ptr<Transport> metrics_endpoint(Metrics& metrics) {
  return std::make_shared<MetricsEndpoint>(metrics);
}

}  // namespace troupe
