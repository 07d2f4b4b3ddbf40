#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/workspace.hpp"
#include "mcp/notes.hpp"
#include "mcp/options.hpp"
#include "mcp/sandboxes.hpp"

namespace agents::mcp {

// A restricted view, and the names of all that is in it.
struct View {
  Workspace workspace;
  std::vector<std::string> names;
};

// A tool's only way to the resources. It gives out restricted views and nothing else, and under
// Mode::kSandbox no view that may be changed holds an original.
//
// Names are those of the originals. An empty selector stands for all that the client reaches.
class Access {
 public:
  // `selected` is `whole` restricted to the selectors. `options` and `notes` must outlive it.
  Access(const Workspace& whole, Workspace selected, const ServerOptions& options, Notes& notes);

  Result<std::vector<Resource>> resources(std::string_view type = {}) const;
  // The name of the sandbox that stands in for a resource now, if any.
  Result<std::optional<std::string>> sandbox_of(const Resource& resource);

  Result<ResourceHandle> for_reading(std::string_view name);
  // What came before a sandbox is the original's past.
  Result<ResourceHandle> for_reading_at(std::string_view name, std::string_view when);
  Result<ResourceHandle> for_writing(std::string_view name, const Context& context);
  Result<View> for_checkpoint(std::string_view selector, const Context& context);
  // Nothing if changes go to sandboxes and there is none yet.
  Result<std::optional<View>> for_history(std::string_view selector);

  // After a change: starts the thinning of old checkpoints, if that is due.
  void keep_up() const;

  // The text with the names that the client knows.
  [[nodiscard]] std::string as_client_knows(std::string text) const;

 private:
  Result<std::vector<Resource>> select(std::string_view selector) const;
  Result<ResourceHandle> among_sandboxes(const std::string& name) const;
  Result<View> view_of(std::vector<std::string> names) const;

  Workspace whole_;
  Workspace selected_;
  Workspace source_;  // What views are cut from: sandboxes lie outside the selection.
  Notes& notes_;
  std::optional<Sandboxes> sandboxes_;
};

}  // namespace agents::mcp
