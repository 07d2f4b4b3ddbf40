#pragma once

#include <set>
#include <string>

#include "agents/merge.hpp"
#include "base/three.hpp"
#include "engines/postgres/checkpoint/capture.hpp"
#include "engines/postgres/schema/entry_index.hpp"

namespace agents::engines::postgres {

using Item = EntryIndex::Item;

// One of the states in a merge.
struct Version {
  rows::Snapshot snapshot;
  CapturePoint point;
  EntryIndex entries;
};

// The three states of a database that are to be merged.
class Versions : public Three<Version> {
 public:
  // The entries of the base and theirs are spelled as those of ours.
  static Result<Versions> load(const Three<const Manifest*>& manifests, ChunkStore& store);

  // Whether all three could have captured it. If not, it stays as ours has it.
  [[nodiscard]] bool all_know(const Entry& entry) const;
  [[nodiscard]] bool all_know(const std::string& table_or_counter) const;

  [[nodiscard]] Three<const Item*> items(const std::string& key) const;
  // That side's entry as the other side has it; null unless its text is the same. It may need other
  // things there, as a sequence does whose table was renamed.
  [[nodiscard]] const Item* twin_of(const Item& item, Role side) const;
  [[nodiscard]] Three<const rows::Table*> rows_of(const std::string& table) const;
  // What a selection or a pattern may call the table: a partition goes by its parents' names too.
  [[nodiscard]] std::vector<std::string> names_of(const std::string& table) const;

 private:
  std::set<std::string> spared_;  // The identities of entries of ours that another cannot have.
};

// True if either lacks the table or has left its rows out.
[[nodiscard]] bool rows_agree(const rows::Table* one, const rows::Table* other);

// The definitions as a conflict shows them. They hold no secret, but differ if the secrets do.
[[nodiscard]] Three<std::optional<std::string>> shown_texts(const Three<const Item*>& items);

}  // namespace agents::engines::postgres
