#pragma once

#include <span>

#include "tree/capture/capture.hpp"
#include "tree/capture/item.hpp"
#include "tree/capture/omissions.hpp"
#include "tree/filter.hpp"

namespace agents::tree {

// What all folders of one capture share.
struct CaptureRun {
  const Root& root;
  const Job& job;
  const Restoring* restoring;
  const Filter& filter;
  Omissions& omissions;
};

// Has their engines capture the databases among a folder's examined items, which are sorted by
// name. A journal is part of its database: captured with it, or left out with it.
Result<void> capture_databases(const Place& place, std::span<Item> items, const CaptureRun& run);

}  // namespace agents::tree
