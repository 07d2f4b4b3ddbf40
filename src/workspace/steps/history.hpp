#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workspace/names.hpp"

namespace agents::workspace {

inline constexpr std::string_view kOutside = "outside";
inline constexpr std::size_t kShortestStepPrefix = 4;

// One resource's states around a step.
struct StepPart {
  catalog::Member before;
  std::optional<Manifest> after;  // Nothing if the outcome was not recorded.
  catalog::Step row;              // Of an outside step: that of the operation after it.
  std::string anchor;             // The checkpoint with which `before` is kept.
};

// An operation, or what changed between it and the operations before. Only the first is stored.
struct RecordedStep {
  catalog::Operation operation;
  std::string id;
  std::string kind;
  std::string before_id;
  std::string after_id;         // Empty unless every part has its outcome.
  std::vector<StepPart> parts;  // Only those within reach, and at least one.

  [[nodiscard]] bool is_outside() const { return kind == kOutside; }
};

// The operation's own step, and then the outside step before it, as far as they exist.
Result<std::vector<RecordedStep>> steps_at(const UnitOfWork& unit,
                                           const catalog::Operation& operation);

// The own step of the operation with that number.
Result<std::optional<RecordedStep>> step_numbered(const UnitOfWork& unit, std::int64_t operation);

// The resources of its parts that are still registered.
[[nodiscard]] Records records_of(const UnitOfWork& unit, const RecordedStep& step);

// Newest first, for as long as `visit` returns true.
Result<void> for_each_step(const UnitOfWork& unit, catalog::OperationFilter filter,
                           const std::function<Result<bool>(RecordedStep&)>& visit);

// The steps whose ids start with it.
Result<std::vector<RecordedStep>> steps_named(const UnitOfWork& unit, std::string_view id_prefix);

// Likewise the states that steps give names to: their outcomes, and by a step's id the one before.
Result<std::vector<catalog::Checkpoint>> states_named(const UnitOfWork& unit,
                                                      std::string_view id_prefix);

}  // namespace agents::workspace
