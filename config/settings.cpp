#include <troupe/config/declaration.hpp>
#include <troupe/config/settings.hpp>

namespace troupe {
namespace {

using detail::Declaration;
using detail::Section;

void read_variables(Section& section, const StringMap& environment) {
  for (auto& setting : section.declarations) {
    for (const auto& name : section.variables_of(setting)) {
      const auto found = environment.find(name);
      if (found == environment.end()) continue;
      setting.offer({detail::Rank::variable, name, setting.texts_of(found->second)});
      break;
    }
  }
}

bool accepts_its_offer(const Declaration& setting) {
  try {
    setting.apply();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void pass_to_root(const Declaration& adopter, Section& root) {
  auto* const adopted = root.find(adopter.name);
  if (adopted == nullptr) throw Error("there is no setting " + adopter.name + " to adopt");
  if (!adopter.best) return;
  auto offer = *adopter.best;
  if (adopted->best && adopted->best->origin == offer.origin && accepts_its_offer(*adopted)) return;
  try {
    offer.texts = adopted->texts_of(adopter.adopt(offer.texts.front()));
  } catch (const std::exception& error) {
    throw detail::usage_error(offer.origin, error.what());
  }
  adopted->offer(std::move(offer));
}

}  // namespace

Settings::Settings() : Settings(std::string()) {
  add("config", section_->config_file, "A YAML file of settings, under flags and variables in rank");
}

Settings::Settings(std::string name) : section_(std::make_unique<Section>(std::move(name))) {}
Settings::~Settings() = default;

Setting& Settings::declare(std::string name, detail::SettingTarget target, std::string help) {
  if (section_->find(name) != nullptr) throw Error("the setting " + name + " is declared twice");
  auto& setting = section_->declarations.emplace_back();
  setting.name = name;
  setting.target = target;
  setting.help = std::move(help);
  setting.default_text = detail::to_setting_text(target);
  return setting.handle.flag(std::move(name));
}

Settings& Settings::section(std::string name) {
  if (name.empty() || !section_->name.empty()) throw Error("a section needs a name, and the root as parent");
  for (const auto& existing : sections_) {
    if (existing->section_->name == name) return *existing;
  }
  return *sections_.emplace_back(new Settings(std::move(name)));
}

Setting& Settings::adopt(std::string name, std::function<std::string(const std::string& text)> convert) {
  auto help = "Also sets --" + name;
  auto& setting = declare(std::move(name), {}, std::move(help));
  section_->declarations.back().adopt = std::move(convert);
  return setting;
}

void Settings::environment_prefix(std::string prefix) { section_->environment_prefix = std::move(prefix); }

void Settings::own_file(std::function<std::filesystem::path(const StringMap& environment)> locate) {
  section_->own_file = std::move(locate);
}

bool Settings::given(std::string_view name) const {
  const auto* setting = section_->find(name);
  if (setting == nullptr) throw Error("there is no setting " + std::string(name));
  return setting->handle.given();
}

std::optional<std::string> Settings::parse(const Invocation& invocation) {
  if (!section_->name.empty()) throw Error("only the root of the settings can parse");
  std::vector<Section*> all{section_.get()};
  for (const auto& family : sections_) all.push_back(family->section_.get());

  if (auto text = detail::read_flags(all, invocation)) return text;
  for (auto* const section : all) read_variables(*section, invocation.environment);
  section_->find("config")->apply();
  if (!section_->config_file.empty()) detail::read_config_file(all, section_->config_file);
  for (auto* const section : all) {
    detail::read_own_file(*section, invocation.environment);
    for (const auto& setting : section->declarations) {
      if (setting.adopt) pass_to_root(setting, *section_);
    }
  }
  for (const auto* const section : all) {
    for (const auto& setting : section->declarations) {
      if (!setting.adopt) setting.apply();
    }
  }
  return std::nullopt;
}

}  // namespace troupe
