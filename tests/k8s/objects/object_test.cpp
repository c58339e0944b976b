#include <thread>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <troupe/base/error.hpp>
#include <troupe/k8s/objects/names.hpp>
#include <troupe/k8s/objects/object.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe {
namespace {

using Catch::Contains;

Object sample() {
  return Object::parse(
      R"({"apiVersion": "apps/v1", "spec": {"metadata": {"name": "inner"}}, "kind": "Deployment",
    "metadata": {"labels": {"name": "label", "empty": ""}, "name": "web", "namespace": "shop", "uid": "u1",
      "resourceVersion": "42", "generation": 7, "finalizers": ["example.com/a"],
      "deletionTimestamp": "2024-01-01T00:00:00Z",
      "ownerReferences": [{"uid": "o1", "controller": false}, {"uid": "o2", "controller": true}]}})");
}

TEST_CASE("an object gives its own metadata, not a look-alike further in") {
  const Object object = sample();
  CHECK(object.kind() == Kind{"apps/v1", "Deployment"});
  CHECK(object.key().str() == "shop/web");
  CHECK(object.uid() == "u1");
  CHECK(object.resource_version() == "42");
  CHECK(object.generation() == 7);
  CHECK(object.terminating());
  CHECK(object.label("empty") == "");
  CHECK_FALSE(object.label("missing"));
  CHECK(object.has_finalizer("example.com/a"));
  CHECK_FALSE(object.has_finalizer("example.com"));
  CHECK(object.controller()["uid"].is("o2"));
  CHECK(Object::from(object.tree()).view() == object.view());
  CHECK_FALSE(object.partial());
  CHECK(Object::from_compact("{}", true).partial());
}

TEST_CASE("an object that is empty or has odd metadata has nothing to look up") {
  const Object object = GENERATE(Object(), Object::parse("{}"), Object::parse(R"({"metadata":{"name":1}})"),
                                 Object::parse(R"({"metadata":[]})"));
  CHECK(object.name().empty());
  CHECK(object.generation() == 0);
  CHECK_FALSE(object.controller());
  CHECK_FALSE(object["spec"]);
}

TEST_CASE("only a JSON object is an object") {
  CHECK_THROWS_WITH(Object::parse("[]"), "expected a JSON object");
  CHECK_THROWS_WITH(Object::parse("{"), Contains("invalid JSON"));
}

TEST_CASE("copies of an object share its bytes, across threads") {
  Object first = sample();
  const auto name = first.name();
  const Object last = first;
  {
    const auto copy_often = [first] { const std::vector<Object> copies(10'000, first); };
    const std::jthread one(copy_often);
    const std::jthread other(copy_often);
    first = {};
  }
  CHECK(static_cast<const void*>(last.name().data()) == name.data());
  CHECK(name == "web");
}

TEST_CASE("resource versions are ordered as numbers of any length") {
  CHECK(std::is_lt(compare_versions("9", "10")));
  CHECK(std::is_gt(compare_versions("99999999999999999999999", "99999999999999999999998")));
  CHECK(std::is_eq(compare_versions("x", "x")));
  for (const char* malformed : {"", "x", "01", "-1"}) {
    CHECK((compare_versions(malformed, "1") == std::partial_ordering::unordered));
  }
}

TEST_CASE("a selector matches labels in a map and in JSON alike, and prints as it parses") {
  const auto [text, expected] = GENERATE(table<std::string, bool>({
      {"", true},
      {"app=web", true},
      {" app == web , size ", true},
      {"app=db", false},
      {"app!=web", false},
      {"other!=x", true},
      {"app in (db, web)", true},
      {"other in (a)", false},
      {"app notin (web,db)", false},
      {"other notin (a)", true},
      {"!other", true},
      {"!app", false},
      {"size>2", true},
      {"size<3", false},
      {"app<3", false},
      {"app>1", false},
      {"empty=", true},
      {"empty in (a,)", true},
      {"other=", false},
  }));
  CAPTURE(text);
  const auto selector = Selector::parse(text);
  CHECK(selector.matches(StringMap{{"app", "web"}, {"size", "3"}, {"empty", ""}}) == expected);
  CHECK(selector.matches(JsonView(R"({"app":"web","size":"3","empty":""})")) == expected);
  CHECK(Selector::parse(selector.str()) == selector);
}

TEST_CASE("selectors that differ only in order are equal") {
  CHECK(Selector::parse("b in (y,x,x),a=1,a=1").str() == "a=1,b in (x,y)");
  CHECK(Selector::matching({{"b", "2"}, {"a", "1"}}) == Selector::parse("b=2,a==1"));
}

TEST_CASE("a malformed selector is refused") {
  const std::string text =
      GENERATE("a,", ",", "=b", "a=b=c", "a b", "a in b", "a in (b", "!a=b", "a>x", "a=-b", "A_/b");
  CAPTURE(text);
  CHECK_THROWS_WITH(Selector::parse(text), Contains("invalid label selector"));
}

TEST_CASE("a label value cannot add to a selector") {
  CHECK_THROWS_WITH(Selector::matching({{"a", "b,c=d"}}), Contains("not a label value"));
}

TEST_CASE("a null LabelSelector matches nothing and an empty one everything") {
  const auto nothing = Selector::from_label_selector(JsonView("null"));
  CHECK_FALSE(nothing.matches(JsonView()));
  CHECK_FALSE(nothing.matches(StringMap{{nothing.requirements().front().key, ""}}));
  CHECK(Selector::from_label_selector(JsonView("{}")).matches_everything());
}

TEST_CASE("a LabelSelector joins its labels and expressions") {
  const auto json = minify_json(R"({"matchLabels": {"a": "1"}, "matchExpressions": [
      {"key": "b", "operator": "In", "values": ["x", "y"]}, {"key": "c", "operator": "NotIn", "values": ["z"]},
      {"key": "d", "operator": "Exists"}, {"key": "e", "operator": "DoesNotExist", "values": []}]})");
  CHECK(Selector::from_label_selector(JsonView(json)).str() == "a=1,b in (x,y),c!=z,d,!e");
}

TEST_CASE("a malformed LabelSelector is refused, not read as matching everything") {
  const std::string json =
      GENERATE(R"("a=b")", R"({"matchLabels":["a"]})", R"({"matchLabels":{"a":1}})",
               R"({"matchExpressions":{}})", R"({"matchExpressions":[{"key":"a","operator":"In"}]})",
               R"({"matchExpressions":[{"key":"a","operator":"Is"}]})",
               R"({"matchExpressions":[{"key":"a","operator":"Exists","values":["b"]}]})");
  CHECK_THROWS_WITH(Selector::from_label_selector(JsonView(json)), Contains("invalid label selector"));
}

TEST_CASE("names are checked by the server's rules") {
  CHECK(is_dns_subdomain("a-1.b"));
  CHECK(is_dns_subdomain(std::string(253, 'a')));
  CHECK_FALSE(is_dns_subdomain(std::string(254, 'a')));
  for (const char* bad : {"", "A", "a..b", "a.", "a-.b", "a_b"}) CHECK_FALSE(is_dns_subdomain(bad));
  CHECK(is_dns_label(std::string(63, 'a')));
  CHECK_FALSE(is_dns_label(std::string(64, 'a')));
  CHECK_FALSE(is_dns_label("a.b"));
  CHECK(is_qualified_name("example.com/A_b.c"));
  for (const char* bad : {"", "/a", "a/", "a/b/c", "A/b", "_a"}) CHECK_FALSE(is_qualified_name(bad));
  CHECK(is_label_value(""));
  CHECK_FALSE(is_label_value("a/b"));
}

TEST_CASE("any name can be made into a label value of its own") {
  const std::string stem(100, 'a');
  CHECK(to_label_value("web") == "web");
  CHECK(to_label_value(stem + "1") != to_label_value(stem + "2"));
  CHECK(to_label_value(stem).starts_with(stem.substr(0, 46)));
  CHECK(to_label_value("system:node") == "system-node-95fe5e7357e7594e");
  for (const auto& name :
       {stem, stem.substr(0, 45) + "." + stem, std::string("::"), std::string("-\u00E9-x-")}) {
    CHECK(is_label_value(to_label_value(name)));
  }
}

}  // namespace
}  // namespace troupe
