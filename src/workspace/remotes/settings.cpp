#include "workspace/remotes/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "types/declaration.hpp"
#include "types/fields.hpp"

namespace agents::workspace {
namespace {

constexpr std::string_view kBucketScheme = "s3://";

std::string flag_with_value(const catalog::RemoteRecord& record, const std::string& name,
                            const FieldValue& value) {
  const std::string flag = " --" + types::flag_name(name);
  switch (value.source) {
    case FieldValue::Source::kEnvironment: return flag + "-env " + shell_word(value.text);
    case FieldValue::Source::kFile: return flag + "-file " + shell_word(value.text);
    default: break;
  }
  if (!record.secret_files.contains(name)) return flag + " " + shell_word(value.text);
  return flag + (name == kKeyField ? "-file FILE" : " VALUE");
}

}  // namespace

FieldMap bucket_fields() {
  FieldMap fields = resolve_fields("cloud.s3", built_in_types()).value_or(FieldMap());
  for (const char* name : {"bucket", "prefix", "sandbox_bucket"}) fields.erase(name);
  return fields;
}

FieldMap remote_fields() {
  FieldMap fields = bucket_fields();
  fields[kKeyField] = types::secret_field("The text that the remote is encrypted with");
  return fields;
}

bool is_bucket_url(std::string_view url) {
  return url.starts_with(kBucketScheme);
}

Settings with_bucket(Settings settings, std::string_view url) {
  url.remove_prefix(kBucketScheme.size());
  const std::size_t slash = std::min(url.find('/'), url.size());
  settings["bucket"] = url.substr(0, slash);
  settings["prefix"] = url.substr(slash);
  return settings;
}

Remote as_remote(const catalog::RemoteRecord& record) {
  Remote remote{.name = record.name, .fields = record.fields};
  remote.url = remote.fields[kUrlField].text;
  remote.key = remote.fields[kKeyField];
  remote.fields.erase(kUrlField);
  remote.fields.erase(kKeyField);
  return remote;
}

std::string command_to_add(const catalog::RemoteRecord& record) {
  std::string command =
      fmt::format("agents remote add {} {}", record.name, shell_word(as_remote(record).url));
  for (const auto& [name, value] : record.fields) {
    if (name != kUrlField) command += flag_with_value(record, name, value);
  }
  return command;
}

fs::path place_of_remote(const catalog::RemoteRecord& record) {
  const std::string url = as_remote(record).url;
  return is_bucket_url(url) ? place_in_bucket(url) : resolve_links(url).value_or(url);
}

fs::path place_in_bucket(std::string_view url) {
  if (!is_bucket_url(url)) return {};
  fs::path place = "s3:";
  for (const std::string_view name : split(url.substr(kBucketScheme.size()), '/')) {
    if (!name.empty()) place /= name;
  }
  return place;
}

std::vector<GuardedPath> paths_to_guard(const catalog::RemoteRecord& record) {
  std::vector<GuardedPath> paths;
  for (const auto& [name, value] : record.fields) {
    const bool is_folder = name == kUrlField && !is_bucket_url(value.text);
    if (!is_folder && value.source != FieldValue::Source::kFile) continue;
    paths.push_back({resolve_links(value.text).value_or(value.text),
                     (is_folder ? "the remote " : "a secret of the remote ") + quote(record.name)});
  }
  return paths;
}

}  // namespace agents::workspace
