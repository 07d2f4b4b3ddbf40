#include "remote/keyring.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/character.hpp"
#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/small_file.hpp"
#include "base/text.hpp"
#include "remote/layout.hpp"
#include "remote/record.hpp"

namespace agents::remote {
namespace {

constexpr std::string_view kMagic = "agentsR1";
constexpr std::size_t kSaltSize = kNameDigits / 2;
constexpr std::size_t kMostKeys = 32;
constexpr std::size_t kShortestPassphrase = 8;
// One of the settings that OWASP gives as equally strong: 32 MiB, three times.
constexpr Cost kMasterCost{.blocks = 1U << 15U, .passes = 3};
constexpr Cost kCacheCost{.blocks = 1U << 11U, .passes = 1};

std::string salt_of(std::string_view name) {
  std::string salt;
  for (std::size_t at = kKeys.size(); at < name.size(); at += 2) {
    salt += static_cast<char>(std::stoi(std::string(name.substr(at, 2)), nullptr, 16));
  }
  return salt;
}

std::string key_named_in(std::string_view label) {
  return std::string(kKeys) + to_hex(label.substr(kMagic.size(), kSaltSize));
}

// The checksum needs no key, and so tells a damaged object from a wrong passphrase.
std::string with_checksum(std::string_view name, std::string body) {
  const Digest checksum = Digest::of(std::string(name) + body);
  return body.append(checksum.view());
}

Result<std::string> key_object(std::string_view name, const Key& master) {
  const Key check = TRY(derive(master, "check"));
  return with_checksum(name, std::string(kMagic).append(check.view()));
}

// Without the passphrase, a cached key is of no use.
Result<std::optional<Key>> recall(const fs::path& file, std::string_view passphrase) {
  const std::string bytes = read_small_file(file).value_or("");
  if (bytes.size() != kSaltSize + sizeof(Key) + kTagSize) return std::nullopt;
  const Key lock =
      TRY(stretch(passphrase, bytes.substr(0, kSaltSize) + file.stem().native(), kCacheCost));
  const auto plain = TRY(unseal(lock, kSaltSize, bytes.substr(kSaltSize)));
  if (!plain) return std::nullopt;
  Key master;
  std::ranges::copy(*plain, master.bytes.begin());
  return master;
}

Result<void> remember(const fs::path& file, std::string_view passphrase, const Key& master) {
  std::string bytes = TRY(random_bytes(kSaltSize));
  const Key lock = TRY(stretch(passphrase, bytes + file.stem().native(), kCacheCost));
  TRY(seal(lock, master.view(), bytes));
  TRY(make_folders(file.parent_path(), 0700));
  return write_private_file(file, bytes);
}

std::size_t characters_in(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) std::ignore = take_character(text);
  return count;
}

}  // namespace

Result<Key> Keyring::master_for(const std::string& name) const {
  if (cache_.empty()) return stretch(passphrase_, salt_of(name), kMasterCost);
  const fs::path file = cache_ / (name.substr(kKeys.size()) + ".key");
  if (const std::optional<Key> cached = TRY(recall(file, passphrase_))) return *cached;
  const Key master = TRY(stretch(passphrase_, salt_of(name), kMasterCost));
  std::ignore = remember(file, passphrase_, master);
  return master;
}

Result<void> Keyring::add(Storage& storage, const std::string& name, const Context& context) {
  constexpr std::size_t kBodySize = kMagic.size() + sizeof(Key);
  constexpr std::size_t kMostBytes = 4096;
  const std::string object = TRY(storage.get(name, 0, kMostBytes, context)).value_or("");
  const std::size_t body_size = object.size() - std::min(object.size(), sizeof(Digest));
  if (object != with_checksum(name, object.substr(0, body_size))) {
    strangers_[name] = true;
    return {};
  }
  if (!object.starts_with(kMagic) || body_size != kBodySize) {
    return fail(ErrorCode::kUnsupported, "the remote was written by a newer release", {},
                "upgrade agents");
  }
  const Key master = TRY(master_for(name));
  if (object == TRY(key_object(name, master))) {
    masters_[name] = {master};
  } else {
    strangers_[name] = false;
  }
  return {};
}

// A label holds the salt, so a record that can be decrypted proves a key as well as its object.
Result<void> Keyring::recover(Storage& storage, const Listing& records, const Context& context) {
  constexpr int kTries = 8;
  int tries = 0;
  for (const auto& [name, size] : records) {
    if (++tries > kTries) break;
    if (size < kLabelSize || size > kMaxRecordSize) continue;
    const std::string object = TRY(storage.get(name, 0, size, context)).value_or("");
    if (object.size() != size) continue;
    const std::string key = key_named_in(std::string_view(object).substr(size - kLabelSize));
    const auto stranger = strangers_.find(key);
    if (masters_.contains(key) || (stranger != strangers_.end() && !stranger->second)) continue;
    masters_[key] = {TRY(master_for(key)), true};
    if (decrypt(name, object)) {
      strangers_.erase(key);
      break;
    }
    masters_.erase(key);
  }
  return {};
}

Result<void> Keyring::load(Storage& storage, const Listing& records, const Context& context) {
  const Listing keys = TRY(list_objects(storage, kKeys, context));
  if (keys.size() > kMostKeys) {
    return fail(ErrorCode::kDamaged, fmt::format("the remote has more than {} keys", kMostKeys),
                "each is an object in " + quote(kKeys), "push to a new remote");
  }
  for (auto& [name, master] : masters_) master.is_damaged |= !keys.contains(name);
  for (const auto& [name, size] : keys) {
    if (!masters_.contains(name) && !strangers_.contains(name)) TRY(add(storage, name, context));
  }
  const auto is_damaged = [](const auto& stranger) { return stranger.second; };
  const bool any_damaged = std::ranges::any_of(strangers_, is_damaged);
  if (any_damaged || (keys.empty() && empty())) TRY(recover(storage, records, context));
  if (!empty() || (keys.empty() && records.empty())) return {};
  if (keys.empty() || any_damaged) {
    return fail(ErrorCode::kDamaged, "cannot decrypt the remote",
                "its object in " + quote(kKeys) + " is damaged or gone, and no record confirms " +
                    "the key",
                "check the key; if the remote holds no checkpoint, empty it and push again");
  }
  return fail(ErrorCode::kPermissionDenied, "the key is wrong",
              "the remote is encrypted with another one", "give the key of its first push");
}

Result<void> Keyring::prepare_to_write(Storage& storage, const Context& context) {
  if (empty()) {
    if (characters_in(passphrase_) < kShortestPassphrase) {
      return fail(
          ErrorCode::kInvalidArgument, "the key is too short for a new remote",
          fmt::format("with fewer than {} characters it is easily guessed", kShortestPassphrase),
          "use a long random text, such as the output of `openssl rand -base64 32`");
    }
    const std::string name = std::string(kKeys) + to_hex(TRY(random_bytes(kSaltSize)));
    const Key master = TRY(master_for(name));
    TRY(load(storage, {}, context));  // That took long, and another machine may have been quicker.
    if (empty()) masters_[name] = {master, true};
  }
  for (auto& [name, master] : masters_) {
    if (master.is_damaged) TRY(storage.put(name, TRY(key_object(name, master.key)), context));
    master.is_damaged = false;
  }
  return {};
}

std::vector<Error> Keyring::damaged() const {
  std::vector<Error> errors;
  const auto note = [&](const std::string& name) {
    errors.push_back(damaged_object(name, "it is gone, or does not match its checksum").value());
  };
  for (const auto& [name, master] : masters_) {
    if (master.is_damaged) note(name);
  }
  for (const auto& [name, is_damaged] : strangers_) {
    if (is_damaged) note(name);
  }
  return errors;
}

Result<ObjectKey> Keyring::new_key(std::string_view name) const {
  if (empty()) return fail(ErrorCode::kInternal, "the remote has no key yet");
  std::string label = std::string(kMagic) + salt_of(masters_.begin()->first);
  label += TRY(random_bytes(kLabelSize - label.size()));
  const Key key = TRY(key_of(name, label));
  return ObjectKey{std::move(label), key};
}

Result<Key> Keyring::key_of(std::string_view name, std::string_view label) const {
  if (label.size() != kLabelSize || !label.starts_with(kMagic)) {
    return damaged_object(name, "it was shortened, or its end was changed");
  }
  const auto master = masters_.find(key_named_in(label));
  if (master == masters_.end()) {
    return damaged_object(name, "it was changed, or was written for another remote or key");
  }
  return derive(master->second.key, fmt::format("object {} {}", name, label));
}

Result<std::vector<std::string>> Keyring::record_names(std::string_view checkpoint_id) const {
  std::vector<std::string> names;
  names.reserve(masters_.size());
  for (const auto& [name, master] : masters_) {
    const Key hidden = TRY(derive(master.key, fmt::format("name {}", checkpoint_id)));
    names.push_back(std::string(kRecords) + to_hex(hidden.view()).substr(0, kNameDigits));
  }
  return names;
}

Result<std::string> Keyring::encrypt(std::string_view name, std::string_view plain) const {
  const ObjectKey key = TRY(new_key(name));
  std::string object;
  TRY(seal(key.key, plain, object));
  return object + key.label;
}

Result<std::string> Keyring::decrypt(std::string_view name, std::string_view object) const {
  const std::size_t size = object.size() - std::min(object.size(), kLabelSize);
  const Key key = TRY(key_of(name, object.substr(size)));
  std::optional<std::string> plain = TRY(unseal(key, 0, object.substr(0, size)));
  if (!plain) return damaged_object(name, kNotAuthentic);
  return std::move(*plain);
}

}  // namespace agents::remote
