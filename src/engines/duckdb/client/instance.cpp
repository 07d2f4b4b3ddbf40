#include "engines/duckdb/client/instance.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::duckdb {
namespace {

using c::api;
using Config = c::Handle<c::Config, &c::Api::destroy_config>;

Result<void> set(const Config& config, std::initializer_list<Instance::Option> options) {
  for (const auto& [name, value] : options) {
    if (api().set_config(config.get(), name, value) == c::State::kSuccess) continue;
    return fail(ErrorCode::kEngine, "DuckDB refused the setting " + quote(name));
  }
  return {};
}

}  // namespace

Result<Instance> Instance::open(const fs::path& path, const fs::path& scratch,
                                std::initializer_list<Option> options) {
  TRY(c::load());
  Instance instance(TRY(TemporaryFolder::create(scratch)));
  Config config;
  api().create_config(config.out());
  const fs::path nowhere = instance.folder() / "no-extensions";
  TRY(set(config, {{"autoinstall_known_extensions", "false"},
                   {"autoload_known_extensions", "false"},
                   {"autoinstall_extension_repository", nowhere.c_str()},
                   {"custom_extension_repository", nowhere.c_str()},
                   {"temp_directory", (instance.folder() / "spill").c_str()}}));
  TRY(set(config, options));

  char* error = nullptr;
  if (api().open_ext(path.c_str(), instance.database_.out(), config.get(), &error) ==
      c::State::kError) {
    const std::unique_ptr<char, void (*)(void*)> message(error, api().free);
    return engine_failure(message.get());
  }
  instance.printer_ = TRY(ValuePrinter::attach(instance.database_.get()));
  instance.link_ = TRY(Link::connect(instance.database_.get()));
  return instance;
}

Result<Rows> Instance::start(const Link::Prepared& statement, Delivery delivery) const {
  return Rows(TRY(link_->start(statement, delivery)), *printer_);
}

Result<void> Instance::run(const std::string& sql) const {
  return for_each(sql, [](Row& /*row*/) { return Result<void>(); });
}

Result<void> Instance::for_each(const std::string& sql,
                                const std::function<Result<void>(Row&)>& visit,
                                Link* session) const {
  Link& link = session != nullptr ? *session : *link_;
  Rows rows = rows_of(TRY(link.start(TRY(link.prepare(sql)), Delivery::kWhole)));
  for (Row row; TRY(rows.next(row));) TRY(visit(row));
  return {};
}

Result<std::vector<Row>> Instance::all(const std::string& sql, Link* session) const {
  std::vector<Row> found;
  const auto keep = [&](Row& row) -> Result<void> {
    found.push_back(row);
    return {};
  };
  TRY(for_each(sql, keep, session));
  return found;
}

Result<void> Instance::stream(const std::string& query,
                              const std::function<Result<void>(Row&)>& visit,
                              const Context& context) const {
  const std::unique_ptr<Link> link = TRY(connect());
  const std::stop_callback on_stop(context.stop_token(), [&] { link->interrupt(true); });
  Rows rows = rows_of(TRY(link->start(TRY(link->prepare(query)), Delivery::kStreamed)));
  for (Row row; TRY(rows.next(row));) TRY(visit(row));
  return {};
}

Result<Value> Instance::value(const std::string& sql) const {
  const std::vector<Row> rows = TRY(all(sql));
  return rows.empty() ? Value() : rows.front().front();
}

}  // namespace agents::engines::duckdb
