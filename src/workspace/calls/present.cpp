#include "workspace/calls/present.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "workspace/calls/timeline.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/checkpoint.hpp"

namespace agents::workspace {

namespace {

// Their first operations. One whose step was cut short may have changed more since.
Result<std::set<std::int64_t>> calls_under_way(const UnitOfWork& unit) {
  std::set<std::int64_t> operations;
  for (const catalog::Step& row : TRY(unit.catalog().unfinished_steps())) {
    if (is_call_kind(row.kind)) operations.insert(row.operation);
  }
  for (const Call& call : TRY(calls_of(unit))) {
    if (call.running) operations.insert(call.first.number);
  }
  return operations;
}

}  // namespace

Result<Present> capture_present(UnitOfWork& unit, Records records,
                                const std::function<bool(const Error&)>& is_tolerable,
                                const Context& context) {
  Present present;
  const auto may_skip = [&](const Error& error) {
    if (!context.check() || !is_tolerable(error)) return false;
    present.failures.push_back(error);
    return true;
  };
  std::vector<std::string> read_only;
  auto set = bind_members(unit, records, read_only);
  if (!set) {
    std::erase_if(records, [&](const ResourceRecord* record) {
      const auto bound = retitled(unit.bind(*record), "cannot checkpoint " + quote(record->name));
      return !bound && may_skip(bound.error());
    });
    if (records.empty()) return present;
    read_only.clear();
    set = bind_members(unit, records, read_only);
  }
  present.set = TRY(std::move(set));
  for (const ResourceRecord* record : records) {
    if (record->read_only) std::ignore = unit.bind(*record);  // For its secrets.
  }
  TRY(unit.lock(records, context));
  present.checkpoint = TRY(capture_set(unit, present.set, {.automatic = true}, context, may_skip));
  return present;
}

void catch_up(const Environment& environment,
              const std::function<bool(const UnitOfWork&, const RecordedStep&)>& wanted,
              const Context& context) {
  std::ignore = with_unit_of_work(environment, [&](UnitOfWork& unit) -> Result<void> {
    Records records;
    for (const std::int64_t operation : TRY(calls_under_way(unit))) {
      const auto step = TRY(step_numbered(unit, operation));
      if (!step || !wanted(unit, *step)) continue;
      for (const ResourceRecord* record : records_of(unit, *step)) {
        if (std::ranges::count(records, record) == 0) records.push_back(record);
      }
    }
    if (records.empty()) return {};
    const auto any = [](const Error&) { return true; };
    return cut_calls(unit, TRY(capture_present(unit, records, any, context)).checkpoint.members);
  });
}

void catch_up(const Environment& environment, const std::vector<std::string>& words,
              const std::vector<std::string>& selectors, const Context& context) {
  const auto is_named = [&](const UnitOfWork& unit, const RecordedStep& step) {
    return std::ranges::any_of(words, [&](const std::string& typed) {
      const std::string word = to_lower(typed);
      if (word != "last") return word.size() >= kShortestStepPrefix && step.id.starts_with(word);
      const Records own = records_of(unit, step);
      const Records selected =
          selectors.empty() ? own : select(unit, selectors).value_or(Records());
      return std::ranges::find_first_of(own, selected) != own.end();
    });
  };
  catch_up(environment, is_named, context);
}

}  // namespace agents::workspace
