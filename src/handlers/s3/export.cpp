#include "handlers/s3/export.hpp"

#include <algorithm>
#include <climits>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "handlers/s3/snapshot.hpp"

namespace agents::s3 {
namespace {

// Of the objects "a" and "a/b", only the first can be a file.
bool has_place(std::string_view key, const Objects& objects) {
  const auto is_unfit = [](std::string_view name) {
    return name.empty() || name == "." || name == ".." || name.size() > NAME_MAX ||
           contains(name, '\0');
  };
  const auto is_file = [&](std::string_view above) {
    // An empty key is the marker of the prefix itself.
    return !above.empty() && above != key && find_key(objects, above) != nullptr;
  };
  return std::ranges::none_of(split(key, '/'), is_unfit) && !tree::any_part_of(key, is_file);
}

Result<void> write_as_file(const Object& object, const fs::path& path, const Job& job) {
  TRY(make_folders(path.parent_path()));
  const File file = TRY(File::open(path, O_WRONLY | O_CREAT | O_EXCL, 0666));
  const Bytes bytes = TRY(stored_content(object, job.store));
  for (std::size_t i = 0; i < bytes.count_pieces(kRangeSize); ++i) {
    TRY(job.context.check());
    TRY(file.write(TRY(bytes.piece(i, kRangeSize))));
  }
  job.context.advance(object.size);
  return file.sync();
}

}  // namespace

Result<std::vector<std::string>> export_objects(const Manifest& state, const fs::path& folder,
                                                const Job& job) {
  const Objects objects = TRY(load_snapshot(state, job.store)).objects;
  std::vector<std::string> left_out;
  TRY(make_folders(folder));
  for (const Object& object : objects) {
    const bool names_folder = object.key.empty() || object.key.ends_with('/');
    if (!object.is_captured()) continue;
    if (names_folder && object.size == 0) {
      const std::string_view name = std::string_view(object.key).substr(0, object.key.size() - 1);
      if (has_place(name, objects) && find_key(objects, name) == nullptr) {
        TRY(make_folders(folder / name));
      }
    } else if (!names_folder && has_place(object.key, objects)) {
      TRY(write_as_file(object, folder / object.key, job));
    } else {
      left_out.push_back(quote(object.key) + " is left out, as no file can have that path");
    }
  }
  return left_out;
}

}  // namespace agents::s3
