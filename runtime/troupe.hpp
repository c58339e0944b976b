// All that a controller needs. docs/writing-controllers.md is the manual.
#pragma once

#include <nlohmann/json.hpp>

#include <troupe/actors/core/api/family.hpp>
#include <troupe/actors/core/api/service_account_token.hpp>
#include <troupe/base/random.hpp>
#include <troupe/base/yaml.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/condition.hpp>
#include <troupe/k8s/objects/crd.hpp>
#include <troupe/k8s/objects/names.hpp>
#include <troupe/k8s/objects/quantity.hpp>
#include <troupe/runtime/program.hpp>
