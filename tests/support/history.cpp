#include "support/history.hpp"

#include <cstdlib>
#include <numeric>

#include "support/sights.hpp"

namespace agents::test {
namespace {

class HistoryRun {
 public:
  HistoryRun(const World& world, const Subject& subject, const History& history, Dice& dice)
      : world_(world), subject_(subject), history_(history), dice_(dice) {}

  void run() {
    save();
    while (saved_.size() <= history_.steps && !testing::Test::HasFailure()) {
      change();
      if (testing::Test::HasFailure()) break;
      EXPECT_FALSE(world_.changes_since(saved_.back().id).empty());
      save();
    }
    const std::vector<Saved> all = saved_;
    while (!saved_.empty() && !testing::Test::HasFailure()) {
      std::swap(saved_[dice_.below(saved_.size())], saved_.back());
      return_to(saved_.back());
      saved_.pop_back();
      if (!testing::Test::HasFailure() && dice_.one_in(3)) change();
    }
    if (!testing::Test::HasFailure()) read_the_past();
    if (!testing::Test::HasFailure() && subject_.location().starts_with('/')) export_each(all);
  }

  [[nodiscard]] const std::string& story() const { return story_; }

 private:
  struct Saved {
    std::string id;
    std::string dump;
  };

  void save() {
    saved_.push_back({world_.checkpoint(history_.resource), present_});
    story_ += "-- checkpoint " + saved_.back().id + "\n";
    seen_.emplace_back(saved_.back().id, sights_of(resource(), history_.folders));
  }

  [[nodiscard]] ResourceHandle resource() const {
    const Workspace chosen = must(world_.workspace().restricted_to({history_.resource}));
    return world_.resource(must(chosen.list_resources()).at(0).name);
  }

  void read_the_past() {
    if (history_.allow_clones) {
      history_.allow_clones();
      // Each costs a server a new database.
      while (seen_.size() > 2) seen_.erase(seen_.begin() + std::ssize(seen_) / 2);
    }
    for (const auto& [id, sights] : seen_) {
      SCOPED_TRACE("at checkpoint " + id);
      expect_same_sights(sights_of(must(resource().at(id)), history_.folders), sights);
    }
    ASSERT_EQ(subject_.dump(), present_) << "reading the past has left a trace";
    must(world_.workspace().gc({}));
  }

  // Into the place of the subject, where its dump can judge.
  void export_each(const std::vector<Saved>& all) const {
    for (const Saved& saved : all) {
      subject_.destroy();
      must(world_.workspace().export_to(resource().name(), saved.id, subject_.location()));
      ASSERT_EQ(subject_.dump(), saved.dump) << "the export of " << saved.id;
    }
  }

  void change() {
    const std::string before = present_;
    for (int attempt = 0; attempt < 20 && present_ == before; ++attempt) {
      story_ += history_.step() + "\n";
      present_ = subject_.dump();
    }
    ASSERT_NE(present_, before) << "twenty steps have changed nothing";
  }

  void return_to(const Saved& target) {
    story_ += "-- rollback " + target.id + "\n";
    must(world_.workspace().rollback(target.id, {.dry_run = true}));
    ASSERT_EQ(subject_.dump(), present_) << "the dry run has left a trace";
    const RollbackResult result = must(world_.workspace().rollback(target.id));
    ASSERT_EQ(subject_.dump(), target.dump);
    // No dump has the rows of a stale materialized view, and nothing can write them back.
    const bool refreshed =
        testing::Value(result.warnings, Contains(HasSubstr("materialized view")));
    if (dice_.one_in(3) && !refreshed) {
      EXPECT_TRUE(world_.changes_since(target.id).empty()) << world_.sh("agents diff " + target.id);
    }
    if (present_ == target.dump || !dice_.one_in(4)) {
      present_ = target.dump;
      return;
    }
    story_ += "-- undo\n";
    must(world_.workspace().undo(history_.resource, {.dry_run = true}));
    must(world_.workspace().undo(history_.resource));
    ASSERT_EQ(subject_.dump(), present_);
  }

  const World& world_;
  const Subject& subject_;
  const History& history_;
  Dice& dice_;
  std::string present_ = subject_.dump();
  std::vector<Saved> saved_;
  std::vector<std::pair<std::string, Sights>> seen_;  // By checkpoint, oldest first.
  std::string story_;
};

}  // namespace

unsigned number_in_variable(const char* name, unsigned otherwise) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return text == nullptr ? otherwise : static_cast<unsigned>(std::stoul(text));
}

std::vector<unsigned> history_seeds(unsigned usual) {
  std::vector<unsigned> seeds(number_in_variable("AGENTS_TEST_SEEDS", usual));
  std::iota(seeds.begin(), seeds.end(), number_in_variable("AGENTS_TEST_FIRST_SEED", 1));
  return seeds;
}

void check_history(const World& world, const Subject& subject, const History& history, Dice& dice) {
  HistoryRun run(world, subject, history, dice);
  EXPECT_NO_THROW(run.run());
  EXPECT_FALSE(testing::Test::HasFailure()) << "The history:\n" << run.story();
}

}  // namespace agents::test
