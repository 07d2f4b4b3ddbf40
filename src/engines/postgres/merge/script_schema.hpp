#pragma once

#include <set>
#include <string>

#include "engines/postgres/merge/script_entries.hpp"
#include "engines/postgres/restore/schema_plan.hpp"

namespace agents::engines::postgres {

// The definitions' part of a script. Unlike a restore it cannot try again, so it alters only what
// surely can be. What would act on the rows, or reject them halfway, is dropped and made again.
class ScriptSchema {
 public:
  // Both must outlive it.
  ScriptSchema(const Version& from, const Version& to, ScriptTarget target);
  ScriptSchema(const ScriptSchema&) = delete;
  ScriptSchema& operator=(const ScriptSchema&) = delete;
  ~ScriptSchema() = default;

  // Whether the script creates that table, view or sequence.
  [[nodiscard]] bool creates(const std::string& name) const { return created_.contains(name); }
  // Whether the table must be emptied and filled, as its values may name an object that is made
  // anew.
  [[nodiscard]] bool refills(const std::string& name) const { return refilled_.contains(name); }
  // The tables whose rows differ, and those.
  [[nodiscard]] const std::set<std::string>& written() const { return written_; }
  // Whether its rows follow indexes(), since their values may name one.
  [[nodiscard]] bool awaits_indexes(const rows::Table& table) const;

  // In this order. They give no password away: see EntrySpeller.
  [[nodiscard]] Result<std::string> before_rows() const;
  [[nodiscard]] Result<std::string> indexes() const;
  [[nodiscard]] Result<std::string> after_rows() const;

 private:
  void note_written(const std::string& table);
  [[nodiscard]] Result<std::string> creation_of(const std::vector<const Entry*>& entries) const;
  void plan(const Version& from);
  [[nodiscard]] bool remakes_what_values_name() const;
  [[nodiscard]] bool is_in_the_way(const Item& item) const;
  [[nodiscard]] bool goes_with_its_parent(const Entry& entry) const;
  [[nodiscard]] std::string row_security(std::string_view setting) const;

  const Version& to_;
  EntrySpeller speller_;
  std::set<std::string> written_;
  std::set<std::string> families_;  // Those, and the tables that they are partitions of.
  Entries present_;                 // The plan points into these two.
  Entries target_;
  SchemaPlan plan_;
  std::set<std::string> created_;
  std::set<std::string> refilled_;
};

}  // namespace agents::engines::postgres
