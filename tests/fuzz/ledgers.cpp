// The ledger. The input is read as one, as damage to a sound one, and as records with good
// checksums.

#include <set>

#include "base/os/temporary_folder.hpp"
#include "catalog/catalog.hpp"
#include "catalog/ledger.hpp"
#include "target.hpp"

namespace agents::fuzz {
namespace {

using catalog::Ledger;
using Records = std::set<std::string, std::less<>>;

Records read_all(const fs::path& path) {
  Records found;
  const auto keep = [&](std::string_view record) -> Result<void> {
    found.emplace(record);
    return {};
  };
  require(Ledger::open(path, true).value().read({}, UINT64_MAX, keep).has_value());
  return found;
}

void write_all(const fs::path& path, const Records& records) {
  const auto source = [&](const catalog::RecordSink& sink) -> Result<void> {
    for (const std::string& record : records) require(sink(record).has_value());
    return {};
  };
  require(Ledger::replace(path, 1, source).has_value());
}

// No record is ever found that was not written.
void damage(const fs::path& path, const Records& records, std::string_view flips) {
  write_all(path, records);
  require(read_all(path) == records);
  std::string bytes = read_file(path).value();
  for (std::size_t at = 0; at + 1 < flips.size(); at += 2) {
    char& byte = bytes[static_cast<unsigned char>(flips[at]) % bytes.size()];
    byte = static_cast<char>(byte ^ flips[at + 1]);
  }
  require(write_private_file(path, bytes).has_value());
  for (const std::string& record : read_all(path)) require(records.contains(record));
}

// A catalog that comes of it can be listed, or says that it is damaged.
void rebuild(const catalog::Home& home, const Records& records) {
  write_all(home.ledger(), records);
  fs::remove(home.catalog());
  if (!catalog::Catalog::rebuild(home)) return;
  const catalog::Catalog catalog = catalog::Catalog::open(home).value();
  const auto is_answer = [](const auto& list) {
    return list || list.error().code == ErrorCode::kDamaged;
  };
  require(is_answer(catalog.resources()) && is_answer(catalog.user_types()) &&
          is_answer(catalog.remotes()) && is_answer(catalog.projects()) &&
          is_answer(catalog.checkpoints()) && is_answer(catalog.steps()));
}

}  // namespace

void exercise(std::string_view input) {
  static const auto kFolder = TemporaryFolder::create({});
  static const catalog::Home kHome = catalog::Home::open(kFolder.value().path()).value();
  require(write_private_file(kHome.ledger(), input).has_value());
  Records records = read_all(kHome.ledger());
  const std::string_view flips = take_part(input, "\n\n");
  while (!input.empty()) records.emplace(take_part(input, "\n\n"));
  damage(kHome.ledger(), records, flips);
  rebuild(kHome, records);
}

}  // namespace agents::fuzz
