#include "engines/duckdb/merge/sequence.hpp"

#include <algorithm>

namespace agents::engines::duckdb {
namespace {

constexpr std::uint64_t kMaxNumbersTaken = 20'000'000;

// How many numbers bring it there. Nothing if none do, or too many.
std::optional<std::int64_t> steps_to(const Sequence& from, std::int64_t next) {
  const auto distance = [](std::int64_t a, std::int64_t b) {
    return static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b));
  };
  const std::uint64_t way = distance(from.next, next);
  const std::uint64_t step = distance(from.increment, 0);
  if (from.is_past(next) || way % step != 0 || way / step > kMaxNumbersTaken) return std::nullopt;
  return static_cast<std::int64_t>(way / step);
}

}  // namespace

Sequence::Sequence(const Object& object) {
  const std::string& text = object.definition;
  const std::string_view options = std::string_view(text).substr(text.rfind('"') + 1);
  const std::vector<std::string_view> words = split(options, ' ');
  const auto after = [&](std::string_view word, std::int64_t otherwise) {
    const auto found = std::ranges::find(words, word);
    return words.end() - found < 2 ? otherwise : parse_integer(found[1]).value_or(otherwise);
  };
  next = after("START", next);
  increment = after("BY", increment);
  last = after(increment > 0 ? "MAXVALUE" : "MINVALUE", last);
  head = text.substr(0, text.rfind(" START "));
  tail = options.ends_with(" CYCLE") ? " CYCLE" : "";
}

void plan_next_value(ObjectPlan& plan, std::int64_t next) {
  Sequence wanted(*plan.result);
  wanted.next = next;
  if (plan.ours != nullptr) {
    const Sequence ours(*plan.ours);
    const auto steps = steps_to(ours, next);
    const bool is_reached = steps && (*steps == 0 || !wanted.is_past(wanted.last));
    plan.is_made = ours.head != wanted.head || ours.tail != wanted.tail || !is_reached;
    if (!plan.is_made) {
      plan.advance = *steps;
      return;
    }
  }
  // One that is used up cannot start where it stands.
  plan.advance = wanted.is_past(wanted.last) ? 1 : 0;
  plan.result->definition =
      fmt::format("{} START {}{}", wanted.head, plan.advance > 0 ? wanted.last : next, wanted.tail);
}

}  // namespace agents::engines::duckdb
