#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "remote/cipher.hpp"
#include "remote/storage.hpp"

namespace agents::remote {

// Every encrypted object ends with a label: the format, its master key's salt, and random bytes.
inline constexpr std::size_t kLabelSize = 48;

// What one object is encrypted with.
struct ObjectKey {
  std::string label;
  Key key;
};

// The master keys that a passphrase gives for a remote. There is one, unless several machines made
// the first push at the same moment. The const methods are safe to call from several threads.
class Keyring {
 public:
  // Stretching the passphrase takes long, so its result is kept in `cache`, unless that is empty.
  Keyring(std::string passphrase, std::filesystem::path cache)
      : passphrase_(std::move(passphrase)), cache_(std::move(cache)) {}

  // Fails with kPermissionDenied if the passphrase is wrong. A key whose object is damaged or gone
  // is tried on one of the `records`.
  Result<void> load(Storage& storage, const Listing& records, const Context& context);
  // Gives a new remote its key, and writes the objects of damaged() again.
  Result<void> prepare_to_write(Storage& storage, const Context& context);

  [[nodiscard]] bool empty() const { return masters_.empty(); }
  // What is wrong with the keys' objects.
  [[nodiscard]] std::vector<Error> damaged() const;
  // Whether some machine writes there with another passphrase.
  [[nodiscard]] bool has_strangers() const { return !strangers_.empty(); }

  Result<ObjectKey> new_key(std::string_view name) const;
  // Fails with kDamaged unless the label is one of this remote.
  Result<Key> key_of(std::string_view name, std::string_view label) const;
  // The names that a checkpoint's record can have. A new one takes the first.
  Result<std::vector<std::string>> record_names(std::string_view checkpoint_id) const;

  // For objects that are read whole.
  Result<std::string> encrypt(std::string_view name, std::string_view plain) const;
  Result<std::string> decrypt(std::string_view name, std::string_view object) const;

 private:
  struct Master {
    Key key;
    bool is_damaged = false;  // Its object is.
  };

  Result<void> add(Storage& storage, const std::string& name, const Context& context);
  Result<void> recover(Storage& storage, const Listing& records, const Context& context);
  Result<Key> master_for(const std::string& name) const;

  std::string passphrase_;
  std::filesystem::path cache_;
  // All by the name of the key's object.
  std::map<std::string, Master, std::less<>> masters_;
  std::map<std::string, bool, std::less<>> strangers_;  // True if its object is damaged.
};

}  // namespace agents::remote
