#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>

namespace troupe {

template <class Entry>
class JsonRange;
struct JsonMember;

/// Reads one value of compact JSON text in place: no tree, no allocation, no parser to keep alive.
/// A look-up that finds nothing gives an absent view, so look-ups chain:
/// `view["spec"]["replicas"].integer()`. The text must outlive the view. Text that is not valid JSON gives
/// wrong answers but is safe to read.
class JsonView {
 public:
  enum class Type : std::uint8_t { absent, null, boolean, number, string, array, object };

  JsonView() = default;
  /// `text` is exactly one value, with no white space between tokens: see minify_json.
  explicit JsonView(std::string_view text) : text_(text) {}

  Type type() const;
  /// Neither absent nor null.
  explicit operator bool() const { return !text_.empty() && text_.front() != 'n'; }
  bool is_object() const { return text_.starts_with('{'); }
  bool is_array() const { return text_.starts_with('['); }
  bool is_string() const { return text_.size() >= 2 && text_.front() == '"'; }
  /// Absent, null, `""`, `[]` or `{}`.
  bool empty() const;
  /// The value as written.
  std::string_view text() const { return text_; }

  /// Costs a scan of the members before it: to read many, iterate members() once.
  JsonView operator[](std::string_view name) const;
  /// Empty unless this is an object, or an array.
  JsonRange<JsonMember> members() const;
  JsonRange<JsonView> elements() const;

  /// Unescaped; empty unless this is a string.
  std::string string() const;
  /// What stands between the quotes, escapes and all. For names, UIDs and versions, which have none.
  std::string_view raw_string() const { return is_string() ? text_.substr(1, text_.size() - 2) : ""; }
  /// This is a string with that value.
  bool is(std::string_view value) const;
  /// Also for `3.0` and `1e3`.
  std::optional<std::int64_t> integer() const;
  std::optional<double> number() const;
  std::optional<bool> boolean() const;

  /// The same value, whatever the order of members, the escapes and the spelling of numbers.
  friend bool operator==(JsonView left, JsonView right);

 private:
  std::string_view text_;
};

struct JsonMember {
  JsonView name;  ///< A string.
  JsonView value;
};

namespace detail {
/// Each takes the next entry off `rest`, the inside of an object or array. False at the end.
bool take_entry(std::string_view& rest, JsonView& element);
bool take_entry(std::string_view& rest, JsonMember& member);
}  // namespace detail

template <class Entry>
class JsonRange {
 public:
  class Iterator {
   public:
    using value_type = Entry;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(std::string_view inside) : rest_(inside) { ++*this; }
    const Entry& operator*() const { return entry_; }
    const Entry* operator->() const { return &entry_; }
    Iterator& operator++() {
      valid_ = detail::take_entry(rest_, entry_);
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !valid_; }

   private:
    std::string_view rest_;
    Entry entry_;
    bool valid_ = false;
  };

  explicit JsonRange(std::string_view inside) : inside_(inside) {}
  Iterator begin() const { return Iterator(inside_); }
  std::default_sentinel_t end() const { return {}; }

 private:
  std::string_view inside_;
};

inline JsonRange<JsonMember> JsonView::members() const {
  return JsonRange<JsonMember>(is_object() ? text_.substr(1, text_.size() - 2) : "");
}
inline JsonRange<JsonView> JsonView::elements() const {
  return JsonRange<JsonView>(is_array() ? text_.substr(1, text_.size() - 2) : "");
}

}  // namespace troupe
