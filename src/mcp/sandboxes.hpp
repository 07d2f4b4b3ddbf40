#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agents/workspace.hpp"
#include "mcp/notes.hpp"
#include "mcp/options.hpp"

namespace agents::mcp {

// The sandboxes that stand in for the resources under Mode::kSandbox. A sandbox's name follows
// from its original, so a later server finds it again. A person may commit or discard one at any
// time, so each call looks it up afresh.
class Sandboxes {
 public:
  // `options` and `notes` must outlive it.
  Sandboxes(Workspace workspace, const ServerOptions& options, Notes& notes)
      : workspace_(std::move(workspace)), options_(options), notes_(notes) {}

  // The sandbox's name, if there is one.
  Result<std::optional<std::string>> find(const Resource& original);
  Result<std::string> find_or_create(const Resource& original, const Context& context);
  // Of those that there are. It tells nobody about them.
  Result<std::vector<std::string>> names_for(const std::vector<Resource>& originals) const;

  // The text with every sandbox's name replaced by its original's.
  [[nodiscard]] std::string with_original_names(std::string text) const;

 private:
  void announce(const Resource& original, const std::string& name);

  Workspace workspace_;
  const ServerOptions& options_;
  Notes& notes_;
  std::map<std::string, std::string>
      originals_;  // Of the sandboxes that were there when last seen.
};

}  // namespace agents::mcp
