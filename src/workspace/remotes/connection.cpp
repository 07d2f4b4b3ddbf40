#include "workspace/remotes/connection.hpp"

#include <fmt/core.h>

#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "remote/pull.hpp"
#include "types/fields.hpp"
#include "workspace/remotes/fetch.hpp"
#include "workspace/remotes/settings.hpp"
#include "workspace/secrets.hpp"

namespace agents::workspace {
namespace {

Result<std::string> value_of_field(const UnitOfWork& unit, const catalog::RemoteRecord& record,
                                   const std::string& name, const FieldValue& value) {
  if (const auto file = record.secret_files.find(name); file != record.secret_files.end()) {
    return read_secret(unit.home(), file->second);
  }
  if (name == kKeyField && value.source == FieldValue::Source::kEnvironment &&
      !environment_variable(value.text)) {
    return fail(ErrorCode::kNotFound, "there is no key for the remote " + quote(record.name),
                "the variable " + value.text + " is not set",
                "set it to the remote's key; a new remote takes any long random text");
  }
  return types::resolve_value(name, value);
}

Result<std::unique_ptr<remote::Storage>> storage_at(const std::string& url,
                                                    const Settings& settings, IfAbsent if_absent) {
  if (is_bucket_url(url)) return remote::bucket_storage(with_bucket(settings, url));
  if (if_absent == IfAbsent::kFail && !TRY(examine(url))) {
    return fail(ErrorCode::kNotFound, "the remote's folder " + quote(url) + " does not exist", {},
                "push to it first, or check that its disk is mounted");
  }
  return remote::folder_storage(url);
}

}  // namespace

Result<catalog::RemoteRecord> find_remote(const UnitOfWork& unit, std::string_view name) {
  TRY(unit.require_full_access());
  std::vector<std::string> names;
  for (catalog::RemoteRecord& record : TRY(unit.catalog().remotes())) {
    if (record.name == name) return std::move(record);
    names.push_back(record.name);
  }
  return fail(ErrorCode::kNotFound, "there is no remote " + quote_masked(name), {},
              respell(name, names,
                      on_command_line(names.empty() ? "add one with: agents remote add NAME URL"
                                                    : "see: agents remote list")));
}

Result<std::unique_ptr<remote::Repository>> open_remote(UnitOfWork& unit, std::string_view name,
                                                        IfAbsent if_absent) {
  const catalog::RemoteRecord record = TRY(find_remote(unit, name));
  TRY(unit.catalog().check_resources());  // That covers the remotes.
  const FieldMap fields = remote_fields();
  Settings settings;
  for (const auto& [field, value] : record.fields) {
    settings[field] = TRY(value_of_field(unit, record, field, value));
    // The key is never sent or quoted, and masking a short one would give it away.
    if (field != kKeyField && fields.contains(field) && fields.at(field).secret) {
      unit.note_secret(settings[field]);
    }
  }
  if (settings[kKeyField].empty()) {
    return fail(ErrorCode::kInvalidArgument, "the key of the remote " + quote(name) + " is empty",
                as_remote(record).key.text + " holds no text",
                "give the remote's key; a new remote takes any long random text");
  }
  auto storage = TRY(storage_at(settings[kUrlField], settings, if_absent));
  return std::make_unique<remote::Repository>(std::move(storage), settings[kKeyField],
                                              unit.home().remotes());
}

Result<std::uint64_t> fetch_chunks(UnitOfWork& unit, std::string_view remote,
                                   const store::DigestSet& wanted, const Context& context) {
  store::Store& store = *TRY(unit.store(context));
  const auto repository = TRY(open_remote(unit, remote));
  TRY(repository->refresh(context));
  const remote::Losses losses =
      TRY(remote::fetch(*repository, store, {wanted.begin(), wanted.end()}, context));
  return wanted.size() - losses.size();
}

}  // namespace agents::workspace
