#pragma once

#include <functional>
#include <optional>
#include <string>

#include "handlers/container/restore/editor.hpp"

namespace agents::handlers::container {

// Engines remove no file, and run commands only in a container that runs. So a stopped one is
// started with a script that waits in place of its first program, which itself never runs.
class Standby {
 public:
  // `state` is the container's files, with a `sh` that works. Fails with kUnsupported if that or
  // the first program is not among them. The arguments but `state` outlive the object.
  static Result<Standby> plan(const Site& site, const tree::Tree& state, const Job& job);

  // During `work` the container runs, with its program in place again. Whatever happens, it is
  // stopped afterwards.
  Result<void> run(const std::function<Result<void>()>& work) const;

 private:
  struct Found {
    std::string path;
    tree::Entry entry;
  };

  Standby(const Site& site, const Job& job) : site_(site), job_(job) {}
  static Result<std::optional<Found>> resolve(const tree::Tree& state, const std::string& path,
                                              bool follows_last, ChunkStore& store);
  Result<void> begin(const Editor& editor) const;

  const Site& site_;
  const Job& job_;
  Found program_;
  std::optional<std::string> twin_;  // Another name of the program.
  tree::Entry shell_;
  std::string folder_ = "/" + temporary_name();
};

}  // namespace agents::handlers::container
