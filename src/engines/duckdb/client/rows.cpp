#include "engines/duckdb/client/rows.hpp"

#include "base/errors.hpp"

namespace agents::engines::duckdb {

using c::api;

Rows::Rows(Chunks chunks, ValuePrinter& printer) : chunks_(std::move(chunks)), printer_(printer) {
  for (c::Index i = 0; i < api().column_count(chunks_.outcome()); ++i) {
    types_.emplace_back(api().column_logical_type(chunks_.outcome(), i));
  }
}

c::ReturnType Rows::kind() {
  return api().result_return_type(*chunks_.outcome());
}

Result<ResultColumns> Rows::columns() {
  ResultColumns columns{.types = TRY(printer_.names_of(types_))};
  for (c::Index i = 0; i < types_.size(); ++i) {
    columns.names.emplace_back(api().column_name(chunks_.outcome(), i));
  }
  return columns;
}

Result<bool> Rows::next(Row& row) {
  if (at_ == size_ && !TRY(fetch())) return false;
  row.resize(cells_.size());
  for (std::size_t i = 0; i < cells_.size(); ++i) row[i] = cells_[i].at(at_);
  ++at_;
  return true;
}

Result<bool> Rows::fetch() {
  at_ = size_ = 0;
  cells_.clear();
  chunk_ = TRY(chunks_.next());
  if (chunk_.get() == nullptr) return false;
  c::Index spelled = 0;
  for (c::Index i = 0; i < types_.size(); ++i) {
    const c::TypeId type = api().get_type_id(types_[i].get());
    if (!is_plain(type) && spelled == 0) text_ = TRY(printer_.text_of(chunk_.get(), types_));
    cells_.emplace_back(type, is_plain(type) ? api().data_chunk_get_vector(chunk_.get(), i)
                                             : api().data_chunk_get_vector(text_.get(), spelled++));
  }
  size_ = api().data_chunk_get_size(chunk_.get());
  return size_ > 0;
}

std::string text_in(const Value& value) {
  return std::holds_alternative<Null>(value) ? std::string() : to_text(value);
}

std::int64_t integer_in(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  const auto* number = std::get_if<std::int64_t>(&value);
  return number == nullptr ? 0 : *number;
}

}  // namespace agents::engines::duckdb
