// What a handler gets that knows nothing of merges.

#include "agents/checkpointable.hpp"

#include "base/errors.hpp"

namespace agents {
namespace {

class OptimisticMerge final : public Restore {
 public:
  OptimisticMerge(Checkpointable& resource, Merge& merge, const Job& job)
      : resource_(resource), merge_(merge), job_(job) {}

  Result<Manifest> capture() override {
    Manifest seen = TRY(resource_.capture(job_.latest, job_));
    for (int left = kAttempts; left > 0; --left) {
      merge_.start_over();
      goal_ = TRY(resource_.merge(seen, merge_, job_));
      restore_ = TRY(resource_.begin_restore(goal_, job_));
      Manifest found = TRY(restore_->capture());
      if (found.state == seen.state || TRY(resource_.equivalent(seen, found, job_))) return found;
      restore_.reset();
      seen = std::move(found);
    }
    return fail(ErrorCode::kBusy, "it keeps changing", {},
                "stop the program that writes it, and try again");
  }

  Result<void> check() override { return restore_->check(); }
  Result<std::optional<Manifest>> goal() const override {
    return TRY(restore_->goal()).value_or(goal_);
  }
  Result<void> rehearse() override { return restore_->rehearse(); }
  Result<void> prepare() override { return restore_->prepare(); }
  Result<Manifest> apply() override { return restore_->apply(); }
  bool has_written() const override { return restore_ && restore_->has_written(); }
  std::vector<std::string> warnings() const override { return restore_->warnings(); }

 private:
  static constexpr int kAttempts = 3;

  Checkpointable& resource_;
  Merge& merge_;
  Job job_;
  Manifest goal_;
  std::unique_ptr<Restore> restore_;
};

}  // namespace

Result<Manifest> Checkpointable::merge(const Manifest& ours, Merge& merge, const Job& job) {
  if (!merge.selection.empty()) return ours;
  const auto same = [&](const Manifest& one, const Manifest& other) {
    return one.state == other.state ? Result<bool>(true) : equivalent(one, other, job);
  };
  Manifest result = ours;
  for (const Patch& patch : merge.patches) {
    const Manifest base = patch.base.value_or(result);
    if (TRY(same(base, patch.theirs)) || TRY(same(result, patch.theirs))) continue;
    if (merge.resumes || TRY(same(base, result)) ||
        merge.settle({.kind = Conflict::Kind::kResource, .reason = "it has changed since"})) {
      result = patch.theirs;
    }
  }
  return result;
}

Result<std::unique_ptr<Restore>> Checkpointable::begin_merge(Merge& merge, const Job& job) {
  return std::make_unique<OptimisticMerge>(*this, merge, job);
}

Result<void> Checkpointable::write_sql(Merge& /*merge*/, const ByteSink& /*sink*/,
                                       const Job& /*job*/) {
  return fail(ErrorCode::kUnsupported, "it is not a database", {},
              on_command_line("choose a database with --resource, or leave out --sql"));
}

}  // namespace agents
