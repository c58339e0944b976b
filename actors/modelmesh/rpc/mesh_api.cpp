#include <utility>

#include <mesh.pb.h>

#include <troupe/actors/modelmesh/rpc/mesh_api.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/redaction.hpp>

namespace troupe::modelmesh {
namespace {

template <class Enum>
Enum known(int number) {
  return number >= 0 && number < std::to_underlying(Enum::unknown) ? static_cast<Enum>(number)
                                                                   : Enum::unknown;
}

ModelReport read_model(const wire::ModelStatus& message) {
  ModelReport report{known<LoadStatus>(message.status())};
  // A failed download names its URL, which may be signed.
  for (const auto& error : message.errors()) report.errors.push_back(redact(error));
  for (const auto& copy : message.copies())
    report.copies.push_back({copy.location(), known<LoadStatus>(copy.status()), copy.time()});
  return report;
}

}  // namespace

std::string to_wire(const Registration& registration) {
  wire::SetVModel message;
  message.set_vmodel_id(registration.vmodel.id);
  message.set_owner(registration.vmodel.owner);
  message.set_target_model_id(registration.model_id);
  message.set_auto_delete_target_model(true);
  message.set_load_now(registration.load_now);
  message.mutable_info()->set_type(registration.type);
  message.mutable_info()->set_path(registration.path);
  message.mutable_info()->set_key(registration.key);
  return message.SerializeAsString();
}

std::string to_wire(const VModelName& vmodel) {
  wire::NameVModel message;
  message.set_vmodel_id(vmodel.id);
  message.set_owner(vmodel.owner);
  return message.SerializeAsString();
}

VModelReport read_vmodel_report(const std::string& bytes) {
  wire::VModelStatus message;
  if (!message.ParseFromString(bytes)) throw Error("the mesh's answer is not a vmodel's status");
  VModelReport report{known<VModelPhase>(message.status()), message.active_model_id(),
                      message.target_model_id()};
  if (message.has_active()) report.active = read_model(message.active());
  if (message.has_target()) report.target = read_model(message.target());
  return report;
}

}  // namespace troupe::modelmesh
