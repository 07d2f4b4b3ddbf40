#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "agents/workspace.hpp"
#include "base/errors.hpp"
#include "output/html/markup.hpp"
#include "web/memo.hpp"
#include "web/url.hpp"

namespace agents::web {

using output::html::Html;
using output::html::markup;

// What a step has destroyed.
struct Damage {
  std::string words;     // Empty if nothing.
  bool removes = false;  // It has done more than overwrite rows.
};

// What a confirmation has done, for the page that follows it.
struct Notice {
  std::string message;
  std::vector<std::string> warnings;
  std::string step_id;  // Reverting it takes that back. May be empty.
};

// What all requests share.
struct Site {
  Workspace workspace;
  std::string selector;  // Empty for every resource.
  std::string token;

  Memo<Damage> damage{2000};     // By a step's id, outcome and resources.
  Memo<StepChanges> changes{8};  // So that the next page of rows needs no new comparison.
  Memo<Notice> notices{100};
  std::mutex confirming;  // One confirmation at a time.

  [[nodiscard]] bool shows(std::string_view resource) const;
};

// One request.
struct Visit {
  Site& site;
  Url url;  // Without the token.
  Context context;

  [[nodiscard]] const Workspace& workspace() const { return site.workspace; }
  // With the token, for an attribute.
  [[nodiscard]] std::string href(const Url& target) const;

  // Those that the site shows, without sandboxes unless it is about one.
  Result<std::vector<Resource>> resources(std::string_view type = {}) const;
  // The parameter "resource", or else the site's selector. Fails if the site does not show it.
  Result<std::string> selector() const;
  // The same, as the `resources` of the workspace's options.
  Result<std::vector<std::string>> selectors() const;

  // The newest `count` steps that `narrow` leaves in a list, which grows until there are enough.
  Result<std::vector<StepInfo>> find_steps(
      StepFilter filter, std::size_t count,
      const std::function<void(std::vector<StepInfo>&)>& narrow) const;
};

struct Page {
  std::string title;
  std::string_view section;  // The path of its entry in the menu.
  Html body;
};

}  // namespace agents::web
