#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace troupe {

/// Something that a pass can read and be woken by, as a hash. A collision costs a needless pass, no more.
using Topic = std::uint64_t;

enum class TopicType : std::uint8_t {
  key,          ///< One object, present or not; or the shards' results for one key.
  collection,   ///< Every object in a namespace, or in all of them.
  label,        ///< Those with one label value; the anchor of selectors that require it.
  selector,     ///< Those that a selector matches.
  owner,        ///< Those owned by one UID.
  availability  ///< Whether a kind is served; or which shards there are, and their health.
};

/// `source` is the cache or board.
template <class... Parts>
Topic make_topic(const void* source, TopicType type, const Parts&... parts) {
  auto topic = std::hash<const void*>()(source) + static_cast<Topic>(type);
  const auto mix = [&topic](Topic part) {
    topic = (topic ^ part) * 0x9E3779B97F4A7C15;
    topic ^= topic >> 29;
  };
  mix(0);
  (mix(std::hash<std::string_view>()(parts)), ...);
  return topic;
}

}  // namespace troupe
