#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/invocation.hpp"
#include "cli/page_file.hpp"
#include "output/changes.hpp"

// How the commands that compare show their result.
namespace agents::cli {

struct DiffView {
  DiffLimits limits;
  output::Detail detail = output::Detail::kFull;
  bool sql = false;
  bool html = false;
  std::optional<PageFile> page_file;  // Without one, a page goes to standard output.
};

// Appends the options of every such command.
[[nodiscard]] std::vector<Option> with_view_options(std::vector<Option> options);
// Those and the ones of a comparison between checkpoints.
[[nodiscard]] std::vector<Option> history_diff_options();

// Call it before the comparison, which may be long, so that a mistake is reported at once.
Result<DiffView> view_of(const Invocation& call);
Result<CompareOptions> compare_options(const Invocation& call, const DiffView& view);

Result<ExitStatus> show_changes(Invocation& call, const DiffView& view, const std::string& title,
                                const ChangeSet& changes,
                                const std::function<void(JsonWriter&)>& add_members);
// The script of Workspace::diff_sql().
Result<ExitStatus> show_script(Invocation& call, std::string_view from, std::string_view to,
                               const CompareOptions& options);

}  // namespace agents::cli
