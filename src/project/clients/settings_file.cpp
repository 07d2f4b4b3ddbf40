#include "project/clients/settings_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/small_file.hpp"
#include "base/text.hpp"

namespace agents::project {
namespace {

bool is_link(const fs::path& path) {
  std::error_code ignored;
  return fs::is_symlink(path, ignored);
}

Result<void> replace_file(const fs::path& link, std::string_view text) {
  const fs::path path = TRY(resolve_links(link));
  TRY(make_folders(path.parent_path()));
  const File folder = TRY(open_folder(path.parent_path()));
  const std::optional<Stat> old = TRY(examine(path));
  StagedFile staged = TRY(StagedFile::create(folder, old ? 0600 : 0666));
  TRY(staged.file().write(text));
  if (old) TRY(Permissions::of(*old).apply_to(staged.file()));
  return staged.publish_durably(path.filename());
}

// Removes the clients' folders too, if that leaves them empty.
Result<void> remove_file(const fs::path& path) {
  constexpr std::array<std::string_view, 9> kFolders = {".claude", ".codex",    ".copilot",
                                                        ".cursor", ".gemini",   ".github",
                                                        "hooks",   ".opencode", "plugins"};
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) return cannot("remove", path.native());
  fs::path folder = path.parent_path();
  while (std::ranges::count(kFolders, folder.filename().native()) > 0 &&
         ::rmdir(folder.c_str()) == 0 && !folder.filename().native().starts_with('.')) {
    folder = folder.parent_path();
  }
  return {};
}

}  // namespace

Result<SettingsFile> SettingsFile::read(const fs::path& path) {
  SettingsFile file{.path = path};
  if (!TRY(examine(path))) return file;
  const std::optional<Stat> target = TRY(examine(TRY(resolve_links(path))));
  if (!target) return file.refusal(0, "it is a link to a file that does not exist");
  if (!S_ISREG(target->st_mode)) return file.refusal(0, "it is not a file");
  file.text = TRY(read_small_file(path));
  return file;
}

std::string_view SettingsFile::newline() const {
  return text && contains(*text, "\r\n") ? "\r\n" : "\n";
}

Failure SettingsFile::refusal(std::size_t line, std::string cause) const {
  const std::string place = line > 0 ? fmt::format(", line {}", line) : "";
  return fail(ErrorCode::kInvalidArgument, "cannot read " + quote(path.native()) + place,
              std::move(cause), "mend the file, then run `agents init` again");
}

void SettingsFile::change_to(std::optional<std::string> wanted, std::string purpose,
                             ClientPlan& plan) const {
  // A link stays, and so its target has to.
  if (!wanted && is_link(path))
    wanted = path.extension().native().starts_with(".json") ? "{\n}\n" : "";
  if (wanted != text) plan.edits.push_back({path, std::move(wanted), std::move(purpose)});
}

Result<void> apply_edits(const std::vector<FileEdit>& edits) {
  for (const FileEdit& edit : edits) {
    TRY(retitled(edit.text ? replace_file(edit.path, *edit.text) : remove_file(edit.path),
                 "cannot change " + quote(edit.path.native())));
  }
  return {};
}

}  // namespace agents::project
