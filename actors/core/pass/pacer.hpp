#pragma once

#include <map>
#include <mutex>
#include <optional>

#include <boost/unordered/unordered_flat_map.hpp>

#include <troupe/base/time.hpp>
#include <troupe/k8s/client/write.hpp>
#include <troupe/k8s/objects/object.hpp>

namespace troupe::detail {

/// Notices that one family keeps writing the same to one object of one cluster, and slows that to a write
/// every half minute. Safe on any thread.
class Pacer {
 public:
  /// What tells a repeated write from a new one.
  struct Content {
    std::size_t writer = 0;
    std::uint64_t pass = 0;
    std::size_t input = 0;   ///< Changes when a user edits what the writer works from.
    std::size_t body = 0;    ///< Zero for a delete.
    std::size_t change = 0;  ///< Times apart; zero if there is no other.

    void read(const Write& write, const Object& base);
  };
  struct Delay {
    Instant due;
    Duration fought_for{};
    bool is_news = false;
    std::string rival;
  };

  /// Only a busy target's writes need their Content, which is dear to work out.
  bool is_busy(std::size_t target, Instant now);
  /// Empty if it may be sent now.
  std::optional<Delay> delay(std::size_t target, const Content& content, Instant now);
  void name_rival(std::size_t target, std::string rival);
  void stored(std::size_t target, const std::optional<Content>& content, Instant now);

 private:
  struct Fight {
    Instant began;
    std::map<std::size_t, std::vector<Content>> by_writer;  ///< The last few, oldest first.
    int heat = 0;
    bool told = false;
    std::string rival;

    /// Zero unless it repeats what its writer has written.
    int heat_of(const Content& content) const;
  };
  struct Target {
    Instant last_write;
    int writes = 0;
    std::unique_ptr<Fight> fight;

    bool is_calm(Instant now) const;
  };

  std::mutex mutex_;
  boost::unordered_flat_map<std::size_t, Target> targets_;
  Instant next_sweep_;
};

}  // namespace troupe::detail
