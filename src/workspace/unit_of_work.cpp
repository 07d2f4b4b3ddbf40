#include "workspace/unit_of_work.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "handlers/built_in.hpp"
#include "types/fields.hpp"
#include "workspace/hiding/patterns.hpp"
#include "workspace/location.hpp"
#include "workspace/names.hpp"
#include "workspace/readable_folders.hpp"
#include "workspace/remotes/settings.hpp"
#include "workspace/secrets.hpp"
#include "workspace/variables.hpp"

namespace agents {

Workspace::Workspace(std::shared_ptr<const workspace::Environment> environment)
    : environment_(std::move(environment)) {}

Result<Workspace> Workspace::open(WorkspaceOptions options) {
  return without_exceptions([&]() -> Result<Workspace> {
    catalog::Home home = TRY(catalog::Home::open(options.home, options.mend_format));
    auto factories = handlers::built_in_handlers();
    for (auto& [type, factory] : options.handlers) {
      factories[handlers::canonical_name(type)] = std::move(factory);
    }
    return Workspace(std::make_shared<const workspace::Environment>(
        workspace::Environment{std::move(home), std::move(factories), options.lock_timeout}));
  });
}

Result<Workspace> Workspace::restricted_to(const std::vector<std::string>& selectors) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) -> Result<Workspace> {
    std::set<std::string> ids;
    for (const auto* record : TRY(workspace::select(unit, selectors))) ids.insert(record->id);
    auto restricted = std::make_shared<workspace::Environment>(*environment_);
    restricted->visible_ids = std::move(ids);
    return Workspace(std::move(restricted));
  });
}

Workspace Workspace::in_session(std::string session, std::string prompt) const {
  auto view = std::make_shared<workspace::Environment>(*environment_);
  view->session = std::move(session);
  view->prompt = std::move(prompt);
  return Workspace(std::move(view));
}

const fs::path& Workspace::home() const {
  return environment_->home.root();
}

namespace workspace {
namespace {

enum class Holds { kData, kSecret };

// By its fields, not its handler: a path stays guarded while a secret or the handler is missing.
std::vector<fs::path> paths_of(const ResourceRecord& record, const TypeRegistryMap& types,
                               Holds what) {
  std::vector<fs::path> paths;
  const FieldMap fields = resolve_fields(record.type, types).value_or(FieldMap());
  if (what == Holds::kSecret && !record.env_file.empty()) {
    paths.push_back(resolve_links(record.env_file).value_or(record.env_file));
  }
  for (auto [name, value] : types::with_defaults(record.fields, fields)) {
    const auto field = fields.find(name);
    if (field == fields.end()) continue;
    if (value.source == FieldValue::Source::kEnvironment &&
        field->second.type == FieldType::kPath) {
      const auto file = types::Dotenv::read(record.env_file).value_or(types::Dotenv());
      value.text = field_from_variable(record, name, field->second, file).value_or("");
    }
    if (!value.text.starts_with('/')) continue;
    const bool is_path = field->second.type == FieldType::kPath;
    const bool wanted = what == Holds::kData ? is_path && (field->second.required || name == "path")
                                             : value.source == FieldValue::Source::kFile ||
                                                   (is_path && name.ends_with("key"));
    if (wanted) paths.push_back(resolve_links(value.text).value_or(value.text));
  }
  return paths;
}

std::vector<LocalFiles> local_files(const UnitOfWork& unit) {
  std::vector<LocalFiles> found;
  for (const ResourceRecord& record : unit.registered()) {
    if (unit.is_kind_of(record, "database")) continue;
    for (fs::path& path : unit.data_paths(record)) found.push_back({&record, std::move(path)});
  }
  return found;
}

}  // namespace

Failure BoundResource::unsupported(std::string_view what) const {
  return fail(ErrorCode::kUnsupported, fmt::format("not supported by '{}': {}", record.name, what),
              fmt::format("the type '{}' does not have that ability", record.type));
}

Result<UnitOfWork> UnitOfWork::open(const Environment& environment) {
  UnitOfWork unit(environment, TRY(catalog::Catalog::open(environment.home)));
  if (auto read = unit.reload(); !read) {
    if (read.error().code == ErrorCode::kDamaged) advise(read.error(), catalog::kRepairHint);
    return Failure(retitled(read.error(), "cannot read the catalog"));
  }
  return unit;
}

Result<void> UnitOfWork::reload() {
  resources_ = registered_ = TRY(catalog_.resources());
  std::erase_if(resources_,
                [&](const auto& each) { return each.is_hidden_clone() || !is_visible(each.id); });
  types_ = TRY(catalog_.user_types());
  types_.insert(built_in_types().begin(), built_in_types().end());
  remote_paths_.clear();
  remote_places_.clear();
  for (const catalog::RemoteRecord& remote : TRY(catalog_.remotes())) {
    std::ranges::move(paths_to_guard(remote), std::back_inserter(remote_paths_));
    remote_places_.push_back(place_of_remote(remote));
  }
  guarded_.reset();
  return {};
}

void UnitOfWork::note_secret(std::string secret) {
  if (std::ranges::count(secrets_seen_, secret) == 0) secrets_seen_.push_back(std::move(secret));
}

std::string UnitOfWork::describe(const Error& error) const {
  const Error safe = redacted(error, secrets_seen_);
  return safe.cause.empty() ? safe.message : safe.message + ": " + safe.cause;
}

bool UnitOfWork::is_visible(const std::string& resource_id) const {
  return !environment_.visible_ids || environment_.visible_ids->contains(resource_id);
}

Result<void> UnitOfWork::require_full_access() const {
  if (!is_restricted()) return {};
  return fail(ErrorCode::kPermissionDenied, "this view of the workspace is restricted",
              "it only works on the resources that were selected for it");
}

Result<std::vector<catalog::Checkpoint>> UnitOfWork::checkpoints(std::string_view id_prefix) const {
  std::vector<catalog::Checkpoint> found = TRY(catalog_.checkpoints(id_prefix));
  for (catalog::Checkpoint& checkpoint : found) {
    std::erase_if(checkpoint.members,
                  [&](const auto& each) { return !is_visible(each.resource_id); });
  }
  std::erase_if(found, [](const auto& checkpoint) { return checkpoint.members.empty(); });
  return found;
}

Result<Settings> UnitOfWork::settings_of(const ResourceRecord& record) {
  const FieldMap fields = TRY(resolve_fields(record.type, types_));
  const auto note = [&](std::vector<std::string> secrets) {
    for (std::string& secret : secrets) note_secret(std::move(secret));
  };
  if (env_files_seen_.insert(record.env_file).second) {
    std::ranges::move(secrets_beside(record.env_file), std::back_inserter(secrets_seen_));
  }
  // A flaw in the file matters only to a field that needs it.
  const auto variables = types::Dotenv::read(record.env_file);
  Settings settings;
  for (const auto& [name, value] : types::with_defaults(record.fields, fields)) {
    const FieldDefinition field = fields.contains(name) ? fields.at(name) : FieldDefinition();
    std::string& text = settings[name];
    if (const auto file = record.secret_files.find(name); file != record.secret_files.end()) {
      text = TRY(read_secret(home(), file->second));
    } else if (value.source == FieldValue::Source::kEnvironment) {
      if (!variables) return Failure(variables.error());
      text = TRY(field_from_variable(record, name, field, *variables));
    } else {
      text = TRY(types::resolve_value(name, value));
    }
    if (!field.secret) continue;
    note(field.type == FieldType::kConnectionString ? credentials_in(text) : std::vector{text});
  }
  return settings;
}

Result<BoundResource> UnitOfWork::make_handler(const ResourceRecord& record,
                                               HandlerConfig config) const {
  config.name = record.name;
  config.excludes = record.excludes;
  config.confined = record.is_clone() || is_restricted();
  config.scratch = home().scratch();
  config.lock_timeout = environment_.lock_timeout;
  for (const std::string& type :
       resolve_inheritance_chain(record.type, types_).value_or(std::vector{record.type})) {
    const auto factory = environment_.handlers.find(type);
    if (factory == environment_.handlers.end()) continue;
    BoundResource bound{.record = record, .handler_type = type, .handler = factory->second(config)};
    if (bound.handler) return bound;
  }
  return fail(ErrorCode::kUnsupported, quote(record.name) + " is not supported",
              fmt::format("this program has no handler for the type '{}'", record.type));
}

Result<BoundResource> UnitOfWork::bind(const ResourceRecord& record) {
  BoundResource bound = TRY(bind_wherever(record));
  TRY(check_unmoved(*this, bound));
  return bound;
}

Result<BoundResource> UnitOfWork::bind_wherever(const ResourceRecord& record) {
  if (!built_in_types().contains(record.type)) TRY(catalog_.check_types());
  TRY(catalog_.check(record));
  TRY(make_handler(record, {}));  // An absent handler matters more than an absent secret.
  HandlerConfig config{.settings = TRY(settings_of(record))};
  const Location location = TRY(TRY(make_handler(record, config)).handler->location());
  for (const GuardedPath& guard : guarded_paths()) {
    // A guard binds what is around it, not what is inside it or at the same place.
    if (!is_within(location.path, guard.path)) config.guarded.push_back(guard);
  }
  if (is_kind_of(record, "duckdb")) {
    config.readable = readable_folders(*this, local_files(*this));
  }
  config.hidden = hidden_in(*this, record);
  BoundResource bound = TRY(make_handler(record, std::move(config)));
  bound.location = location;
  return bound;
}

Result<BoundResource> UnitOfWork::bind_detached(const catalog::Member& member) const {
  return make_handler({{.name = member.name, .type = member.handler}}, {});
}

bool UnitOfWork::is_kind_of(const ResourceRecord& record, std::string_view type) const {
  const auto chain = resolve_inheritance_chain(record.type, types_);
  return chain && std::ranges::count(*chain, type) > 0;
}

std::vector<fs::path> UnitOfWork::data_paths(const ResourceRecord& record) const {
  return paths_of(record, types_, Holds::kData);
}

std::vector<fs::path> UnitOfWork::secret_files() const {
  std::vector<fs::path> files;
  for (const ResourceRecord& record : registered_) {
    std::ranges::move(paths_of(record, types_, Holds::kSecret), std::back_inserter(files));
  }
  for (const GuardedPath& guard : remote_paths_) files.push_back(guard.path);
  // A sandbox of a folder has copies of them, and so has a sandbox of that.
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (const ResourceRecord& clone : registered_) {
      if (!clone.is_clone() || !is_within(files[i], clone.original_location)) continue;
      // No clone holds the state folder, though its original may.
      if (is_within(files[i], home().sandboxes()) &&
          !is_within(clone.original_location, home().sandboxes())) {
        continue;
      }
      const fs::path below = files[i].lexically_relative(clone.original_location);
      for (const fs::path& root : paths_of(clone, types_, Holds::kData))
        files.push_back(root / below);
    }
  }
  return files;
}

const std::vector<GuardedPath>& UnitOfWork::guarded_paths() {
  if (guarded_) return *guarded_;
  std::vector<GuardedPath> guarded = {{home().root(), "the state folder"}};
  guarded.insert(guarded.end(), remote_paths_.begin(), remote_paths_.end());
  for (const ResourceRecord& record : registered_) {
    if (!record.read_only) continue;
    for (fs::path& path : paths_of(record, types_, Holds::kData)) {
      guarded.push_back({std::move(path), "the read-only resource " + quote(record.name), true});
    }
  }
  if (is_restricted()) {
    for (fs::path& path : secret_files()) guarded.push_back({std::move(path), "a secret"});
  }
  return guarded_.emplace(std::move(guarded));
}

Result<store::Store*> UnitOfWork::store(const Context& context, FileLock::Mode lease) {
  if (!store_) {
    store_ = TRY(home().is_read_only() ? store::Store::open_for_reading(home().store(), context)
                                       : store::Store::open(home().store(), lease, context));
  }
  return store_.get();
}

Result<void> UnitOfWork::lock(std::vector<const ResourceRecord*> records, const Context& context) {
  std::ranges::sort(records, {}, &ResourceRecord::id);  // One order for all, so no deadlock.
  for (const ResourceRecord* record : records) {
    if (locks_.contains(record->id)) continue;
    if (home().is_read_only() && !TRY(examine(home().lock(record->id)))) continue;  // A dry run.
    FileLock lock = TRY(FileLock::acquire(home().lock(record->id), FileLock::Mode::kExclusive,
                                          quote(record->name), context));
    locks_.emplace(record->id, std::move(lock));
  }
  std::ignore = catalog_.catch_up();  // The last holder may have been killed.
  return {};
}

}  // namespace workspace
}  // namespace agents
