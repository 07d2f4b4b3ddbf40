#include "remote/machines.hpp"

#include <algorithm>

namespace agents::test {

void Machine::join(const std::string& url, FieldValues fields, const std::string& key) const {
  put("key", key + "\n");
  if (!workspace().find_resource("shop/src")) {
    sh("mkdir -p src/deep/er; echo 'a telling line' > src/deep/er/telling-name");
    add("directory", "shop/src", "src");
  }
  must(workspace().add_remote({.name = "origin",
                               .url = url,
                               .key = {path("key"), FieldValue::Source::kFile},
                               .fields = std::move(fields)}));
}

std::string Machine::save(unsigned seed, bool automatic, std::size_t size) const {
  put("src/data", random_bytes(size, seed));
  return checkpoint("shop", automatic);
}

std::vector<std::string> Machine::ids() const {
  std::vector<std::string> found;
  std::ranges::transform(must(workspace().log()), std::back_inserter(found), &CheckpointInfo::id);
  return found;
}

void Machine::keep() {
  sh("mkdir -p origin kept; cp -a origin kept/; cp -a \"$AGENTS_HOME\" kept/home");
}

void Machine::rewind() {
  sh(R"(rm -r origin "$AGENTS_HOME"; cp -a kept/origin .; cp -a kept/home "$AGENTS_HOME")");
  restart();
}

void TwoMachines::SetUp() {
  ci.join(ci.path("origin"));
  laptop.join(ci.path("origin"));
}

std::vector<std::string> TwoMachines::objects(const std::string& folder) const {
  std::vector<std::string> found;
  for (const auto& entry : fs::recursive_directory_iterator(ci.path("origin"))) {
    const std::string name = entry.path().lexically_relative(ci.path("origin"));
    if (entry.is_regular_file() && name.starts_with(folder)) found.push_back(name);
  }
  std::ranges::sort(found);
  return found;
}

std::uint64_t TwoMachines::remote_size() const {
  std::uint64_t bytes = 0;
  for (const std::string& name : objects()) bytes += fs::file_size(ci.path("origin") / name);
  return bytes;
}

void TwoMachines::expect_sound(std::uint64_t checkpoints) const {
  const VerifyResult result = must(laptop.workspace().verify_remote("origin"));
  for (const VerifyResult::Damage& damage : result.damage) ADD_FAILURE() << damage.problem;
  EXPECT_EQ(result.checkpoints, checkpoints);
}

}  // namespace agents::test
