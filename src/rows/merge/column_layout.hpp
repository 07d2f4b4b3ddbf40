#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rows/merge/table_source.hpp"

namespace agents::rows {

using Fields = std::vector<std::string_view>;

// One column, followed through the three versions of its table.
struct MergedColumn {
  Three<const ColumnShape*> in;   // Null where it is absent.
  Three<std::size_t> place;       // Of its field in each version's rows, if it has one there.
  bool kept = true;               // The result has it,
  Role named_by = Role::kOurs;    // with this version's name
  Role defined_by = Role::kOurs;  // and this one's definition.
  // Ours has dropped it and added one that may be the same under another name.
  bool may_be_renamed = false;

  [[nodiscard]] const std::string& name() const { return in[named_by]->name; }
  [[nodiscard]] const ColumnShape& definition() const { return *in[defined_by]; }
  [[nodiscard]] bool has_field(Role role) const { return in[role] != nullptr && in[role]->stored; }
  [[nodiscard]] std::string_view field(Role role, const Fields& fields) const {
    return place[role] < fields.size() ? fields[place[role]] : kNullField;
  }
};

// The columns of all three versions, and how to tell their rows apart.
struct ColumnLayout {
  std::vector<MergedColumn> columns;  // In the order of the result.
  // Indexes into `columns`. Nothing if the versions disagree on it.
  std::optional<std::vector<std::size_t>> key;

  // Pairs the columns by name, or else by their values. It refers to the source's shapes.
  static Result<ColumnLayout> of(TableSource& source);

  // What a row is matched by: its key, or in a bag all the fields that every version has.
  [[nodiscard]] std::string identity(Role role, const Fields& fields) const;
  [[nodiscard]] static bool is_of_bag(std::string_view identity);
  // The columns that it is made of.
  [[nodiscard]] std::vector<const MergedColumn*> columns_of_identity(Role role,
                                                                     const Fields& fields) const;
  // The fields that both versions have.
  [[nodiscard]] std::string shared_fields(Role role, Role other, const Fields& fields) const;
  // Whether the two have the same fields in the same places.
  [[nodiscard]] bool lines_up(Role one, Role other) const;
};

}  // namespace agents::rows
