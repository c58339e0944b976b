#include "tests/actors/modelmesh/stand_in/mesh.hpp"

#include <utility>

#include "tests/actors/modelmesh/stand_in/fields.hpp"

namespace troupe::test {
namespace {

using modelmesh::RpcCode;
using modelmesh::VModelPhase;

constexpr std::string_view service = "/mmesh.ModelMesh/";

std::string encoded(const StandInMesh::Report& report) {
  auto bytes = number_field(1, std::to_underlying(report.status));
  for (const auto& error : report.errors) bytes += text_field(2, error);
  for (const auto& [location, status, time] : report.copies) {
    bytes += text_field(
        3, text_field(1, location) + number_field(2, std::to_underlying(status)) + number_field(3, time));
  }
  return bytes;
}

}  // namespace

std::string StandInMesh::status_of(const VModel& vmodel) const {
  const auto& target_id = vmodel.registration.model_id;
  const bool settled = vmodel.active_id == target_id;
  return number_field(1, std::to_underlying(settled ? VModelPhase::defined : phase_)) +
         text_field(2, vmodel.active_id) + text_field(3, target_id) + text_field(4, encoded(active_)) +
         (settled ? "" : text_field(5, encoded(*target_))) + text_field(6, vmodel.registration.vmodel.owner);
}

modelmesh::RpcReply StandInMesh::answer(std::string_view method, const std::string& body) {
  const std::string name(method.starts_with(service) ? method.substr(service.size()) : "");
  Fields request(body);
  const modelmesh::VModelName asked{request.texts[1], request.texts[name == "setVModel" ? 10 : 2]};
  const std::scoped_lock lock(mutex_);
  ++calls_[name + " " + asked.id + " " + asked.owner];
  const auto found = vmodels_.find(asked.id);
  const bool is_own = found != vmodels_.end() && found->second.registration.vmodel.owner == asked.owner;
  if (name == "getVModelStatus") return {.body = is_own ? status_of(found->second) : text_field(4, "")};
  if (name == "deleteVModel") {
    if (is_own) vmodels_.erase(found);
    return {};
  }
  if (name != "setVModel") return {RpcCode::internal, "no such method"};
  if (found != vmodels_.end() && !is_own) return {RpcCode::already_exists, "it has another owner"};

  Fields info(request.texts[4]);
  auto& vmodel = vmodels_[asked.id];
  vmodel.registration = {asked,         request.texts[2], request.numbers[6] != 0,
                         info.texts[1], info.texts[2],    info.texts[3]};
  vmodel.auto_delete = request.numbers[5] != 0;
  if (!is_own) vmodel.first_load_now = vmodel.registration.load_now;
  if (!is_own || !target_) vmodel.active_id = request.texts[2];
  return {.body = status_of(vmodel)};
}

void StandInMesh::report(Report active) {
  const std::scoped_lock lock(mutex_);
  active_ = std::move(active);
}

void StandInMesh::hold_transitions(VModelPhase phase, Report target) {
  const std::scoped_lock lock(mutex_);
  phase_ = phase;
  target_ = std::move(target);
}

std::optional<StandInMesh::VModel> StandInMesh::vmodel(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  return vmodels_.contains(id) ? std::optional(vmodels_.at(id)) : std::nullopt;
}

std::size_t StandInMesh::size() const {
  const std::scoped_lock lock(mutex_);
  return vmodels_.size();
}

int StandInMesh::count(const std::string& call) const {
  const std::scoped_lock lock(mutex_);
  return calls_.contains(call) ? calls_.at(call) : 0;
}

}  // namespace troupe::test
