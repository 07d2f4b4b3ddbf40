#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/streams.hpp"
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

// Writes "new", and lets `other` work in the middle of that. Returns the step's id.
inline std::string write_beside(const ResourceHandle& resource, std::string_view path,
                                std::function<void()> other) {
  const ByteSource data = source_of("new");
  const auto source = [&](std::span<char> buffer) {
    if (other) std::exchange(other, nullptr)();
    return data(buffer);
  };
  return must(resource.write_from(path, source)).step_id;
}

// Lets `other` work between a restore's capture and its first write.
class BeforeWriting final : public Progress {
 public:
  explicit BeforeWriting(std::function<void()> other) : other_(std::move(other)) {}

  [[nodiscard]] Context context() { return {{}, this}; }
  void begin(std::string_view label, std::uint64_t /*expected_bytes*/) override {
    if (other_ && label.starts_with("Restoring")) std::exchange(other_, nullptr)();
  }
  void advance(std::uint64_t /*bytes*/) override {}

 private:
  std::function<void()> other_;
};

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
