#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <troupe/base/yaml.hpp>
#include <troupe/k8s/sim/schema/tree.hpp>

#include "tests/k8s/sim/peer.hpp"

namespace troupe::sim {
namespace {

std::string_view take_word(std::string_view& text) {
  const auto word = text.substr(0, text.find(' '));
  text = trim(text.substr(word.size()));
  return word;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

// Wording is compared only where programs are known to read it.
void reduce_status(Json& status) {
  const Json code = at(status, "code");
  if ((code != 403 && code != 404 && code != 409) ||
      text_at(status, "message").contains("UID in precondition") ||
      text_at(status, "message").contains(" in the precondition") ||
      text_at(status, "message").contains("conflicts:")) {
    status.erase("message");
  }
  std::set<std::string> causes;
  for (const Json& cause : elements(at(status, "details", "causes"))) {
    if (text_at(cause, "field") != "<nil>")
      causes.insert(text_at(cause, "reason") + " " + text_at(cause, "field"));
  }
  if (at(status, "details").contains("causes")) status["details"]["causes"] = causes;
  if (at(status, "details").empty()) status.erase("details");
}

Json parse_answer(const HttpResponse& response, bool watch) {
  if (!find_header(response.headers, "Content-Type").starts_with("application/json")) return response.body;
  if (!watch || response.status != 200) return parse_json(response.body);
  Json events = Json::array();
  for (const auto line : split(trim(response.body), '\n')) events.push_back(parse_json(line));
  return events;
}

}  // namespace

Player::Player(Peer& peer, const std::string& ns)
    : peer_(peer), variables_{{"$ns", ns}, {"$megabyte", std::string(1U << 20U, 'x')}} {
  const auto response =
      peer_.exchange(request_for("POST", "/api/v1/namespaces", "{metadata: {name: " + ns + "}}"));
  if (response.status != 201) throw Error(response.body);
}

std::string Player::expand(std::string text) const {
  for (const auto& [name, value] : variables_) replace_all(text, name, value);
  return text;
}

HttpRequest Player::request_for(std::string_view verb, std::string_view path, std::string_view body) const {
  static const StringMap patch_types{{"MERGE", "merge-patch+json"},
                                     {"JSON", "json-patch+json"},
                                     {"STRATEGIC", "strategic-merge-patch+json"},
                                     {"APPLY", "apply-patch+yaml"}};
  const auto name = verb.substr(0, verb.find('@'));
  const auto patch = patch_types.find(name);
  HttpRequest request{.method = std::string(patch == patch_types.end() ? name : "PATCH"),
                      .target = std::string(path)};
  if (name == "AWAIT" || name == "WATCH") request.method = "GET";
  if (!path.starts_with('/')) {
    const auto colon = path.substr(0, path.find('?')).find(':');
    const std::string prefix =
        colon == std::string::npos ? "/api/v1" : "/apis/" + std::string(path.substr(0, colon));
    request.target = prefix + "/namespaces/$ns/" + std::string(path.substr(colon + 1));
  }
  const auto add_query = [&](std::string_view query) {
    request.target.append(request.target.contains('?') ? "&" : "?").append(query);
  };
  if (name == "WATCH") add_query("watch=true&timeoutSeconds=1");
  if (name != verb) add_query("fieldManager=" + std::string(verb.substr(name.size() + 1)));
  request.target = expand(request.target);

  StringMap headers{{"User-Agent", "conformance/1"},
                    {"Accept", "application/json"},
                    {"Content-Type", "application/" + (patch == patch_types.end() ? "json" : patch->second)}};
  while (body.starts_with('+')) {
    const auto header = take_word(body).substr(1);
    headers[std::string(header.substr(0, header.find('=')))] = header.substr(header.find('=') + 1);
  }
  request.headers.assign(headers.begin(), headers.end());
  if (!body.empty())
    request.body = expand(body.starts_with('!') ? std::string(body.substr(1)) : to_text(parse_yaml(body)));
  return request;
}

Json Player::play(std::string_view line) {
  ++line_number_;
  const std::string code(take_word(line));
  const auto verb = take_word(line);
  const auto path = take_word(line);
  HttpResponse response;
  if (verb == "AWAIT") {
    // What follows the path is text that the answer must hold, or after a `-` must not.
    const bool wanted = !line.starts_with('-');
    const std::string text = expand(std::string(line.substr(wanted ? 0 : 1)));
    const bool arrived = peer_.eventually([&] {
      response = peer_.exchange(request_for(verb, path, ""));
      return std::to_string(response.status) == code && response.body.contains(text) == wanted;
    });
    if (!arrived) return {{"code", "never"}, {"last", response.body}};
  } else {
    response = peer_.exchange(request_for(verb, path, line));
  }
  Json answer{{"code", std::to_string(response.status)}, {"body", parse_answer(response, verb == "WATCH")}};
  remember(answer["body"]);
  mask(answer["body"]);
  std::set<std::string> warnings;
  for (const auto& [name, value] : response.headers) {
    if (equal_ignoring_case(name, "Warning") && value.contains(" field \\\"")) warnings.insert(value);
  }
  if (!warnings.empty()) answer["warnings"] = warnings;
  return answer;
}

void Player::remember(const Json& answer) {
  for (const auto& [variable, field] :
       {std::pair("$rv", "resourceVersion"), {"$uid", "uid"}, {"$continue", "continue"}}) {
    const std::string value = url_escape(text_at(answer, "metadata", field));
    if (value.empty()) continue;
    variables_[variable] = value;
    variables_[variable + std::to_string(line_number_)] = value;
  }
}

// Equal values get equal aliases, so a version that moved on one side only still shows.
std::string Player::alias(const std::string& kind, const std::string& value) {
  auto& known = aliases_[kind];
  return fmt::format("{} {}", kind, known.emplace(value, known.size()).first->second);
}

void Player::mask(Json& value) {
  static const std::set<std::string_view> arbitrary{
      "creationTimestamp", "deletionTimestamp", "time", "continue", "token", "expirationTimestamp"};
  if (text_at(value, "kind") == "Status") reduce_status(value);
  if (text_at(value, "kind").ends_with("List") && value.contains("items"))
    erase_member(value["metadata"], "resourceVersion");
  if (value.is_array()) std::ranges::for_each(value, [this](Json& element) { mask(element); });
  if (!value.is_object()) return;
  value.erase("storageVersionHash");
  if (text_at(value, "kind") == "TokenRequest") erase_member(value["metadata"], "managedFields");
  if (value.contains("generateName") && value.contains("name")) value["name"] = text_at(value, "name").size();
  if (at(value, "managedFields").is_array()) {
    // The order follows the clock.
    std::ranges::sort(value["managedFields"].get_ref<Json::array_t&>(), {}, [](const Json& entry) {
      return text_at(entry, "manager") + text_at(entry, "operation") + text_at(entry, "subresource") +
             text_at(entry, "apiVersion");
    });
  }
  Json masked = Json::object();
  for (auto& [name, member] : value.get_ref<Json::object_t&>()) {
    const std::string& text = text_of(member);
    if (arbitrary.contains(name) && !text.empty()) {
      member = "any";
    } else if (name == "resourceVersion" || (name.ends_with("uid") && member.is_string())) {
      member = alias(name == "resourceVersion" ? "version" : "uid", text);
    } else if (name == "nodePort" || (name == "clusterIP" && text != "None")) {
      member = alias(name, to_text(member));
    } else if (name == "clusterIPs") {
      member = member.size();
    } else {
      mask(member);
    }
    const bool keyed_by_uid = name.starts_with(R"(k:{"uid")");
    masked[keyed_by_uid ? alias("uid", text_at(parse_json(name.substr(2)), "uid")) : name] =
        std::move(member);
  }
  value = std::move(masked);
}

}  // namespace troupe::sim
