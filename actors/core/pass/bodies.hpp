// The bodies of writes, spliced as text: a pass that changes little builds no JSON tree.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include <troupe/base/json_view.hpp>

namespace troupe::detail {

/// A member's name, and its new value as JSON text; empty text removes it.
using MemberEdit = std::pair<std::string_view, std::string_view>;

std::string with_members(JsonView object, std::initializer_list<MemberEdit> edits);
std::string with_metadata(JsonView object, std::initializer_list<MemberEdit> edits);
std::string json_string(std::string_view text);

/// `original` with the edit that turned `before` into `edited`, two encodings that may lack some of its
/// fields.
std::string with_edit(JsonView original, std::string_view before, std::string edited);

/// Without the metadata that the server changes with every write.
std::string without_bookkeeping(JsonView object);

}  // namespace troupe::detail
