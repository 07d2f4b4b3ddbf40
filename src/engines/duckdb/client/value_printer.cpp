#include "engines/duckdb/client/value_printer.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/duckdb/client/values.hpp"

namespace agents::engines::duckdb {
namespace {

using c::api;

constexpr const char* kFunction = "agents_result";

}  // namespace

Result<std::unique_ptr<ValuePrinter>> ValuePrinter::attach(c::Database* database) {
  auto printer = std::make_unique<ValuePrinter>();
  printer->link_ = TRY(Link::connect(database));
  const c::Handle<c::TableFunction, &c::Api::destroy_table_function> function(
      api().create_table_function());
  api().table_function_set_name(function.get(), kFunction);
  api().table_function_set_extra_info(function.get(), printer.get(), nullptr);
  api().table_function_set_bind(function.get(), bind);
  api().table_function_set_init(function.get(), [](c::InitInfo* /*info*/) {});
  api().table_function_set_function(function.get(), feed);
  if (api().register_table_function(printer->link_->handle(), function.get()) == c::State::kError) {
    return fail(ErrorCode::kEngine, "DuckDB refused the function that turns values into text");
  }
  return printer;
}

Result<std::vector<std::string>> ValuePrinter::names_of(std::span<const c::OwnedType> types) {
  const std::scoped_lock lock(mutex_);
  types_ = types;
  auto described = link_->start(fmt::format("DESCRIBE FROM system.main.{}()", kFunction));
  types_ = {};
  Chunks chunks = TRY(std::move(described));
  std::vector<std::string> names;
  while (true) {
    const auto next = chunks.next();
    if (!next) return Failure(next.error());
    const c::OwnedChunk& chunk = *next;
    if (chunk.get() == nullptr) return names;
    const Cells cells(c::TypeId::kVarchar, api().data_chunk_get_vector(chunk.get(), 1));
    for (std::size_t row = 0; row < api().data_chunk_get_size(chunk.get()); ++row) {
      names.push_back(to_text(cells.at(row)));
    }
  }
}

Result<c::OwnedChunk> ValuePrinter::text_of(c::Chunk* chunk, std::span<const c::OwnedType> types) {
  std::vector<std::string> casts;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (!is_plain(api().get_type_id(types[i].get()))) casts.push_back(fmt::format("c{}::TEXT", i));
  }
  const std::scoped_lock lock(mutex_);
  types_ = types;
  waiting_ = chunk;
  auto text =
      link_->start(fmt::format("SELECT {} FROM system.main.{}()", join(casts, ", "), kFunction))
          .and_then([](Chunks chunks) { return chunks.next(); });
  types_ = {};
  waiting_ = nullptr;
  if (!text || (text->get() != nullptr &&
                api().data_chunk_get_size(text->get()) == api().data_chunk_get_size(chunk))) {
    return text;
  }
  return fail(ErrorCode::kInternal, "DuckDB gave text for only some of the rows");
}

void ValuePrinter::bind(c::BindInfo* info) {
  const auto& self = *static_cast<ValuePrinter*>(api().bind_get_extra_info(info));
  for (std::size_t i = 0; i < self.types_.size(); ++i) {
    api().bind_add_result_column(info, fmt::format("c{}", i).c_str(), self.types_[i].get());
  }
}

void ValuePrinter::feed(c::FunctionInfo* info, c::Chunk* output) {
  auto& self = *static_cast<ValuePrinter*>(api().function_get_extra_info(info));
  c::Chunk* chunk = std::exchange(self.waiting_, nullptr);
  if (chunk == nullptr) return;
  for (std::size_t i = 0; i < self.types_.size(); ++i) {
    api().vector_reference_vector(api().data_chunk_get_vector(output, i),
                                  api().data_chunk_get_vector(chunk, i));
  }
  api().data_chunk_set_size(output, api().data_chunk_get_size(chunk));
}

}  // namespace agents::engines::duckdb
