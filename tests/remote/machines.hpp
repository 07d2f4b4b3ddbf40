#pragma once

#include <string>
#include <vector>

#include "support/world.hpp"

namespace agents::test {

// A machine with the folder "src" as the resource "shop/src", and the remote "origin".
class Machine : public World {
 public:
  static constexpr const char* kKey = "correct horse battery staple";

  void join(const std::string& url, FieldValues fields = {}, const std::string& key = kKey) const;

  // Both return the id. Each seed gives other bytes.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string save(unsigned seed, bool automatic = false, std::size_t size = 300000) const;
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  TransferResult push() const { return must(workspace().push("origin")); }
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  TransferResult pull() const { return must(workspace().pull("origin")); }

  // Newest first.
  [[nodiscard]] std::vector<std::string> ids() const;
  // Keeps the state folder and the folder "origin" as they are now, for rewind().
  void keep();
  void rewind();
};

// Two machines, and a remote in the folder "origin" of the first.
class TwoMachines : public testing::Test {
 protected:
  void SetUp() override;

  // Their paths, below the remote's folder.
  [[nodiscard]] std::vector<std::string> objects(const std::string& folder = "") const;
  [[nodiscard]] std::uint64_t remote_size() const;
  // The remote is sound, and holds that many checkpoints.
  void expect_sound(std::uint64_t checkpoints) const;

  Machine ci;
  Machine laptop;
};

}  // namespace agents::test
