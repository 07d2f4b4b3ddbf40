#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engines/postgres/restore/row_changes.hpp"

namespace agents::engines::postgres {

// The unique indexes and foreign keys of some tables, as far as they decide how rows are written.
class Keys {
 public:
  // One column of a foreign key, between two tables that hold rows.
  struct Reference {
    std::string child;  // The tables' ids.
    std::string parent;
    std::string child_column;
    std::string parent_column;
    bool acts = false;  // It cascades, or sets a value.
  };

  // A value that no row has. Neither way suits every column.
  enum class Spare { kNullOrHigh, kLow };

  static Result<Keys> read(Link& link, std::span<const RowSync> tables);

  // Those from and to the tables.
  [[nodiscard]] const std::vector<Reference>& references() const { return references_; }
  // Whether the table has a unique or exclusion constraint that a trigger checks.
  [[nodiscard]] bool has_deferrable(const std::string& oid) const {
    return deferrable_.contains(oid);
  }
  // By the primary key, or else by a unique index.
  [[nodiscard]] RowChanges::Pairing pairing(const RowSync& table) const;
  // Such that no update changes a column of a unique index.
  [[nodiscard]] RowChanges::Pairing strict_pairing(const RowSync& table) const;
  // For RowStatement::add_assignments(): spare values for the unique columns that are updated.
  [[nodiscard]] std::string spare_values(const RowChanges& changes, Spare spare) const;

 private:
  struct Column {
    bool is_unique = false;    // A unique index or an exclusion constraint uses it.
    bool identifies = false;   // It is part of the best plain unique index.
    bool is_constant = false;  // GENERATED ALWAYS AS IDENTITY, which no UPDATE can set.
    bool is_nullable = false;
    std::string category;  // As in pg_type.
  };

  const Column& column(const LiveTable& table, std::size_t index) const;
  std::vector<std::size_t> those(const LiveTable& table, bool Column::* property) const;

  std::map<std::pair<std::string, std::string>, Column>
      columns_;  // By the table's id and the name.
  std::vector<Reference> references_;
  std::set<std::string> deferrable_;
};

}  // namespace agents::engines::postgres
