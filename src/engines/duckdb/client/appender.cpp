#include "engines/duckdb/client/appender.hpp"

#include "base/errors.hpp"

namespace agents::engines::duckdb {

using c::api;

Result<Appender> Appender::open(const Instance& instance, const std::string& table) {
  Appender made;
  made.link_ = TRY(instance.connect());
  TRY(made.check(api().appender_create_ext(made.link_->handle(), "memory", "main", table.c_str(),
                                           made.appender_.out())));
  return made;
}

Result<void> Appender::add(std::span<const std::optional<std::string>> cells) {
  for (const std::optional<std::string>& cell : cells) {
    TRY(check(cell ? api().append_varchar_length(appender_.get(), cell->data(), cell->size())
                   : api().append_null(appender_.get())));
  }
  return check(api().appender_end_row(appender_.get()));
}

Result<void> Appender::flush() {
  return check(api().appender_flush(appender_.get()));
}

Result<void> Appender::check(c::State state) const {
  if (state == c::State::kSuccess) return {};
  return engine_failure(api().appender_error(appender_.get()));
}

}  // namespace agents::engines::duckdb
