#include "workspace/secrets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "workspace/remotes/settings.hpp"

namespace agents::workspace {
namespace {

constexpr std::size_t kSaltDigits = 16;
constexpr std::string_view kSecretEnding = ".secret";

// The name vouches for the content, so no message may show it.
std::string file_for(std::string_view salt, std::string_view value) {
  constexpr std::size_t kCheckDigits = 8;
  const std::string check = Digest::of(fmt::format("{}{}", salt, value)).hex();
  return fmt::format("{}-{}{}", salt, check.substr(0, kCheckDigits), kSecretEnding);
}

std::string flag_for(std::string field) {
  std::ranges::replace(field, '_', '-');
  return "--" + field + " VALUE";
}

}  // namespace

Result<std::string> store_secret(const catalog::Home& home, std::string_view value) {
  std::string file = file_for(random_hex(kSaltDigits), value);
  TRY(write_private_file(home.secrets() / file, value));
  return file;
}

Result<std::string> read_secret(const catalog::Home& home, const std::string& file) {
  const std::string salt = file.substr(0, kSaltDigits);
  const bool has_check = file.starts_with(salt + "-");  // Those of format 1 have none.
  Result<std::string> value = read_file(home.secrets() / file);
  if (value && (!has_check || file == file_for(salt, *value))) return value;
  if (!value && value.error().code != ErrorCode::kNotFound) {
    value.error().message = "cannot read a stored secret";
    return value;
  }
  return fail(ErrorCode::kDamaged, value ? "a stored secret is damaged" : "a stored secret is gone",
              {}, on_command_line("see how to give it again: agents verify"));
}

Result<void> remove_unused_secrets(const UnitOfWork& unit) {
  // In a transaction, because a secret's file is written before its owner is committed.
  return unit.catalog().transaction([&]() -> Result<void> {
    if (!unit.catalog().check_resources()) return {};  // One that uses a secret may be hidden.
    std::set<std::string> used;
    const auto note = [&](const auto& owners) {
      for (const auto& owner : owners) {
        for (const auto& [field, file] : owner.secret_files) used.insert(file);
      }
    };
    note(TRY(unit.catalog().resources()));
    note(TRY(unit.catalog().remotes()));
    const File folder = TRY(open_folder(unit.home().secrets()));
    for (const std::string& file : TRY(folder.list())) {
      if (!file.ends_with(kSecretEnding) || used.contains(file)) continue;
      TRY(remove_recursively(folder, file));
    }
    return {};
  });
}

Result<std::vector<VerifyResult::LostSecret>> lost_secrets(const UnitOfWork& unit) {
  std::vector<VerifyResult::LostSecret> lost;
  const auto check = [&](const auto& owner, const auto& command_for) {
    for (const auto& [field, file] : owner.secret_files) {
      if (read_secret(unit.home(), file)) continue;
      lost.push_back({owner.name, field, command_for(field)});
    }
  };
  for (const ResourceRecord& record : unit.resources()) {
    check(record, [&](const std::string& field) {
      return fmt::format("agents resource add {} {} --update {}", record.type, record.name,
                         flag_for(field));
    });
  }
  for (const catalog::RemoteRecord& remote : TRY(unit.catalog().remotes())) {
    check(remote, [&](const std::string& /*field*/) {
      return fmt::format("agents remote remove {} && {}", remote.name, command_to_add(remote));
    });
  }
  return lost;
}

}  // namespace agents::workspace
