#include "target/choice.h"

#include <algorithm>

#include "support/error.h"
#include "support/format.h"
#include "target/settings.h"

namespace lanewise {
namespace {

Setting setting_of(char sign) {
  return sign == '+' ? Setting::on : sign == '-' ? Setting::off : Setting::any;
}

Setting* id_setting(std::string_view name, TargetChoice& choice) {
  return name == "xnack" ? &choice.xnack : name == "sramecc" ? &choice.sramecc : nullptr;
}

Setting* setting_named(std::string_view name, TargetChoice& choice) {
  if (name == "flat-for-global") return &choice.flat_for_global;
  if (name == "trap-handler") return &choice.trap_handler;
  return name == "enable-flat-scratch" ? &choice.flat_scratch : id_setting(name, choice);
}

struct ModeFeature {
  std::string_view name;
  Setting sign;  ///< That which asks for the mode.
  Mode mode;
};

constexpr ModeFeature kModeFeatures[] = {
    {"cumode", Setting::on, Mode::cu_mode},
    {"tgsplit", Setting::on, Mode::tg_split},
    {"precise-memory", Setting::on, Mode::precise_memory},
    {"packed-fp32-ops", Setting::off, Mode::no_packed_f32},
    {"back-off-barrier", Setting::off, Mode::drains_at_barriers},
};

bool may_refuse(const SettingRow& row, Setting sign) {
  return row.when == When::switched ||
         row.when == (sign == Setting::on ? When::switched_on : When::switched_off);
}

}  // namespace

TargetChoice read_target_id(std::string_view id) {
  size_t colon = id.find(':');
  TargetChoice choice{.processor = &processor_named(id.substr(0, colon))};
  while (colon != std::string_view::npos) {
    const size_t start = colon + 1;
    colon = id.find(':', start);
    const std::string_view word = id.substr(start, std::min(colon, id.size()) - start);
    Setting* setting = word.empty() ? nullptr : id_setting(word.substr(0, word.size() - 1), choice);
    if (setting == nullptr || setting_of(word.back()) == Setting::any)
      fail_usage("'{}' in the target id {} is not one of xnack+, xnack-, sramecc+, sramecc-", word, id);
    if (*setting != Setting::any) fail_usage("the target id {} gives a setting twice", id);
    *setting = setting_of(word.back());
  }
  return choice;
}

bool read_feature(std::string_view feature, TargetChoice& choice) {
  const Setting sign = feature.empty() ? Setting::any : setting_of(feature.front());
  if (sign == Setting::any) return false;
  const std::string_view name = feature.substr(1);
  const SettingRow* row = find_setting(SettingKind::feature, name);
  if (row == nullptr) return false;
  if (may_refuse(*row, sign)) choice.doubtful.emplace_back(feature);
  if (Setting* setting = setting_named(name, choice)) *setting = sign;
  if (row->treatment != Treatment::honoured) return true;
  if (name.starts_with("wavefrontsize"))
    choice.wave_size = name.ends_with("32") == (sign == Setting::on) ? 32 : 64;
  for (const ModeFeature& known : kModeFeatures) {
    if (known.name != name) continue;
    choice.modes_on.set(known.mode, sign == known.sign);
    choice.modes_off.set(known.mode, sign != known.sign);
  }
  return true;
}

std::string refusal_of(const TargetChoice& choice, const Processor& processor) {
  for (const std::string_view feature : choice.doubtful) {
    const SettingRow& row = *find_setting(SettingKind::feature, feature.substr(1));
    if (row.is_owned_by(processor.name) != feature.starts_with('+'))
      return format_text("on {}, {}", processor.name, refusal(row, feature));
  }
  return {};
}

Modes chosen_modes(const TargetChoice& choice, const Processor& processor, Modes modes) {
  Modes meaningful = Mode::precise_memory;
  meaningful.set(Mode::cu_mode, processor.features.has(Feature::work_group_processors));
  meaningful.set(Mode::tg_split, processor.features.has(Feature::split_work_groups));
  meaningful.set(Mode::no_packed_f32, processor.features.has(Feature::packed_f32));
  meaningful.set(Mode::drains_at_barriers, processor.features.has(Feature::barrier_backs_off));
  return (modes | choice.modes_on).without(choice.modes_off) & meaningful;
}

unsigned default_wave_size(const Processor& processor) {
  return processor.features.has(Feature::wave32) ? 32 : 64;
}

Target settle(const TargetChoice& choice) {
  const Processor& processor = *choice.processor;
  const unsigned size = choice.wave_size.value_or(default_wave_size(processor));
  if (size != 64 && size != default_wave_size(processor))
    fail_usage("{} has no wave size of {}", processor.name, size);
  const Target target{&processor,
                      static_cast<uint8_t>(size),
                      choice.xnack,
                      choice.sramecc,
                      choice.flat_for_global == Setting::off,
                      chosen_modes(choice, processor)};
  if (const std::string why = refusal_of(choice, processor); !why.empty()) fail_usage("{}", why);
  if (target.xnack != Setting::any && !target.has(Feature::xnack))
    fail_usage("{} has no xnack setting", processor.name);
  if (target.sramecc != Setting::any && !target.has(Feature::sramecc))
    fail_usage("{} has no sramecc setting", processor.name);
  if (target.addr64_for_global && !target.has(Feature::buffer_addr64))
    fail_usage("{} has no ADDR64 buffer instructions, which -flat-for-global needs", processor.name);
  return target;
}

}  // namespace lanewise
