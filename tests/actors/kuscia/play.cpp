#include "tests/actors/kuscia/play.hpp"

#include <zlib.h>

#include <troupe/actors/kuscia/settings.hpp>

namespace troupe::test {
namespace {

using namespace kuscia;

testing::TestCluster& prepared(Scenario& scenario, const std::vector<Json>& crds) {
  scenario.install(crds);
  scenario.watch_all_namespaces();
  return scenario.cluster();
}

}  // namespace

Play::Play(Scenario& scenario, const std::vector<Json>& crds)
    : Federation(prepared(scenario, crds)), scenario(scenario) {}

void Play::start(const Options& options) const { scenario.start({job_family(options)}); }

void Play::run(const KusciaJob& job, const Options& options) const {
  start(options);
  cluster().create(job);
}

void Play::await_job(const std::string& name, const std::string& phase) const {
  EVENTUALLY(job(name).status.phase == phase);
}

void Play::await_job_end(const std::string& name, const std::string& phase) const {
  await_job(name, phase);
  EVENTUALLY(job(name).status.completion_time.has_value());
}

void Play::await_task_end(const std::string& name, const std::string& phase) const {
  EVENTUALLY(task(name).status.phase == phase);
  EVENTUALLY(task(name).status.completion_time.has_value());
}

void Play::await_reserving(const std::string& name) const {
  const auto is_reserving = [&] {
    const auto reservation = group(name);
    return reservation.status.phase == phase::reserving &&
           value_of(reservation.metadata.labels, label::task_uid) == task(name).metadata.uid &&
           std::ranges::none_of(made_for(name, kinds::pod), [](const Object& pod) {
             return annotation_of(pod, annotation::reserving_since).empty();
           });
  };
  EVENTUALLY(is_reserving());
}

void Play::reserve(const std::string& name) const {
  await_reserving(name);
  for (const auto& resource : resources(name)) set_phase(resource, phase::reserved);
  EVENTUALLY(is_reached(group(name).status.conditions, "TaskResourcesScheduled"));
}

void Play::begin(const std::string& name) const {
  reserve(name);
  set_pods(name, phase::running);
  EVENTUALLY(is_reached(task(name).status.conditions, "Running"));
}

void Play::finish(const std::string& name) const {
  begin(name);
  set_pods(name, phase::succeeded);
  await_task_end(name, phase::succeeded);
}

void Play::fail(const std::string& name) const {
  begin(name);
  set_pods(name, phase::failed, "bob");
  await_task_end(name, phase::failed);
}

std::pair<Options, RunOptions> configured(Lines arguments, bool alone) {
  Settings settings;
  RunOptions run;
  run.declare(settings);
  const Configuration configuration(settings);
  arguments.push_back("--root-dir=/nonexistent");
  settings.parse({.program = "kuscia", .arguments = std::move(arguments)});
  return {configuration.resolve(run, alone), run};
}

Names phases_of(const std::vector<TaskResource>& resources) {
  Names phases;
  for (const auto& resource : resources) phases.push_back(resource.status.phase);
  return phases;
}

Names parties_of(const KusciaTask& task) {
  Names entries;
  for (const auto& entry : task.status.party_task_status)
    entries.push_back(entry.party().str() + " " + entry.phase);
  return entries;
}

std::string inflated(std::string_view stream) {
  std::string text(std::size_t{1} << 16, '\0');
  uLongf size = text.size();
  REQUIRE(uncompress(reinterpret_cast<Bytef*>(text.data()), &size,
                     reinterpret_cast<const Bytef*>(stream.data()), stream.size()) == Z_OK);
  return text.substr(0, size);
}

StringMap short_keys(const StringMap& entries) {
  constexpr std::string_view prefix = "kuscia.secretflow/";
  StringMap shortened;
  for (const auto& [key, value] : entries)
    shortened[key.starts_with(prefix) ? key.substr(prefix.size()) : "?" + key] = value;
  return shortened;
}

Metadata metadata_of(const Object& object) { return decode<Metadata>(object.metadata()); }

}  // namespace troupe::test
