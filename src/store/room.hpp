#pragma once

#include <cstddef>
#include <functional>

#include "base/sqlite_api.hpp"

// Working on a disk that is almost full.
namespace agents::store {

// Does up to `most` items from `first` on, all or none, and says how many.
using Batch = std::function<Result<std::size_t>(std::size_t first, std::size_t most)>;

// Works through `count` items in order, in batches as large as the disk has room for.
Result<void> in_batches_that_fit(std::size_t count, const Batch& batch);

// Makes `count` changes in as few transactions as the disk has room for.
Result<void> change_in_batches(const sqlite_api::Database& database, std::size_t count,
                               const std::function<Result<void>(std::size_t)>& change);

// Gives back the room that past transactions took, if it can without waiting.
void shrink_log(const sqlite_api::Database& database);

}  // namespace agents::store
