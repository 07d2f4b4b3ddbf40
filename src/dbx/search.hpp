#pragma once

#include <string>
#include <vector>

#include "dbx/params.hpp"
#include "sql/metadata.hpp"

// Finding names in a catalog.
namespace agents::dbx {

// The objects, sorted, that the list options ask for: `object_types`, `filter`, `offset`, `limit`.
Result<std::vector<sql::meta::Object>> select_objects(std::vector<sql::meta::Object> objects,
                                                      const Params& params);

// The result of `completion_assistant_search_v1`.
Result<std::string> complete(sql::Metadata& metadata, const sql::Scope& scope,
                             const Params& params);

}  // namespace agents::dbx
