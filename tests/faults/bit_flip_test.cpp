// One bit flips in the catalog or the index, and then everything that removes data is run.

#include <fmt/core.h>

#include <random>

#include "base/os/paths.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

constexpr std::size_t kStatePageSize = 4096;

class BitFlip : public NamespaceTest, public testing::WithParamInterface<std::string> {
 protected:
  // Enough for b-trees of two levels, with garbage among the live chunks, a secret and a sandbox.
  BitFlip() {
    for (int i = 0; i < 150; ++i) put(fmt::format("src/many/{}", i), std::to_string(i));
    const std::string garbage = checkpoint("shop");
    sh("rm src/many/1*");
    for (int i = 0; i < 16; ++i) {
      set_both(std::to_string(i));
      checkpoint("shop", i % 2 == 0);
    }
    must(resource("shop/src").write("a", "written"));
    must(workspace().create_sandbox("shop/db", "try"));
    must(workspace().add_resource(
        {.type = "mysql", .name = "my", .fields = {{"dbname", {"d"}}, {"password", {"secret"}}}}));
    must(workspace().forget(garbage));
    fs::copy(path("home"), path("intact"), fs::copy_options::recursive);
  }

  // A third are in the headers of pages, the others in bytes that are in use.
  [[nodiscard]] static std::vector<std::size_t> choose_bits(const std::string& file) {
    const bool many = environment_variable("AGENTS_TEST_FAULTS") == "all";
    const std::string seed = environment_variable("AGENTS_TEST_SEED").value_or("");
    std::seed_seq sequence(seed.begin(), seed.end());
    std::mt19937 random(sequence);
    std::vector<std::size_t> bits;
    while (bits.size() < (many ? 2000U : 30U)) {
      std::size_t byte = random() % file.size();
      const bool in_header = bits.size() % 3 == 0;
      if (in_header) byte -= (byte % kStatePageSize) - (byte % (byte < kStatePageSize ? 128 : 16));
      if (in_header || file[byte] != 0) bits.push_back((byte * 8) + (random() % 8));
    }
    return bits;
  }

  void start_with(const std::string& file, const std::string& bytes) const {
    fs::remove_all(path("home"));
    fs::copy(path("intact"), path("home"), fs::copy_options::recursive);
    put("home/" + file, bytes);
  }

  // The judge: what is left must be enough for the true catalog, by a new index.
  void expect_nothing_lost() const {
    for (const char* ending : {"", "-wal", "-shm"}) {
      fs::remove(path("home/catalog.db") += ending);
      fs::remove(path("home/store/index.db") += ending);
    }
    put("home/catalog.db", get("intact/catalog.db"));
    put("home/ledger", get("intact/ledger"));
    EXPECT_THAT(must(workspace().verify()).damage, IsEmpty());
    EXPECT_FALSE(fs::is_empty(path("home/secrets")));
    EXPECT_FALSE(fs::is_empty(path("home/sandboxes")));
  }
};

TEST_P(BitFlip, MakesNothingRemoveLiveData) {
  const std::string intact = get("intact/" + GetParam());
  const std::size_t checkpoints = ids().size();
  int refused = 0;
  int collected = 0;
  for (const std::size_t bit : choose_bits(intact)) {
    SCOPED_TRACE(fmt::format("byte {}, bit {}", bit / 8, bit % 8));
    std::string bytes = intact;
    bytes[bit / 8] = static_cast<char>(static_cast<unsigned>(bytes[bit / 8]) ^ (1U << (bit % 8)));
    start_with(GetParam(), bytes);
    const auto result = workspace().gc({.keep_within = std::chrono::hours(1)});
    ++(result ? collected : refused);
    if (result) {
      EXPECT_THAT(result->removed_checkpoints, IsEmpty());
      const VerifyResult verified = must(workspace().verify());
      EXPECT_THAT(verified.damage, IsEmpty());
      EXPECT_EQ(verified.checkpoints, checkpoints);
    }
    // This also removes the secrets that no resource has.
    std::ignore = workspace().remove_resource("shop/src");
    expect_nothing_lost();
  }
  fmt::print("flips: {} refused, {} collected\n", refused, collected);
  EXPECT_GT(GetParam() == "catalog.db" ? refused : collected, 10);
}

INSTANTIATE_TEST_SUITE_P(Faults, BitFlip, testing::Values("catalog.db", "store/index.db"),
                         [](const auto& file) { return fs::path(file.param).stem().native(); });

// What no check of SQLite's can see.
class SoundButWrong : public NamespaceTest {
 protected:
  SoundButWrong() {
    put("src/large", large);
    id = checkpoint("shop");
    sh("rm src/large");
    checkpoint("shop");
  }

  // Changes the catalog behind its triggers' back.
  void tamper(const std::string& statements) const {
    sql("home/catalog.db", ".dbconfig enable_trigger off\n" + statements);
    EXPECT_EQ(sql("home/catalog.db", "PRAGMA integrity_check"), "ok\n");
  }

  const std::string large = random_bytes(300'000);
  std::string id;
};

TEST_F(SoundButWrong, ACatalogThatIsShortOfARowRemovesNothing) {
  const std::string intact = get("home/catalog.db");
  const std::uint64_t stored = pack_bytes();
  const char* only_the_ledger_knows =
      "DELETE FROM members WHERE checkpoint = 1; DELETE FROM checkpoints WHERE sequence = 1;"
      "DELETE FROM seals WHERE key LIKE 'members 1 %' OR key LIKE 'checkpoints 1 %'";
  for (const char* change :
       {"DELETE FROM members WHERE checkpoint = 1; DELETE FROM checkpoints WHERE sequence = 1",
        "DELETE FROM members WHERE checkpoint = 1 AND name = 'shop/src'",
        "UPDATE checkpoints SET automatic = 1", "DELETE FROM baselines; DELETE FROM resources",
        only_the_ledger_knows}) {
    tamper(change);
    EXPECT_THAT(workspace().gc({.keep_last = 1}), fails_with(kDamaged, "nothing was removed"));
    EXPECT_THAT(workspace().forget(id), fails_with(kDamaged, "nothing was removed"));
    EXPECT_THAT(workspace().verify(), fails_with(kDamaged, "catalog"));
    EXPECT_EQ(pack_bytes(), stored) << change;
    put("home/catalog.db", intact);
  }
}

TEST_F(SoundButWrong, OnlyWhatRestsOnTheDamagedRecordIsRefused) {
  const std::string later = ids().front();
  tamper("DELETE FROM members WHERE checkpoint = 2 AND name = 'shop/db'");
  tamper("UPDATE checkpoints SET message = 'x'");
  EXPECT_THAT(workspace().rollback(later), fails_with(kDamaged, "record of checkpoint " + later));
  rollback(id);
  EXPECT_TRUE(get("src/large") == large);

  tamper("UPDATE resources SET name = 'shop/sr' WHERE name = 'shop/src'");
  EXPECT_THAT(resource("shop/sr").remove("a"), fails_with(kDamaged, "verify --repair"));
  must(workspace().repair());
  must(resource("shop/src").remove("a"));
}

TEST_F(SoundButWrong, AnIndexIsMendedAndNoCheckpointIsCalledDamaged) {
  for (const char* change :
       {"DELETE FROM chunks WHERE length > 100000", "UPDATE chunks SET start = start + 1",
        "UPDATE chunks SET pack = 7 WHERE length > 100000", "DELETE FROM packs"}) {
    sql("home/store/index.db", change);
    EXPECT_THAT(must(workspace().verify()).damage, IsEmpty()) << change;
    sql("home/store/index.db", change);
    EXPECT_EQ(must(workspace().gc()).freed_bytes, 0) << change;
  }
  put("home/store/index.db", random_bytes(8192));
  EXPECT_THAT(must(workspace().verify()).damage, IsEmpty());
  rollback(id);
  EXPECT_TRUE(get("src/large") == large);
}

}  // namespace
}  // namespace agents::test
