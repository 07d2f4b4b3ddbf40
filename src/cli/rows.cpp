#include "cli/rows.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "cli/at.hpp"
#include "output/table.hpp"

namespace agents::cli {
namespace {

constexpr std::string_view kCutShort =
    "there are more rows; raise --max-rows, or page with LIMIT and OFFSET";

class TablePrinter final : public RowSink {
 public:
  explicit TablePrinter(Console& console) : console_(console) {}

  Result<void> begin(const ResultColumns& columns) override {
    if (!columns.names.empty()) table_ = output::Table(columns.names);
    return {};
  }

  Result<void> row(const Row& row) override {
    std::vector<std::string> cells;
    for (const Value& value : row) {
      if (std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value)) {
        table_.align_right(cells.size());
      }
      cells.push_back(to_text(value));
    }
    table_.add(cells);
    ++count_;
    return {};
  }

  Result<void> end(bool truncated) override {
    console_.print(table_.render(console_.style()));
    console_.say("(" + count_of(count_, "row") + ")");
    if (truncated) console_.warn(kCutShort);
    return {};
  }

 private:
  Console& console_;
  output::Table table_;
  std::uint64_t count_ = 0;
};

// Whether a spreadsheet might run it. Engines give a decimal as text, so "-1.50" must pass.
bool looks_like_formula(std::string_view text) {
  constexpr std::array<std::string_view, 8> kSigns = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  if (text.find_first_of("\t\r\n") == 0) return true;
  if (text.starts_with('-') && text.find_first_not_of("0123456789.", 1) == std::string_view::npos &&
      std::ranges::count(text, '.') <= 1) {
    return false;
  }
  return std::ranges::any_of(kSigns, [&](auto sign) { return trim(text).starts_with(sign); });
}

// RFC 4180, with LF line ends. NULL is an empty field, and empty text is "".
class CsvPrinter final : public RowSink {
 public:
  explicit CsvPrinter(Console& console) : console_(console) {}

  Result<void> begin(const ResultColumns& columns) override {
    return columns.names.empty() ? Result<void>()
                                 : row({columns.names.begin(), columns.names.end()});
  }

  Result<void> row(const Row& row) override {
    std::string line;
    for (const Value& value : row) {
      if (&value != row.data()) line += ',';
      if (!std::holds_alternative<Null>(value)) line += field(value);
    }
    if (console_.style().terminal) line = printable(line, Layout::kKeepLinesAndTabs);
    console_.print((line.empty() ? "\"\"" : line) + "\n");  // Readers skip an empty line.
    return console_.status();
  }

  Result<void> end(bool truncated) override {
    if (truncated) console_.warn(kCutShort);
    return {};
  }

 private:
  static std::string field(const Value& value) {
    std::string text = to_text(value);
    if (!std::holds_alternative<std::string>(value)) return text;
    if (looks_like_formula(text)) text.insert(0, "'");  // Which keeps it text.
    if (!text.empty() && text.find_first_of(",;\"\r\n\t") == std::string::npos) return text;
    return "\"" + replace_all(text, "\"", "\"\"") + "\"";
  }

  Console& console_;
};

class JsonPrinter final : public RowSink {
 public:
  JsonPrinter(Console& console, std::optional<Moment> moment)
      : console_(console), moment_(std::move(moment)) {}

  Result<void> begin(const ResultColumns& columns) override {
    json_.begin_object()
        .key("columns")
        .texts(columns.names)
        .key("column_types")
        .texts(columns.types);
    json_.key("rows").begin_array();
    return {};
  }

  Result<void> row(const Row& row) override {
    json_.array(row, [](JsonWriter& json, const Value& value) { json.cell(value); });
    console_.print(json_.take());
    ++count_;
    return console_.status();
  }

  Result<void> end(bool truncated) override {
    json_.end_array().key("truncated").boolean(truncated);
    write_at(json_, moment_);
    if (console_.json()) {
      json_.key("success").boolean(true).key("message").text(count_of(count_, "row"));
    }
    console_.print(json_.end_object().take() + "\n");
    return {};
  }

 private:
  Console& console_;
  std::optional<Moment> moment_;
  JsonWriter json_;
  std::uint64_t count_ = 0;
};

}  // namespace

std::unique_ptr<RowSink> row_printer(std::string_view format, Console& console,
                                     const std::optional<Moment>& moment) {
  if (format == "json") return std::make_unique<JsonPrinter>(console, moment);
  if (format == "csv") return std::make_unique<CsvPrinter>(console);
  return std::make_unique<TablePrinter>(console);
}

}  // namespace agents::cli
