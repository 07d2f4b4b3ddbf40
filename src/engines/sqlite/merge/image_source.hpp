#pragma once

#include <map>
#include <optional>
#include <string>

#include "engines/sqlite/merge/versions.hpp"

namespace agents::engines::sqlite {

// The three versions of one table, which ours and theirs have.
class ImageSource final : public rows::TableSource {
 public:
  // The versions must outlive it.
  static Result<ImageSource> open(Versions& versions, const std::string& key);

  // If the base lacks the table, it is described as ours.
  [[nodiscard]] const Table& table(Role role) const { return tables_[role]; }
  [[nodiscard]] bool has_base() const { return has_base_; }
  Result<Ranges> ranges(Extent extent);

  [[nodiscard]] const rows::TableShape& shape(Role role) const override {
    return tables_[role].shape;
  }
  Result<void> read(Role role, Extent extent, const rows::LineSink& sink) override;
  Result<std::optional<std::string>> default_of(Role role,
                                                const rows::ColumnShape& column) override;
  [[nodiscard]] Value value_of(Role role, const rows::ColumnShape& column,
                               std::string_view field) const override;
  Result<std::vector<bool>> match(Role role, const std::string& condition,
                                  std::span<const std::string_view> lines) override;

 private:
  // A table with just one column, since the column's type can convert its default.
  struct Filler {
    sqlite_api::Database database;
    sqlite_api::Statement insert;
    sqlite_api::Statement select;
  };

  ImageSource(Versions& versions, std::string key) : versions_(&versions), key_(std::move(key)) {}

  static Result<Filler> make_filler(const Table& table, const rows::ColumnShape& column);
  Result<void> find_matches(const std::string& condition);
  Result<void> find_matches_in(Role role, const std::string& condition);

  Versions* versions_;
  std::string key_;
  Three<Table> tables_;
  bool has_base_ = true;
  std::map<const rows::ColumnShape*, Result<Filler>> fillers_;
  std::optional<sqlite_api::Database> matches_;  // The fingerprints of the lines that match.
};

}  // namespace agents::engines::sqlite
