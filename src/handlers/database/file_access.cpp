#include "handlers/database/file_access.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "engines/duckdb/sql/dialect.hpp"
#include "engines/duckdb/sql/file_names.hpp"
#include "handlers/database/data_files.hpp"

namespace agents::handlers {
namespace {

using engines::duckdb::Mention;

constexpr std::size_t kMaxPathsInSql = 1000;

// One that is missing or broken has none, and is the business of the real connection.
Result<std::string> views_and_macros(const engines::Engine& engine, const HandlerConfig& config,
                                     const Context& context) {
  const auto objects = engine.driver()
                           .connect(config, sql::Access::kRead, context)
                           .and_then([](const auto& session) { return session->schema(); });
  if (!objects && objects.error().code == ErrorCode::kNotFound) return "";
  std::string text;
  for (const sql::SchemaObject& object : TRY(objects)) {
    if (object.type != "table") text += object.definition + ";\n";
  }
  return text;
}

class Admission {
 public:
  Admission(const HandlerConfig& config, const Context& context)
      : config_(config), context_(context) {}

  [[nodiscard]] const std::set<fs::path>& granted() const { return granted_; }

  // Grants what the SQL names. `may_respell` if it is yet to be run.
  Result<std::string> admit(std::string_view sql, bool may_respell) {
    std::string text;
    for (const Mention& mention : engines::duckdb::mentions_in(sql, names_data_file)) {
      const std::string path = TRY(grant(mention, may_respell && mention.is_read));
      if (path == mention.path) continue;
      const auto start = static_cast<std::size_t>(mention.text.data() - sql.data());
      text.append(sql.substr(0, start)).append(engines::duckdb::literal(path));
      sql.remove_prefix(start + mention.text.size());
    }
    return text.append(sql);
  }

 private:
  // The path for the SQL to have.
  Result<std::string> grant(const Mention& mention, bool may_respell) {
    const auto key = std::tuple(mention.path, may_respell, mention.is_stored);
    if (const auto known = spellings_.find(key); known != spellings_.end()) return known->second;
    if (!mention.is_read && spellings_.size() >= kMaxPathsInSql) return mention.path;
    const DataFiles found =
        may_respell ? TRY(find_data_files(config_, mention.path, mention.is_stored, context_))
                    : data_files_here(config_, mention.path, context_);
    std::string path = mention.path;
    if (!found.files.empty()) {
      std::error_code ignored;
      if (found.pattern != fs::absolute(path, ignored)) path = found.pattern;
      granted_.insert(found.pattern);
      granted_.insert(found.files.begin(), found.files.end());
    }
    return spellings_[key] = path;
  }

  const HandlerConfig& config_;
  const Context& context_;
  std::map<std::tuple<std::string, bool, bool>, std::string> spellings_;
  std::set<fs::path> granted_;
};

}  // namespace

bool reads_data_files(const engines::Engine& engine, const HandlerConfig& config) {
  return config.confined && engine.name() == "duckdb" &&
         std::ranges::any_of(config.readable, [](const auto& each) { return !each.path.empty(); });
}

Result<AdmittedSql> admit_data_files(const engines::Engine& engine, const HandlerConfig& config,
                                     std::string_view sql, const Context& context) {
  AdmittedSql admitted{config, std::string(sql)};
  admitted.config.readable.clear();
  const Result<std::string> decoded = to_utf8(sql);
  const Result<std::string> stored = views_and_macros(engine, admitted.config, context);
  if (!stored && stored.error().code == ErrorCode::kBusy) return Failure(stored.error());
  if (!decoded || !stored || engines::duckdb::may_log_to_file(*decoded) ||
      engines::duckdb::may_log_to_file(*stored)) {
    return admitted;
  }
  Admission admission(config, context);
  TRY(admission.admit(*stored, false));
  admitted.text = TRY(admission.admit(*decoded, true));
  for (const fs::path& path : admission.granted()) admitted.config.readable.push_back({path});
  return admitted;
}

}  // namespace agents::handlers
