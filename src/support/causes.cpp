#include "support/causes.h"

#include <ranges>

#include "support/debug_entries.h"
#include "support/format.h"

namespace lanewise {
namespace {

std::string place_text(const SourceMap& sources, const SourcePlace& place) {
  const std::string line = format_text("{}:{}", sources.files[place.file].name, place.line);
  return place.column == 0 ? line : format_text("{}:{}", line, place.column);
}

std::string first_message(const Causes& causes) {
  const auto& [site, message] = causes.list().front();
  return site.symbol.empty() ? message : site.symbol + ": " + message;
}

}  // namespace

std::string source_position(const SourceMap& sources, Location location) {
  const Location inner = users_location(sources, location);
  if (!inner) return {};
  Location outer = inner;
  while (const Location call = users_location(sources, sources.places[outer].inlined_at)) outer = call;
  const std::string text = place_text(sources, sources.places[inner]);
  return outer == inner ? text : text + ", inlined at " + place_text(sources, sources.places[outer]);
}

void Causes::add(Cause cause) {
  if (known_.emplace(cause.site.symbol, cause.message).second) list_.push_back(std::move(cause));
}

void Causes::add(const Causes& others, const Site& site) {
  for (Cause cause : others.list_) {
    if (cause.site.symbol.empty()) cause.site.symbol = site.symbol;
    if (cause.site.position.empty()) cause.site.position = site.position;
    add(std::move(cause));
  }
}

void Causes::add_caught(const Site& site) {
  try {
    throw;
  } catch (const Refusal& refusal) {
    add(refusal.causes, site);
  } catch (const Error& error) {
    if (dynamic_cast<const UsageError*>(&error) == nullptr &&
        dynamic_cast<const InternalError*>(&error) == nullptr)
      return add({site, error.what()});
    if (site.symbol.empty()) throw;
    rethrow_about(site.symbol);
  }
}

void Causes::throw_if_any() const {
  if (!empty()) throw Refusal(*this);
}

Refusal::Refusal(const Causes& causes) : Error(first_message(causes)), causes(causes) {}

std::vector<std::string_view> ErrorList::lines() const {
  std::vector<std::string_view> lines;
  for (const auto line : std::string_view(what()) | std::views::split('\n'))
    lines.emplace_back(line.begin(), line.end());
  return lines;
}

}  // namespace lanewise
