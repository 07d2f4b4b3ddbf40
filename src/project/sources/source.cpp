#include "project/sources/source.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "project/sources/compose.hpp"
#include "project/sources/rails.hpp"

namespace agents::project {

void SourcedDatabase::set(const std::string& field, const Setting& setting,
                          const types::Dotenv& dotenv) {
  variables.insert(setting.variables.begin(), setting.variables.end());
  if (setting.text.empty()) return;
  const auto whole = std::ranges::find_if(
      setting.variables, [&](const auto& name) { return dotenv.own(name) == setting.text; });
  fields[field] = whole == setting.variables.end()
                      ? FieldValue{setting.text}
                      : FieldValue{*whole, FieldValue::Source::kEnvironment};
}

std::string SourcedDatabase::value(std::string_view field, const types::Dotenv& dotenv) const {
  const auto found = fields.find(field);
  if (found == fields.end()) return {};
  const auto& [text, source] = found->second;
  return source == FieldValue::Source::kEnvironment ? dotenv.own(text).value_or("") : text;
}

Result<SourcedDatabase> read_source(const fs::path& root, std::string_view from,
                                    const types::Dotenv& dotenv) {
  const std::size_t colon = from.rfind(':');
  const fs::path file = from.substr(0, colon);
  const std::string_view entry = from.substr(colon + 1);
  std::vector<SourcedDatabase> all;
  if (file.filename().native().starts_with("database.")) {
    all = TRY(read_rails(root, file, entry.substr(0, entry.find('.')), dotenv));
  } else {
    for (ComposeService& service : TRY(read_compose(root, file, dotenv))) {
      all.push_back(std::move(service.database));
    }
  }
  std::vector<std::string> entries;
  for (SourcedDatabase& each : all) {
    if (each.entry != entry) {
      entries.push_back(each.entry);
    } else if (each.problem) {
      return Failure(*each.problem);
    } else {
      return std::move(each);
    }
  }
  return fail(ErrorCode::kNotFound, quote(file.native()) + " has no database " + quote(entry),
              entries.empty() ? "" : "it has " + join(entries, ", "),
              did_you_mean(entry, entries, "correct `from` in agents.yaml"));
}

}  // namespace agents::project
