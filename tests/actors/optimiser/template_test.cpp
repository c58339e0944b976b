#include <catch2/catch.hpp>
#include <fmt/format.h>

#include <troupe/actors/optimize/template/jsonpath.hpp>
#include <troupe/actors/optimize/template/template.hpp>
#include <troupe/troupe.hpp>

using namespace troupe;
using namespace troupe::optimize;
using Catch::Contains;

namespace {

/// Returns how many of the cases have an output.
int replay(const std::string& file,
           const std::function<std::string(const Object&, const std::string&)>& run) {
  const auto recording = Object::parse(read_file(RECORDED_FOLDER "/" + file));
  int outputs = 0;
  for (const auto& each : recording.tree().at("cases").get<std::vector<Json>>()) {
    const std::string input = each[0];
    CAPTURE(input);
    if (each[1].is_null()) {
      CHECK_THROWS_AS(run(recording, input), Error);
    } else {
      ++outputs;
      CHECK(run(recording, input) == each[1].get<std::string>());
    }
  }
  return outputs;
}

std::string render(const std::string& text) {
  static const auto trial = Object::from(parse_yaml(R"(
metadata: {name: t, namespace: perf}
spec: {assignments: [{name: memory, value: 2048}, {name: gc, value: G1}]}
status: {startTime: "2024-03-01T10:00:00Z", completionTime: "2024-03-01T10:05:30Z"})"));
  static const auto pods = Object::from(parse_yaml(R"(
items:
- spec: {containers: [{resources: {requests: {cpu: 250m, memory: 1Ki}}}, {}], initContainers: [{resources: {requests: {cpu: 9}}}]}
- spec: {containers: [{resources: {requests: {cpu: "2"}}}]})"));
  return render_metric_template(text, trial.view(), {TemplateTarget::Form::list, pods.view()});
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

}  // namespace

TEST_CASE("Templates give what Go's text/template with sprig was recorded to give") {
  CHECK(replay("templates.json", [](const Object& recording, const std::string& text) {
          return render_metric_template(text, recording["trial"],
                                        {TemplateTarget::Form::object, recording["object"]});
        }) >= 100);
}

TEST_CASE("JSONPath finds what client-go's was recorded to find") {
  CHECK(replay("jsonpath.json", [](const Object& recording, const std::string& query) {
          return fmt::format("{}", jsonpath_number(query, recording["document"]));
        }) >= 30);
}

TEST_CASE("The experiment functions measure time, requests and shares") {
  const auto [text, output] = GENERATE(table<std::string, std::string>({
      {"{{ duration .StartTime .CompletionTime }} {{ duration .CompletionTime .StartTime }}", "330 0"},
      {"{{ .Range }} {{ .StartTime.Unix }}", "330s 1709287200"},
      {"{{ percent .Values.memory 75 }} {{ percent 100 29 }}", "1536 28"},
      {R"({{ resourceRequests .Target "cpu=1" }} {{ resourceRequests .Pods "cpu=0.5,memory=0.001" }})",
       "2250 2149"},
      {R"({{ "x" | GB }} {{ "x" | MiB }})", "x/1000000000 x/1048576"},
  }));
  CHECK(render(text) == output);
}

TEST_CASE("The PromQL functions turn label selectors into matchers, in order of key") {
  auto query = render(R"({{ cpuRequests . "z in (b, a),app.io/name!=web" "w,!label_v" }})");
  std::erase_if(query, [](char c) { return c == ' ' || c == '\n' || c == '\t'; });
  CHECK(query ==
        "scalar(sum(avg_over_time(kube_pod_container_resource_requests_cpu_cores[330s])*on(pod)group_left"
        R"(max_over_time(kube_pod_labels{namespace="perf",label_app_io_name!="web",label_v="",label_w=~".+",)"
        R"(label_z=~"a|b"}[330s]))))");
  CHECK_THROWS_AS(render(R"({{ cpuRequests . "a=b\"}" }})"), Error);
}

TEST_CASE("A function that is not there is named, and none reads the environment") {
  CHECK_THROWS_WITH(render("\n{{ env \"HOME\" }}"), Contains("env") && Contains("2"));
}

TEST_CASE("A template past a limit is refused") {
  CHECK_THROWS_AS(render(repeated("x", max_template_bytes + 1)), Error);
  CHECK(render("{{ " + repeated("(", 30) + "1" + repeated(")", 30) + " }}") == "1");
  CHECK_THROWS_AS(render("{{ " + repeated("(", 50'000) + " }}"), Error);
  CHECK_THROWS_AS(render(repeated("{{ if 1 }}", 20'000)), Error);
  CHECK_THROWS_AS(render("{{ $s := \"x\" }}" + repeated("{{ $s = printf \"%s%s\" $s $s }}", 40)), Error);
  CHECK_THROWS_AS(render(repeated("{{ range $.Values }}", 40) + repeated("{{ end }}", 40)), Error);
}
