#include "engines/duckdb/checkpoint/past.hpp"

#include <unistd.h>

#include <algorithm>
#include <functional>

#include "base/os/paths.hpp"
#include "engines/duckdb/checkpoint/snapshot.hpp"
#include "engines/duckdb/client/instance.hpp"
#include "engines/duckdb/client/location.hpp"
#include "engines/duckdb/restore/overwrite.hpp"
#include "engines/duckdb/sql/driver.hpp"

namespace agents::engines::duckdb {
namespace {

constexpr std::size_t kCopiesKept = 3;
constexpr const char* kUnfinishedCopy = "unfinished";

Result<void> make_room_for_copy(const fs::path& place) {
  const File folder = TRY(open_folder(place));
  std::vector<std::pair<fs::file_time_type, std::string>> copies;
  for (std::string& name : TRY(folder.list())) {
    if (name == kUnfinishedCopy) {
      TRY(remove_recursively(folder, name));
      continue;
    }
    std::error_code ignored;
    const fs::file_time_type used = fs::last_write_time(place / name, ignored);
    copies.emplace_back(used, std::move(name));
  }
  std::ranges::sort(copies, std::greater());
  for (std::size_t i = kCopiesKept - 1; i < copies.size(); ++i) {
    TRY(remove_recursively(folder, copies[i].second));
  }
  return {};
}

// `file` appears whole, or not at all.
Result<void> keep_copy(const Manifest& state, const fs::path& file, const PastPlace& place,
                       const Job& job) {
  TRY(make_room_for_copy(place.folder));
  const fs::path draft = place.folder / kUnfinishedCopy;
  TRY(make_folders(draft, 0700));
  const Snapshot snapshot = TRY(load_snapshot(state, job.store));
  job.context.begin("Unpacking the checkpoint", state.size);
  TRY(write_copy(snapshot, draft / file.filename(), job));
  if (!snapshot.logs.empty()) {  // DuckDB cannot replay every WAL without writing.
    std::ignore =
        TRY(Instance::open(draft / file.filename(), place.config.scratch,
                           {{"access_mode", "read_write"}, {"enable_external_access", "false"}}))
            .run("CHECKPOINT");
  }
  const File written = TRY(open_folder(draft));
  for (const std::string& name : TRY(written.list())) {
    TRY(TRY(written.open_child(name, O_RDONLY)).sync());
  }
  TRY(written.sync());
  if (::rename(draft.c_str(), file.parent_path().c_str()) != 0) {
    return cannot("create", file.native());
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<sql::Connection>> connect_to_copy(const PastRequest& request,
                                                         const Job& job) {
  PastPlace place = TRY(request.place());
  // SQL may name the database, which DuckDB calls after its file.
  const fs::path file = place.folder / request.state.state.hex() / TRY(file_name(place.config));
  if (!TRY(examine(file.parent_path()))) TRY(keep_copy(request.state, file, place, job));
  std::error_code ignored;
  fs::last_write_time(file.parent_path(), fs::file_time_type::clock::now(), ignored);
  place.config.settings["path"] = file;
  return driver().connect(place.config, sql::Access::kRead, job.context);
}

}  // namespace agents::engines::duckdb
