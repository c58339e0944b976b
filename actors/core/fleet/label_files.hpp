#pragma once

#include <set>

#include <troupe/actors/core/api/shards.hpp>

namespace troupe {

/// The names that the labels of the shard in this kubeconfig file may have.
std::set<std::string> label_files_for(std::string_view kubeconfig_file);

/// Gives `entry` its labels from those of `files` that are in the folder, or says why they are unknown.
void read_labels(ShardEntry& entry, const std::filesystem::path& folder, const std::set<std::string>& files);

}  // namespace troupe
