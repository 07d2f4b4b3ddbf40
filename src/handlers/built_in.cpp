#include "handlers/built_in.hpp"

#include "base/text.hpp"
#include "handlers/descriptor.hpp"
#include "types/declaration.hpp"

namespace agents {
namespace handlers {
namespace {

// The one list of kinds.
Descriptors all_descriptors() {
  Descriptors all = {
      {types::declare_family("resource", "", SandboxStrategy::kNone, "The root of all types")}};
  for (const auto kind : {container_descriptors, database_descriptors, directory_descriptors,
                          lsp_descriptors, s3_descriptors}) {
    for (Descriptor& each : kind()) all.push_back(std::move(each));
  }
  return all;
}

}  // namespace

std::map<std::string, HandlerFactory, std::less<>> built_in_handlers() {
  std::map<std::string, HandlerFactory, std::less<>> factories;
  for (Descriptor& each : all_descriptors()) {
    if (each.factory) factories[each.type.name] = std::move(each.factory);
  }
  return factories;
}

std::string canonical_name(std::string_view word) {
  const auto built_in = find_type(word, built_in_types());
  return built_in ? built_in->name : to_lower(word);
}

}  // namespace handlers

const TypeRegistryMap& built_in_types() {
  static const TypeRegistryMap kTypes = [] {
    TypeRegistryMap all;
    for (const handlers::Descriptor& each : handlers::all_descriptors())
      all[each.type.name] = each.type;
    return all;
  }();
  return kTypes;
}

}  // namespace agents
