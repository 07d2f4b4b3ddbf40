#include "rows/past/sources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/text.hpp"
#include "sql/lexer.hpp"

namespace agents::rows {
namespace {

using sql::Token;
using Kind = Source::Kind;
using Text = std::span<const Token>;

std::string_view inside_of(const Token& string) {
  const std::string_view text = string.text;
  const bool has_tag = text.starts_with('$');
  const std::size_t opener = (has_tag ? text.find('$', 1) : text.find_first_of("'\"")) + 1;
  const std::size_t marks = opener + (has_tag ? opener : 1);
  return opener == 0 || text.size() < marks ? "" : text.substr(opener, text.size() - marks);
}

bool is_after(Text text, std::size_t at, std::string_view words) {
  return at > 0 && text[at - 1].is_one_of(words);
}

// A routine's body, a query, or a table's name as a function's first argument.
bool may_hold_sql(Text text, std::size_t at) {
  const bool is_argument = is_after(text, at, "(") && !is_after(text, at - 1, "IN VALUES");
  const std::string words = to_lower(text[at].text);
  return is_argument || words.starts_with('$') ||
         (contains(words, "select") && contains(words, "from"));
}

class NeedSurvey {
 public:
  explicit NeedSurvey(const Sources& sources) : sources_(sources) {
    for (const Source& source : sources.all) {
      by_name_.emplace(source.name, &source);
      for (const std::string& word : source.words) by_word_.emplace(to_lower(word), &source);
      if (!source.schema.empty()) schemas_.insert(to_lower(source.schema));
    }
  }

  Needs run(std::string_view statement) {
    waiting_.emplace(statement);
    for (const Source& source : sources_.all) {
      if (source.kind == Kind::kImplicit) reach(source);
    }
    while (!waiting_.empty()) {
      const std::string text = std::move(waiting_.extract(waiting_.begin()).value());
      for (const sql::Dialect& dialect : sources_.dialects) read(sql::tokenize(text, dialect));
    }
    for (const Source& source : sources_.all) {
      if (!needs_.opaque.empty() && !reached_.contains(&source)) needs_.others.push_back(&source);
    }
    return std::move(needs_);
  }

 private:
  void read(Text text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      const Token& token = text[at];
      const bool is_string = token.kind == Token::Kind::kString && !token.text.starts_with('"');
      if (is_string && may_hold_sql(text, at)) waiting_.emplace(inside_of(token));
      // U&"…" spells a name by its code points.
      if (token.is("&") && is_after(text, at, "U")) needs_.opaque = "U&";
      if (is_string || token.kind == Token::Kind::kSymbol) continue;
      const std::string word = to_lower(token.spelled());
      if (sources_.is_opaque(word)) needs_.opaque = word;
      for (auto [each, end] = by_word_.equal_range(word); each != end; ++each) {
        if (may_mean(text, at, *each->second)) reach(*each->second);
      }
    }
  }

  bool may_mean(Text text, std::size_t at, const Source& source) const {
    if (source.kind == Kind::kRoutine)
      return sql::is_at(text, at + 1, "(") || is_after(text, at, ". =");
    if (source.kind != Kind::kRelation) return true;
    if (at < 2 || !is_after(text, at, ".")) return !is_after(text, at, "AS SELECT WHERE BY AND OR");
    const std::string schema = to_lower(text[at - 2].spelled());
    return !schemas_.contains(schema) || schema == to_lower(source.schema);
  }

  void reach(const Source& source) {
    if (!reached_.insert(&source).second) return;
    needs_.sources.push_back(&source);
    if (source.is_opaque) needs_.opaque = source.name;
    waiting_.insert(source.texts.begin(), source.texts.end());
    for (const std::string& child : source.children) {
      for (auto [each, end] = by_name_.equal_range(child); each != end; ++each)
        reach(*each->second);
    }
  }

  const Sources& sources_;
  std::multimap<std::string, const Source*> by_name_;
  std::multimap<std::string, const Source*> by_word_;
  std::set<std::string> schemas_;
  std::set<std::string> waiting_;  // Texts that are yet to be read.
  std::set<const Source*> reached_;
  Needs needs_;
};

}  // namespace

void Source::take_rows(const Table& table) {
  if (table.excluded) {
    absence = "they were excluded from it, or the login could not read them";
    return;
  }
  const RowSum sum = table.sum();
  digest = fmt::format("{} {} {:x} {:x}", sum.rows, sum.bytes, sum.hash[0], sum.hash[1]);
}

Needs needs_of(std::string_view statement, const Sources& sources) {
  return statement.empty() ? Needs() : NeedSurvey(sources).run(statement);
}

}  // namespace agents::rows
