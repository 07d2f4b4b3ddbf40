#include "cli/page_file.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "output/html/page.hpp"

namespace agents::cli {
namespace {

Failure refusal(ErrorCode code, std::string reason) {
  return fail(code, std::move(reason), {}, "give --html another name, or - for standard output");
}

// A database's file, or one that its engine keeps beside it.
bool belongs_to(const fs::path& path, const fs::path& location) {
  constexpr std::array kEndings = {"", "-journal", "-shm", "-wal", ".wal"};
  return std::ranges::any_of(
      kEndings, [&](const char* ending) { return path.native() == location.native() + ending; });
}

// Whether there is a file to replace. Fails if it is one that must stay.
Result<bool> check_occupant(const File& folder, const std::string& name) {
  const std::optional<Stat> status = TRY(examine(folder, name));
  if (!status) return false;
  if (!S_ISREG(status->st_mode)) {
    return refusal(ErrorCode::kInvalidArgument, "it is not a regular file");
  }
  std::string start(output::html::kPageStart.size(), '\0');
  start.resize(TRY(TRY(folder.open_child(name, O_RDONLY)).read_at(0, start)));
  if (start.empty() || start == output::html::kPageStart) return true;
  return refusal(ErrorCode::kAlreadyExists, "the file exists, and is not an earlier review page");
}

}  // namespace

Result<PageFile> PageFile::choose(std::string_view typed, const Workspace& workspace) {
  PageFile file(TRY(resolve_links(TRY(absolute_path(typed)))));
  TRY(retitled(file.check_place(workspace), file.failure_title()));
  return file;
}

Result<void> PageFile::write(std::string_view page) const {
  return retitled(publish(page), failure_title());
}

Result<void> PageFile::check_place(const Workspace& workspace) {
  if (is_within(path_, workspace.home())) {
    return refusal(ErrorCode::kInvalidArgument, "it lies in the state folder");
  }
  for (const Resource& resource : TRY(workspace.list_resources())) {
    const auto field = resource.fields.find("path");
    if (field == resource.fields.end()) continue;
    const fs::path location = resolve_links(field->second.text).value_or(field->second.text);
    const std::string name = quote(resource.name);
    if (belongs_to(path_, location)) {
      return refusal(ErrorCode::kInvalidArgument, "it belongs to the resource " + name);
    }
    if (!is_within(path_, location)) continue;
    if (resource.read_only) {
      return refusal(ErrorCode::kReadOnly, "it lies in the read-only resource " + name);
    }
    warnings_.push_back("the page lies in " + name + ": unless excluded, it is a change there");
  }
  TRY(check_occupant(TRY(open_folder(path_.parent_path())), path_.filename()));
  return {};
}

Result<void> PageFile::publish(std::string_view page) const {
  const File folder = TRY(open_folder(path_.parent_path()));
  StagedFile staged = TRY(StagedFile::create(folder));
  TRY(staged.file().write(page));
  TRY(staged.file().sync());
  // The comparison may have taken a while.
  const std::string name = path_.filename();
  return TRY(check_occupant(folder, name)) ? staged.publish(name) : staged.publish_new(name);
}

std::string PageFile::failure_title() const {
  return "cannot write the page to " + quote(path_.native());
}

}  // namespace agents::cli
