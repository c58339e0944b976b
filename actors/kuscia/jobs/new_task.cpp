#include <fmt/format.h>

#include <troupe/actors/kuscia/common/job_labels.hpp>
#include <troupe/actors/kuscia/jobs/new_task.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* bandwidth = "kuscia.io/bandwidth";

/// Halves go to the even neighbour.
std::int64_t rounded_quotient(std::int64_t amount, std::int64_t unit) {
  const auto whole = amount / unit;
  const auto twice_rest = 2 * (amount % unit);
  return whole + (twice_rest > unit || (twice_rest == unit && whole % 2 == 1) ? 1 : 0);
}

/// One of `parts` equal shares, rounded as Kuscia's users are used to.
Quantity share_of(const Quantity& total, std::int64_t parts) {
  const auto text = total.str();
  const bool binary = text.ends_with('i');
  if (!binary && !text.contains('e')) return Quantity::parse(fmt::format("{}m", total.milli_value() / parts));

  const auto bytes = total.value() / parts;
  constexpr std::int64_t kibi = 1024;
  if (bytes < kibi * kibi) {
    if (!binary) return Quantity::parse(fmt::format("{}e0", bytes));
    return bytes % kibi == 0 ? Quantity::parse(fmt::format("{}Ki", bytes / kibi)) : Quantity(bytes);
  }
  // In the unit below the largest that fits.
  std::string_view prefixes = "KMGTP";
  std::int64_t unit = kibi;
  for (; bytes / unit >= kibi * kibi; unit *= kibi) prefixes.remove_prefix(1);
  return Quantity::parse(fmt::format("{}{}i", rounded_quotient(bytes, unit), prefixes.front()));
}

ResourceList shares_of(const ResourceList& totals, std::int64_t parts) {
  ResourceList shares;
  for (const auto& [name, total] : totals) {
    if (name != "cpu" && name != "memory" && name != bandwidth) continue;
    auto share = share_of(total, parts);
    // The API server takes only whole amounts of an extended resource.
    if (name == bandwidth && Quantity(share.value()) != share) share = Quantity(share.value() - 1);
    shares[name] = share;
  }
  return shares;
}

PodTemplate with_shares(const StepParty& party, const std::optional<AppImage>& image) {
  if (!image || !party.resources || *party.resources == Resources()) return {};
  const DeployTemplate* chosen = nullptr;
  try {
    chosen = &select_template(image->spec, party.role);
  } catch (const Error&) {
    return {};  // The task reports it, if this control plane needs the template at all.
  }
  PodTemplate pod{.containers = chosen->spec.containers};
  const auto parts = std::max<std::int64_t>(1, std::ssize(pod.containers) * chosen->replicas.value_or(1));
  for (auto& container : pod.containers)
    container.resources = {shares_of(party.resources->limits, parts),
                           shares_of(party.resources->requests, parts)};
  return pod;
}

void copy_interconn_keys(const Metadata& job, Metadata& task) {
  copy_keys(job.annotations, task.annotations,
            {annotation::initiator, annotation::self_parties, annotation::kuscia_parties,
             annotation::bfia_parties});
  copy_keys(job.labels, task.labels, {label::protocol_type});
  for (const auto* key : {annotation::party_master, annotation::self_as_initiator}) {
    if (auto value = value_of(job.annotations, key); !value.empty()) task.annotations[key] = std::move(value);
  }
  // Interconn lifts this once it has added to the task's templates.
  if (task.labels[label::protocol_type] == "bfia") task.labels[label::task_unschedulable] = "true";
}

}  // namespace

KusciaTask new_task(const KusciaJob& job, const Step& step, const Sides& sides,
                    const std::optional<AppImage>& image) {
  const bool takes_part = std::ranges::any_of(
      step.parties, [&](const StepParty& party) { return !sides.is_partner(party.domain_ID); });
  KusciaTask task{
      .metadata = {.name = step.task_ID,
                   .ns = cross_domain,
                   .labels = {{label::controller, made_by::job}, {label::job_uid, job.metadata.uid}},
                   .annotations = {{annotation::job_id, job.metadata.name},
                                   {annotation::task_alias, step.alias},
                                   {annotation::self_as_participant, takes_part ? "true" : "false"}}},
      .spec = {job.spec.initiator, step.task_input_config, step.schedule_config}};
  if (job.is_interconn()) copy_interconn_keys(job.metadata, task.metadata);
  for (const auto& party : step.parties) {
    task.spec.parties.push_back({.domain_ID = party.domain_ID,
                                 .role = party.role,
                                 .app_image_ref = step.app_image,
                                 .bandwidth_limits = party.bandwidth_limits,
                                 .template_ = {.spec = with_shares(party, image)}});
  }
  return task;
}

}  // namespace troupe::kuscia
