#include "workspace/checkpoints/size_limit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agents/measurable.hpp"
#include "base/advice.hpp"
#include "base/byte_size.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "tree/capture/measure.hpp"
#include "workspace/checkpoints/capture.hpp"

namespace agents::workspace {
namespace {

constexpr const char* kVariable = "AGENTS_CHECKPOINT_LIMIT";
constexpr std::uint64_t kDefaultLimit = 10'000'000'000;

// 0 is none.
Result<std::uint64_t> chosen_limit() {
  const std::string text(trim(environment_variable(kVariable).value_or("")));
  if (text.empty()) return kDefaultLimit;
  if (const auto size = parse_size(text)) return *size;
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("${} is {}, which is no size", kVariable, quote(text)), {},
              "set it to a whole number of kB, MB, GB or TB, such as 50GB, or to 0 for no limit");
}

// Nothing if the resource has no checkpoint.
Result<std::optional<std::uint64_t>> last_captured_size(const UnitOfWork& unit,
                                                        const std::string& resource_id) {
  if (const auto baseline = TRY(unit.catalog().baseline(resource_id))) return baseline->size;
  // gc drops the baselines.
  for (const catalog::Checkpoint& checkpoint : TRY(unit.checkpoints())) {
    for (const catalog::Member& member : checkpoint.members) {
      if (member.resource_id == resource_id) return member.manifest.size;
    }
  }
  return std::nullopt;
}

}  // namespace

Result<std::uint64_t> uncaptured_size(UnitOfWork& unit, const BoundResource& resource,
                                      const Context& context) {
  const std::optional<std::uint64_t> known = TRY(last_captured_size(unit, resource.record.id));
  const Scope scope = scope_within(unit, resource);
  if (!resource.location.path.empty()) {
    const std::uint64_t size = TRY(tree::measure_tree(resource.location.path, scope, context));
    return size - std::min(size, known.value_or(0));
  }
  // A server counts its size on disk, which cannot be set against that of a checkpoint.
  auto* measurable = resource.as<Measurable>();
  return known || measurable == nullptr ? 0 : measurable->measure(scope, context);
}

Result<void> check_size_limit(UnitOfWork& unit, const BoundResource& resource,
                              const Context& context) {
  if (resource.as<Checkpointable>() == nullptr) return {};
  const std::uint64_t limit = TRY(chosen_limit());
  if (limit == 0) return {};
  const std::uint64_t size = TRY(uncaptured_size(unit, resource, context));
  if (size <= limit) return {};
  return fail(ErrorCode::kConfirmationRequired, "it is too large to checkpoint unasked",
              fmt::format("about {} of it is in no checkpoint, and the limit is {}; nothing was "
                          "changed",
                          human_size(size), human_size(limit)),
              next_step(Action::kCheckpoint, "checkpoint it first with", resource.record.name) +
                  on_command_line("or go ahead without an undo by adding --no-checkpoint, or leave "
                                  "parts out with --exclude"));
}

}  // namespace agents::workspace
