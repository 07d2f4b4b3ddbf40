#include "types/variables/dotenv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/pasted_text.hpp"
#include "base/small_file.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "types/variables/expansion.hpp"

namespace agents::types {
namespace {

constexpr auto kNotThere = std::string_view::npos;
constexpr std::size_t kLargestValues = std::size_t{4} << 20U;

// An assignment as it is written.
struct Written {
  Dotenv::Assignment assignment;
  char quote = '\0';
};

void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// Takes `export NAME =` or `NAME: `. Empty if the line starts otherwise.
std::string take_name(std::string_view& text) {
  std::string_view rest = text;
  if (rest.starts_with("export ") || rest.starts_with("export\t")) rest.remove_prefix(6);
  skip_blanks(rest);
  const auto* end = std::ranges::find_if_not(
      rest, [](char c) { return is_alphanumeric(c) || contains("_.-", c); });
  std::string name(rest.begin(), end);
  rest.remove_prefix(name.size());
  skip_blanks(rest);
  if (name.empty() || !(rest.starts_with('=') || rest.starts_with(": "))) return {};
  text = rest.substr(1);
  return name;
}

// The quote that ends a value has nothing but a comment after it.
std::size_t closing_quote(std::string_view text) {
  const char quote = text.front();
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (text[at] == quote) {
      std::string_view rest = text.substr(at + 1);
      skip_blanks(rest);
      if (rest.empty() || rest.find_first_of("#\n") == 0) return at;
      if (text[at - 1] != '\\') break;
    }
  }
  return kNotThere;
}

void take_value(std::string_view& text, Written& written) {
  std::string_view start = text;
  skip_blanks(start);
  if (start.find_first_of("\"'`") != 0) {
    const std::string_view line = take_line(text);
    written.assignment.value = trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
    return;
  }
  written.quote = start.front();
  const std::size_t end = closing_quote(start);
  if (end == kNotThere) {
    written.assignment.flaw = "its quote is not closed, or more than a comment follows it";
  } else {
    written.assignment.value = start.substr(1, end - 1);
    text = start.substr(end);
  }
  take_line(text);
}

std::vector<Written> scan(std::string_view text, std::string& oddity) {
  std::vector<Written> all;
  for (std::size_t line = 1; !text.empty();) {
    const std::string_view start = text;
    skip_blanks(text);
    if (std::string name = take_name(text); !name.empty()) {
      take_value(text, all.emplace_back(Written{{.name = std::move(name), .line = line}}));
    } else if (const auto odd = trim(take_line(text));
               !odd.empty() && !odd.starts_with('#') && oddity.empty()) {
      oddity = fmt::format("line {} is not NAME=VALUE", line);
      if (const auto advice = advice_on_pasting(odd)) oddity += ": " + *advice;
    }
    line += static_cast<std::size_t>(
        std::ranges::count(start.substr(0, start.size() - text.size()), '\n'));
  }
  return all;
}

// Gives nothing once the values together are too large.
std::optional<Dotenv::Assignment> expanded(const Written& written, const Lookup& lookup,
                                           std::size_t& total) {
  Dotenv::Assignment assignment = written.assignment;
  if (written.quote == '\'') {
    assignment.value = replace_all(assignment.value, "\\'", "'");
    return assignment;
  }
  auto value =
      expand(assignment.value, written.quote == '"' ? Quoting::kDouble : Quoting::kBare, lookup);
  total += value ? value->size() : kLargestValues + 1;
  if (total > kLargestValues) return std::nullopt;
  assignment.value = std::move(*value);
  return assignment;
}

}  // namespace

Result<Dotenv> Dotenv::parse(std::string_view bytes) {
  // A password may be in any encoding, so its bytes stay.
  const std::string text = replace_all(replace_all(TRY(to_utf8(bytes)), "\r\n", "\n"), "\r", "\n");
  if (contains(text, '\0')) {
    return fail(ErrorCode::kInvalidArgument, "it is not plain text",
                "it holds a NUL byte, as UTF-16 without a byte-order mark does",
                "save it as UTF-8");
  }
  Dotenv result;
  std::string oddity;
  const std::vector<Written> all = scan(text, oddity);
  // The second round lets a value refer to one further down.
  for (int round = 0; round < 2; ++round) {
    const Dotenv ahead = std::exchange(result, Dotenv());
    std::size_t total = 0;
    for (const Written& written : all) {
      std::set<std::string> borrowed;
      const auto lookup = [&](const std::string& name) {
        const bool looks_ahead = !result.own(name) && name != written.assignment.name;
        return (looks_ahead ? ahead : result).lend(name, borrowed);
      };
      auto assignment = expanded(written, lookup, total);
      if (!assignment) {
        return fail(ErrorCode::kInvalidArgument, "its variables expand beyond the limit",
                    fmt::format("at line {}, a value is over 1 MiB, all are over 4 MiB, or "
                                "defaults nest over 16 deep",
                                written.assignment.line),
                    "check that this is the right file");
      }
      assignment->borrowed = std::move(borrowed);
      result.latest_[assignment->name] = result.assignments_.size();
      result.assignments_.push_back(std::move(*assignment));
    }
    if (!contains(text, '$')) break;
  }
  result.oddity_ = std::move(oddity);
  return result;
}

Result<Dotenv> Dotenv::read(const fs::path& file) {
  Dotenv result;
  std::error_code ignored;
  if (const fs::file_type type = fs::status(file, ignored).type();
      !file.empty() && type != fs::file_type::not_found) {
    const std::string headline = "cannot use " + quote(file.native());
    // A pipe would keep every command waiting.
    if (type != fs::file_type::regular && type != fs::file_type::none) {
      return fail(ErrorCode::kInvalidArgument, headline, "it is not a regular file");
    }
    result = TRY(retitled(read_small_file(file).and_then(parse), headline));
    result.exists_ = true;
  }
  result.file_ = file;
  return result;
}

std::optional<std::string> Dotenv::own(std::string_view name) const {
  const auto found = latest_.find(name);
  if (found == latest_.end() || !assignments_[found->second].flaw.empty()) return std::nullopt;
  return assignments_[found->second].value;
}

Result<std::optional<std::string>> Dotenv::find(const std::string& name) const {
  const auto found = latest_.find(name);
  if (found == latest_.end()) return environment_variable(name);
  const Assignment& assignment = assignments_[found->second];
  if (assignment.flaw.empty()) return assignment.value;
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("cannot read ${} in {}", name, quote(file_.native())),
              fmt::format("line {}: {}", assignment.line, assignment.flaw),
              "put the whole value in one pair of quotes");
}

std::set<std::string> Dotenv::borrowed_for(std::string_view name) const {
  const auto found = latest_.find(name);
  return found == latest_.end() ? std::set<std::string>() : assignments_[found->second].borrowed;
}

std::optional<std::string> Dotenv::lend(const std::string& name,
                                        std::set<std::string>& borrowed) const {
  if (auto value = own(name)) {
    borrowed.merge(borrowed_for(name));
    return value;
  }
  auto inherited = environment_variable(name);
  if (inherited) borrowed.insert(name);
  return inherited;
}

Failure Dotenv::missing(const std::string& name, std::string headline) const {
  std::string cause = "$" + name + " is not set";
  if (file_.empty()) {
    return fail(ErrorCode::kNotFound, std::move(headline), cause, "export it, then try again");
  }
  cause += exists_ ? " in " + quote(file_.native()) + " or the environment"
                   : ", and " + quote(file_.native()) + " does not exist";
  if (!oddity_.empty()) cause += "; " + oddity_;
  return fail(ErrorCode::kNotFound, std::move(headline), cause, "set it in that file");
}

}  // namespace agents::types
