#include "support/shortcut.hpp"

#include <fmt/core.h>

#include <array>
#include <atomic>
#include <chrono>
#include <deque>
#include <future>
#include <iostream>
#include <thread>

#include "store/scratch_store.hpp"

namespace agents::test {
namespace {

// A store and a listener that add up what a capture does.
class EffortMeter final : public ChunkStore, public Progress {
 public:
  explicit EffortMeter(ChunkStore& store) : store_(store) {}

  Result<Digest> put(std::string_view data) override {
    ++puts_;
    return store_.put(data);
  }
  Result<std::string> get(const Digest& id) override { return store_.get(id); }
  bool is_lost(const Digest& id) const override { return store_.is_lost(id); }
  bool any_lost() const override { return store_.any_lost(); }
  void begin(std::string_view /*label*/, std::uint64_t /*expected_bytes*/) override {}
  void advance(std::uint64_t bytes) override { bytes_ += bytes; }

  [[nodiscard]] Effort effort() const { return {puts_, bytes_}; }

 private:
  ChunkStore& store_;
  std::atomic<std::size_t> puts_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
};

class ShortcutRun {
 public:
  ShortcutRun(const World& world, const ShortcutProof& proof, Dice& dice)
      : proof_(proof), dice_(dice), store_(world.path("..")) {}

  void run(std::size_t rounds) {
    const auto start = Clock::now();
    manifests_.push_back(must(proof_.capture(nullptr, job_)));
    for (; round_ < rounds && !testing::Test::HasFailure(); ++round_) {
      if (round_ > 0 && round_ % kRoundsBetweenReports == 0) std::cerr << round_ << " rounds\n";
      play_round();
    }
    const std::chrono::duration<double> time = Clock::now() - start;
    fmt::print("{} rounds, {} with the shortcut, {:.1f} a second\n", round_, shortcuts_,
               static_cast<double>(round_) / time.count());
    EXPECT_GE(shortcuts_ * 100, round_ * proof_.least_percent) << "too few shortcuts";
  }

  [[nodiscard]] std::string story() const {
    std::string text;
    for (const std::string& line : story_) text += line + "\n";
    return text;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::size_t kRemembered = 30;
  static constexpr std::size_t kRoundsBetweenReports = 5000;

  void play_round() {
    tell(fmt::format("-- round {}", round_));
    const bool races = proof_.race && dice_.one_in(5);
    tell(races ? race() : proof_.step());
    const std::size_t age = !races && dice_.one_in(12) ? dice_.below(manifests_.size()) : 0;

    EffortMeter meter(store_);
    const Context metered({}, &meter);
    const auto start = Clock::now();
    Manifest found = must(proof_.capture(&manifests_[age], {meter, scope_, metered}));
    const bool is_shortcut = proof_.is_shortcut(meter.effort());
    if (is_shortcut) ++shortcuts_;
    durations_.at(is_shortcut ? 0 : 1) = Clock::now() - start;
    tell(fmt::format("-- {} from the manifest of age {}", is_shortcut ? "shortcut" : "scan", age));

    const Manifest scanned = must(proof_.scan ? proof_.scan(job_) : proof_.capture(nullptr, job_));
    EXPECT_EQ(found.state.hex(), scanned.state.hex());
    EXPECT_EQ(found.condition, scanned.condition);
    EXPECT_EQ(found.not_covered, scanned.not_covered);
    remember(std::move(found));
  }

  // The moment falls within the time that a shortcut has last taken, or else a scan.
  std::string race() {
    const auto delay = durations_.at(dice_.below(2)) * static_cast<int>(dice_.below(1000)) / 1000;
    auto racing = std::async(std::launch::async, [&] {
      std::this_thread::sleep_for(delay);
      return proof_.race();
    });
    auto raced = proof_.capture(&manifests_.front(), job_);
    if (raced) remember(std::move(*raced));
    return "-- during a capture:\n" + racing.get();
  }

  void remember(Manifest manifest) {
    manifests_.push_front(std::move(manifest));
    if (manifests_.size() > kRemembered) manifests_.pop_back();
  }

  void tell(std::string line) {
    story_.push_back(std::move(line));
    if (story_.size() > 3 * kRemembered) story_.pop_front();
  }

  const ShortcutProof& proof_;
  Dice& dice_;
  store::ScratchStore store_;
  Scope scope_;
  Context context_;
  Job job_{store_, scope_, context_};
  std::deque<Manifest> manifests_;  // The newest first.
  std::deque<std::string> story_;
  std::array<Clock::duration, 2> durations_{};
  std::size_t round_ = 0;
  std::size_t shortcuts_ = 0;
};

}  // namespace

void check_shortcut(const World& world, const ShortcutProof& proof, Dice& dice) {
  ShortcutRun run(world, proof, dice);
  const auto rounds = number_in_variable("AGENTS_TEST_ROUNDS", static_cast<unsigned>(proof.rounds));
  EXPECT_NO_THROW(run.run(rounds));
  EXPECT_FALSE(testing::Test::HasFailure()) << "The last rounds:\n" << run.story();
}

}  // namespace agents::test
