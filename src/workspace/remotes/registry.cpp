// Adding, listing and removing remotes.

#include "workspace/registry.hpp"

#include <algorithm>

#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "s3/client.hpp"
#include "types/fields.hpp"
#include "workspace/names.hpp"
#include "workspace/remotes/connection.hpp"
#include "workspace/remotes/settings.hpp"
#include "workspace/secrets.hpp"

namespace agents {
namespace workspace {
namespace {

Result<std::string> checked_folder(const UnitOfWork& unit, const Remote& remote) {
  std::string_view typed = remote.url;
  if (typed.starts_with("file:///")) typed.remove_prefix(std::string_view("file://").size());
  if (typed.empty() || contains(typed, "://") || contains(typed, '\0')) {
    return fail(ErrorCode::kUsage, "a remote is s3://BUCKET/PREFIX or a folder", {},
                on_command_line("for a store other than AWS, add --endpoint URL"));
  }
  if (!remote.fields.empty()) {
    return fail(ErrorCode::kUsage,
                "--" + types::flag_name(remote.fields.begin()->first) + " is only for S3", {},
                "for a bucket, give the URL as s3://BUCKET/PREFIX");
  }
  const fs::path folder = TRY(absolute_path(typed));
  const fs::path resolved = TRY(resolve_links(folder));
  if (is_within(resolved, unit.home().root())) {
    return fail(ErrorCode::kInvalidArgument, "a remote cannot lie in the state folder", {},
                "choose a folder outside " + quote(unit.home().root().native()));
  }
  if (const auto status = TRY(examine(resolved)); status && !S_ISDIR(status->st_mode)) {
    return fail(ErrorCode::kInvalidArgument, quote(folder.native()) + " is not a folder");
  }
  for (const ResourceRecord& record : unit.registered()) {
    if (std::ranges::count(unit.data_paths(record), resolved) == 0) continue;
    return fail(ErrorCode::kInvalidArgument,
                quote(folder.native()) + " is the resource " + quote(record.name), {},
                "give the remote a folder of its own");
  }
  return folder.native();
}

// What refers to a variable or a file is checked at each use.
Result<std::string> checked_bucket(const std::string& url, const FieldValues& fields) {
  Settings settings = with_bucket({}, url);
  if (settings["bucket"].empty() || contains(settings["bucket"], '@')) {
    return fail(ErrorCode::kUsage, "the URL does not name a bucket", {},
                "give it as s3://BUCKET/PREFIX, without a key");
  }
  const FieldMap definitions = bucket_fields();
  for (const auto& [name, value] : fields) {
    const bool is_plain = definitions.contains(name) && !definitions.at(name).secret;
    if (is_plain && value.source == FieldValue::Source::kLiteral) settings[name] = value.text;
  }
  TRY(s3::check_fields(settings));
  return url;
}

Result<catalog::RemoteRecord> new_remote_record(const UnitOfWork& unit, const Remote& remote) {
  if (!check_new_name("local/" + remote.name)) {
    return fail(ErrorCode::kUsage, quote_masked(remote.name) + " is not a valid name for a remote",
                {}, "use letters, digits, '_', '-' and '.'");
  }
  if (find_remote(unit, remote.name)) {
    return fail(ErrorCode::kAlreadyExists, "the remote " + quote(remote.name) + " already exists",
                {}, on_command_line("remove it first: agents remote remove " + remote.name));
  }
  const FieldMap definitions = remote_fields();
  catalog::RemoteRecord record{remote.name};
  record.fields = TRY(types::normalize_values(remote.fields, bucket_fields()));
  record.fields.merge(TRY(types::normalize_values({{kKeyField, remote.key}}, definitions)));
  std::string url = TRY(is_bucket_url(remote.url) ? checked_bucket(remote.url, record.fields)
                                                  : checked_folder(unit, remote));
  for (auto& [name, value] : record.fields) {
    if (!definitions.at(name).secret || value.source != FieldValue::Source::kLiteral) continue;
    record.secret_files[name] = TRY(store_secret(unit.home(), value.text));
    value.text = types::mask_value(definitions.at(name), value.text);
  }
  record.fields[kUrlField] = {std::move(url)};
  return record;
}

}  // namespace
}  // namespace workspace

Result<Remote> Workspace::add_remote(const Remote& remote, const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) -> Result<Remote> {
    TRY(context.check());
    catalog::RemoteRecord record;
    TRY(change_registry(unit, [&]() -> Result<void> {
      record = TRY(workspace::new_remote_record(unit, remote));
      return unit.catalog().save_remote(record);
    }));
    return workspace::as_remote(record);
  });
}

Result<std::vector<Remote>> Workspace::list_remotes() const {
  using Remotes = std::vector<Remote>;
  return with_unit_of_work(*environment_, [](workspace::UnitOfWork& unit) -> Result<Remotes> {
    TRY(unit.require_full_access());
    Remotes remotes;
    std::ranges::transform(TRY(unit.catalog().remotes()), std::back_inserter(remotes),
                           workspace::as_remote);
    return remotes;
  });
}

Result<void> Workspace::remove_remote(std::string_view name) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) -> Result<void> {
    TRY(change_registry(unit, [&]() -> Result<void> {
      return unit.catalog().remove_remote(TRY(find_remote(unit, name)).name);
    }));
    TRY(remove_unused_secrets(unit));
    // Its cache may be another remote's too, and finding it may take a secret that is gone.
    if (!TRY(unit.catalog().remotes()).empty() || !TRY(examine(unit.home().remotes()))) return {};
    return remove_recursively(TRY(open_folder(unit.home().root())),
                              unit.home().remotes().filename());
  });
}

}  // namespace agents
