#include "tree/databases.hpp"

#include <algorithm>
#include <climits>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents::tree {
namespace {

// Each engine opens the file to recognise it, so first none of `unasked` may have it locked.
const engines::Engine* recognize_safely(std::span<const engines::Engine* const> unasked,
                                        const std::string& path, std::uint64_t size) {
  if (unasked.empty()) {
    const auto found = std::ranges::find_if(engines::all(), [&](const engines::Engine* engine) {
      return engine->file_format() != nullptr && engine->file_format()->recognizes(path, size);
    });
    return found == engines::all().end() ? nullptr : *found;
  }
  const engines::Engine* found = nullptr;
  const auto go_on = [&] { found = recognize_safely(unasked.subspan(1), path, size); };
  const engines::FileFormat* format = unasked.front()->file_format();
  if (format == nullptr) go_on();
  return format == nullptr || format->while_unlocked(path, go_on) ? found : unasked.front();
}

}  // namespace

const engines::Engine* engine_of_file(const File& folder, const std::string& name) {
  const auto status = examine(folder, name).value_or(std::nullopt);
  if (!status || !S_ISREG(status->st_mode)) return nullptr;
  return engine_of_file(folder.name_of(name), static_cast<std::uint64_t>(status->st_size));
}

const engines::Engine* engine_of_file(const std::string& path, std::uint64_t size) {
  return recognize_safely(engines::all(), path, size);
}

Result<const engines::Engine*> engine_of(const Entry& database) {
  if (const auto* engine = engines::find_engine(database.engine_name())) return engine;
  return fail(ErrorCode::kUnsupported, "no engine here reads the format " + quote(database.text),
              {}, "upgrade agents");
}

std::optional<std::string_view> owner_of_sidecar(std::string_view name) {
  for (const engines::Engine* engine : engines::all()) {
    if (engine->file_format() == nullptr) continue;
    for (const std::string_view ending : engine->file_format()->sidecars()) {
      if (name.size() > ending.size() && name.ends_with(ending)) {
        return name.substr(0, name.size() - ending.size());
      }
    }
  }
  return std::nullopt;
}

bool is_sidecar(const engines::Engine& engine, const File& folder, const std::string& name,
                std::string_view ending) {
  const auto status = examine(folder, name).value_or(std::nullopt);
  // A writer's journals come and go.
  return !status || (S_ISREG(status->st_mode) &&
                     engine.file_format()->is_sidecar(folder.name_of(name), ending,
                                                      static_cast<std::uint64_t>(status->st_size)));
}

Result<void> remove_sidecars(const engines::Engine& engine, const File& folder,
                             const std::string& name) {
  for (const std::string_view ending : engine.file_format()->sidecars()) {
    const std::string sidecar = name + std::string(ending);
    if (sidecar.size() <= NAME_MAX && is_sidecar(engine, folder, sidecar, ending)) {
      TRY(remove_recursively(folder, sidecar));
    }
  }
  return {};
}

Result<std::optional<std::string>> find_in_use(const Entry& entry, const std::string& path,
                                               ChunkStore& store) {
  if (entry.is_in_use()) return path;
  for (const Entry& child : TRY(load_listing(&entry, store))) {
    auto found =
        TRY(descend([&] { return find_in_use(child, child_path(path, child.name), store); }));
    if (found) return found;
  }
  return std::nullopt;
}

Manifest manifest_of(const Entry& database) {
  return {.format = database.text,
          .root = database.link,
          .state = database.state,
          .size = database.size};
}

std::unique_ptr<Checkpointable> checkpoints_at(const engines::Engine& engine, const fs::path& path,
                                               const HandlerConfig& config) {
  return engine.checkpoints({.name = config.name,
                             .settings = {{"path", path}},
                             .scratch = config.scratch,
                             .lock_timeout = config.lock_timeout});
}

Job unscoped(const Job& job) {
  static const Scope kEverything;
  return {job.store, kEverything, job.context};
}

}  // namespace agents::tree
