#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/world.hpp"

namespace agents::test {

// Runs `work` as one step of the selected resources, and returns its id.
inline std::string as_step(const World& world, const std::string& selector,
                           const std::function<void()>& work) {
  const StartedRun run = must(world.workspace().begin_run({selector}));
  work();
  must(world.workspace().finish_run(run));
  return run.step_id;
}

// The paths that a step has changed in its first resource.
inline std::vector<std::string> paths_of_step(const World& world, const std::string& step) {
  const StepChanges shown = must(world.workspace().show(step));
  std::vector<std::string> paths;
  for (const FileChange& file : shown.changes.resources.at(0).files) paths.push_back(file.path);
  return paths;
}

// Lets `other` work once, as a stage begins: by default between a restore's capture and its writes.
class BeforeWriting final : public Progress {
 public:
  explicit BeforeWriting(std::function<void()> other, std::string stage = "Restoring")
      : other_(std::move(other)), stage_(std::move(stage)) {}
  BeforeWriting(const BeforeWriting&) = delete;
  BeforeWriting& operator=(const BeforeWriting&) = delete;
  ~BeforeWriting() override { EXPECT_FALSE(other_) << "there was no stage " << stage_; }

  [[nodiscard]] Context context() { return {{}, this}; }
  void begin(std::string_view label, std::uint64_t /*expected_bytes*/) override {
    if (other_ && label.starts_with(stage_)) std::exchange(other_, nullptr)();
  }
  void advance(std::uint64_t /*bytes*/) override {}

 private:
  std::function<void()> other_;
  std::string stage_;
};

// Writes "new", and lets `other` work between the checkpoint and that. Returns the step's id.
inline std::string write_beside(const ResourceHandle& resource, std::string_view path,
                                std::function<void()> other) {
  BeforeWriting writer(std::move(other), "Checking");
  return must(resource.write(path, "new", {}, writer.context())).step_id;
}

// The same for a delete.
inline std::string remove_beside(const ResourceHandle& resource, std::string_view path,
                                 std::function<void()> other) {
  BeforeWriting writer(std::move(other), "Checking");
  return must(resource.remove(path, {}, writer.context())).step_id;
}

// "PATH: REASON" for each conflict that has stopped an operation.
template <class T>
std::vector<std::string> conflicts_in(const Result<T>& result) {
  if (result) return {};
  if (!result.error().conflicts) return {describe(result.error())};
  std::vector<std::string> lines;
  for (const Conflict& conflict : result.error().conflicts->listed) {
    lines.push_back(conflict.object + ": " + conflict.reason);
  }
  return lines;
}

}  // namespace agents::test
