// A remote's formats. The input is read as each of them, both as it lies there and as somebody who
// has the key could have written it.

#include "base/os/paths.hpp"
#include "base/os/temporary_folder.hpp"
#include "remote/cache.hpp"
#include "remote/layout.hpp"
#include "remote/walk.hpp"
#include "target.hpp"

namespace agents::fuzz {
namespace {

struct Place {
  TemporaryFolder folder = TemporaryFolder::create({}).value();
  std::unique_ptr<remote::Storage> storage = remote::folder_storage(folder.path());
  remote::Keyring keys{"a long enough key", {}};

  Place() { require(keys.prepare_to_write(*storage, {}).has_value()); }
};

const Place& place() {
  static const Place kPlace;
  return kPlace;
}

// What is accepted is written back in a form that means the same.
void expect_stable(std::string_view input, auto decode, auto encode) {
  const auto value = decode(input);
  require(value || value.error().code == ErrorCode::kDamaged);
  if (value) require(encode(decode(encode(*value)).value()) == encode(*value));
}

void read_as_pack(const std::string& name, const std::string& bytes) {
  const fs::path file = place().folder.path() / name;
  require(make_folders(file.parent_path()) &&
          File::open(file, O_WRONLY | O_CREAT | O_TRUNC).value().write(bytes));
  const auto pack = read_table(*place().storage, place().keys, name, bytes.size(), {});
  require(pack ? pack->has_value() : pack.error().code == ErrorCode::kDamaged);
  if (!pack) return;
  for (const remote::Pack::Entry& entry : (*pack)->entries) {
    require(std::uint64_t{entry.offset} + entry.length <= bytes.size());
  }
}

void read_as_objects(std::string_view input) {
  const std::string name = std::string(remote::kPacks) + std::string(remote::kNameDigits, '0');
  const remote::Keyring& keys = place().keys;
  const remote::ObjectKey key = keys.new_key(name).value();
  const std::string labelled = std::string(input) + key.label;
  require(!keys.decrypt(name, input) && !keys.decrypt(name, labelled));
  require(keys.decrypt(name, keys.encrypt(name, input).value()) == input);
  read_as_pack(name, std::string(input));
  read_as_pack(name, labelled);

  // Room for chunks, a table, and the number of its entries.
  const std::string_view count = input.substr(0, 4);
  std::string pack(2 * remote::kTagSize, '\0');
  require(seal(key.key, input.substr(count.size()), pack) && seal(key.key, count, pack));
  read_as_pack(name, pack + key.label);
}

}  // namespace

void exercise(std::string_view input) {
  expect_stable(input, remote::decode_checkpoint, remote::encode_checkpoint);
  expect_stable(input, remote::decode_removal, remote::encode_removal);
  expect_stable(input, remote::decode_cache, remote::encode_cache);
  if (const auto node = remote::decode_links(input)) {
    require((node->nodes.size() + node->chunks.size()) * sizeof(Digest) < input.size());
  }
  read_as_objects(input);
}

}  // namespace agents::fuzz
