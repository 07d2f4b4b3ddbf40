#include "faults/trial.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "contract/rig.hpp"

namespace agents::test {

using testing::AnyOf;

// The first three follow each other, as another program's work.
struct Trial::Scripts {
  std::string first;
  std::string second;
  std::string unsaved;
  std::string path;  // What `write` and the sandbox get.
  std::string data;
  std::string in_sandbox;  // Another program's work, in a folder. More SQL, in a database.
  // A step to revert, which `unsaved` follows: its change of data, and that of definitions.
  std::string bad_data;
  std::string bad_definitions;
  // Work between an interrupted revert and its end, and what removes it or fails if it is lost.
  std::string meanwhile;
  std::string without_meanwhile;
};

std::vector<std::string> trial_types() {
  std::vector<std::string> types = engine_names();
  types.emplace_back("directory");
  return types;
}

// Between the first checkpoint and the second, definitions change. After that, only data does.
std::vector<std::string> trial_operations() {
  return {"checkpoint", "rollback_of_all", "rollback_of_data", "write", "commit", "gc"};
}

std::string name_of_case(const testing::TestParamInfo<Case>& info) {
  return std::get<0>(info.param) + "_" + std::get<1>(info.param);
}

Trial::Scripts Trial::scripts() const {
  const auto* database = dynamic_cast<const Database*>(subject_.get());
  if (database == nullptr) {
    return {.first = "mkdir -p it/a/b it/empty; cd it; seq 60000 >large; echo 1 >a/b/c; ln -s a l",
            .second = "cd it; rm -r a l; echo file >a; mkdir l; echo 2 >l/m; chmod 700 empty",
            .unsaved = "cd it; seq 5 >>large; rm l/m; echo 3 >new",
            .path = "large",
            .data = random_bytes(1'500'000),
            .in_sandbox = "rm -r empty; mkdir more; echo 4 >more/x; ln -s a link",
            .bad_data = "cd it; sed -i 2d large; echo bad >a; echo 5 >stray;",
            .bad_definitions = "rm a; mkdir a; echo 6 >a/b; rmdir empty; ln -s a link",
            .meanwhile = "echo 7 >it/meanwhile",
            .without_meanwhile = "rm it/meanwhile"};
  }
  std::string rows = "(0, 100, '')";
  for (int id = 1; id < 300; ++id) rows += fmt::format(", ({0}, 100, '{0:x<150}')", id);
  return {.first =
              "CREATE TABLE accounts (id INTEGER PRIMARY KEY, money INTEGER, note TEXT);"
              "CREATE TABLE old (v INTEGER); INSERT INTO old VALUES (1), (1);"
              "INSERT INTO accounts VALUES " +
              rows + ";" + database->traits().create_tickets + ";",
          .second =
              "DROP TABLE old; CREATE TABLE journal (entry INTEGER);"
              "ALTER TABLE accounts ADD COLUMN flag INTEGER;"
              "INSERT INTO tickets (note) VALUES ('one'); UPDATE accounts SET money = id;",
          .unsaved = "DELETE FROM accounts WHERE id % 7 = 0; INSERT INTO journal VALUES (1);",
          .data =
              "UPDATE accounts SET money = money + 1; INSERT INTO journal VALUES (2);"
              "DELETE FROM accounts WHERE id > 250;",
          .in_sandbox = "CREATE TABLE more (v INTEGER); INSERT INTO more VALUES (4);",
          .bad_data =
              "UPDATE accounts SET money = 0 WHERE id % 7 = 1; DELETE FROM tickets;"
              "DELETE FROM accounts WHERE id % 7 = 2; INSERT INTO journal VALUES (9);",
          .bad_definitions =
              "ALTER TABLE accounts DROP COLUMN note; DROP TABLE tickets;"
              "CREATE TABLE stray (v INTEGER);",
          .meanwhile = "CREATE TABLE meanwhile (v INTEGER);",
          .without_meanwhile = "DROP TABLE meanwhile;"};
}

void Trial::apply(const std::string& script) const {
  const auto* database = dynamic_cast<const Database*>(subject_.get());
  std::ignore = database != nullptr ? database->sql(script) : sh(script);
}

std::mt19937 Trial::seeded_for_this_case() {
  const std::string seed =
      type() + operation() + environment_variable("AGENTS_TEST_SEED").value_or("");
  std::seed_seq sequence(seed.begin(), seed.end());
  return std::mt19937(sequence);
}

void Trial::SetUp() {
  options.lock_timeout = std::chrono::seconds(30);
  restart();
  if (type() == "directory") {
    subject_ = std::make_unique<PathSubject>(*this, "it");
  } else {
    auto database = make_database(type(), *this, "it");
    if (operation() == "commit") database->allow_clones();
    subject_ = std::move(database);
  }
  apply(scripts().first);
  must(workspace().add_resource({.type = type(), .name = "it", .fields = subject_->fields()}));
  first_ = checkpoint("it");
  earlier_[first_] = subject_->dump();
  apply(scripts().second);
  second_ = checkpoint("it");
  earlier_[second_] = subject_->dump();

  const std::string command = prepare();
  old_state_ = subject_->dump();
  const auto start = std::chrono::steady_clock::now();
  const Finished finished = supervise(*this, command, [&](const Step& step) {
    steps_.push_back(step.kind);
    return 0;
  });
  duration_ = duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now() - start);
  ASSERT_EQ(finished.status, 0) << finished.err;
  new_state_ = subject_->dump();
  ASSERT_EQ(new_state_ == old_state_, operation() == "checkpoint" || operation() == "gc");
  start_over();
}

std::string Trial::prepare() {
  const Scripts work = scripts();
  const std::string step = reverts() ? make_bad_step() : "";
  apply(work.unsaved);
  if (operation() == "gc") prepare_garbage();
  if (operation() == "commit") {
    const std::string address = must(workspace().create_sandbox("it", "try")).address;
    if (work.path.empty()) {
      must(resource("sandbox/try").write("", work.data + work.in_sandbox));
    } else {
      must(resource("sandbox/try").write(work.path, work.data));
      sh("cd " + shell_word(address) + "; " + work.in_sandbox);
    }
  }
  put("data", work.data);
  known_ = checkpoint_ids();
  const std::map<std::string, std::string> commands = {
      {"checkpoint", "checkpoint it"},
      {"rollback_of_all", "rollback " + first_},
      {"rollback_of_data", "rollback " + second_},
      {"revert_of_all", "revert " + step},
      {"revert_of_data", "revert " + step},
      {"write", "resource write it " + work.path + " --file data"},
      {"commit", "sandbox commit try"},
      {"gc", "gc --keep-last 4"}};
  return "agents " + commands.at(operation());
}

std::string Trial::make_bad_step() const {
  const StartedRun started = must(workspace().begin_run({"it"}));
  apply(scripts().bad_data + (operation() == "revert_of_all" ? scripts().bad_definitions : ""));
  must(workspace().finish_run(started));
  return started.step_id;
}

// A pack that holds both live and dead chunks, and checkpoints that have expired.
void Trial::prepare_garbage() {
  if (!exists("junk")) {
    put("junk", "");
    add("file", "junk", "junk");
  }
  std::string mixed;
  for (unsigned round = 0; round < 7; ++round) {
    put("junk", random_bytes(1000, static_cast<unsigned>(random_())));
    if (round > 0) checkpoint("junk", true);
    if (round == 0) mixed = must(workspace().checkpoint({"it", "junk"})).checkpoint_id;
  }
  earlier_[checkpoint("it")] = subject_->dump();
  must(workspace().forget(mixed));
}

Finished Trial::attempt(const Attempt& run_it) {
  const std::string command = prepare();
  Finished finished = run_it(command);
  SCOPED_TRACE(fmt::format("{} gave {}:\n{}", command, finished.status, finished.err));
  await_server();
  judge(command, finished);
  start_over();
  return finished;
}

Finished Trial::attempt_from_step(std::size_t first, const Intervention& intervene) {
  SCOPED_TRACE(fmt::format("step {} of {}", first, steps_.size()));
  std::size_t next = 0;
  return attempt([&](const std::string& command) {
    return supervise(*this, command,
                     [&](const Step& step) { return next++ < first ? 0 : intervene(step); });
  });
}

// A server finishes the statement of a client that has died.
void Trial::await_server() const {
  const std::map<std::string, std::string> others = {
      {"postgres",
       "SELECT pid FROM pg_stat_activity WHERE usename = user AND pid <> pg_backend_pid();"},
      {"mysql", "SELECT id FROM information_schema.processlist WHERE id <> connection_id();"}};
  if (!others.contains(type())) return;
  while (!dynamic_cast<const Database&>(*subject_).sql(others.at(type())).empty()) {
  }
}

void Trial::judge(const std::string& command, const Finished& finished) {
  const Finished next = run("agents verify");
  EXPECT_EQ(next.status, 0) << next.out << next.err;
  std::set<std::string> taken = checkpoint_ids();
  std::erase_if(taken, [&](const std::string& id) { return known_.contains(id); });

  const std::vector<UnfinishedRollback> unfinished = must(workspace().unfinished_rollbacks());
  bool done = false;
  if (unfinished.empty()) {
    const std::string found = subject_->dump();
    EXPECT_THAT(found, AnyOf(old_state_, new_state_));
    if (finished.status == 0) {
      EXPECT_EQ(found, new_state_);
    }
    if (finished.err.find("nothing was changed") != std::string::npos) {
      EXPECT_EQ(found, old_state_);
    }
    done = found != old_state_;
  } else {
    EXPECT_NE(finished.status, 0);
    EXPECT_THAT(next.err, HasSubstr("unfinished: finish it with `" + unfinished[0].finish_command));
    earlier_[unfinished[0].replaced_checkpoint_id] = old_state_;
  }
  if (!done) {
    // DuckDB refuses a file that is half written, so nobody can work in it.
    const bool is_used =
        reverts() && (type() != "duckdb" || run("head -c 12 it | grep -qa DUCK").status == 0);
    if (is_used) apply(scripts().meanwhile);
    sh(unfinished.empty() || reverts() ? command : unfinished[0].finish_command);
    if (is_used) apply(scripts().without_meanwhile);
    EXPECT_EQ(subject_->dump(), new_state_);
    EXPECT_THAT(must(workspace().unfinished_rollbacks()), IsEmpty());
  }
  expect_all_restore(taken);
}

void Trial::expect_all_restore(const std::set<std::string>& taken_meanwhile) const {
  for (const auto& [id, state] : earlier_) {
    rollback(id);
    EXPECT_EQ(subject_->dump(), state);
  }
  for (const std::string& id : taken_meanwhile) {
    if (earlier_.contains(id)) continue;
    rollback(id);
    EXPECT_THAT(subject_->dump(), AnyOf(old_state_, new_state_));
  }
}

// Collects the attempt's chunks, or the next one would have none to store.
void Trial::start_over() {
  std::ignore = workspace().discard_sandbox("try");
  rollback(second_);
  std::erase_if(earlier_,
                [&](const auto& it) { return it.first != first_ && it.first != second_; });
  for (const CheckpointInfo& info : must(workspace().log())) {
    if (!earlier_.contains(info.id)) must(workspace().forget(info.id));
  }
  must(workspace().gc());
  EXPECT_TRUE(fs::is_empty(options.home / "sandboxes"));
  checkpoint("it", true);  // So that the next capture takes its shortcuts.
}

std::set<std::string> Trial::checkpoint_ids() const {
  std::set<std::string> ids;
  for (const CheckpointInfo& info : must(workspace().log("it"))) {
    // That one is removed as soon as it has been reached.
    if (info.message != "the goal of a merge") ids.insert(info.id);
  }
  return ids;
}

std::vector<std::size_t> Trial::choose_steps(const std::set<Step::Kind>& kinds, std::size_t few) {
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    if (kinds.contains(steps_[i])) chosen.push_back(i);
  }
  if (is_exhaustive()) return chosen;
  std::ranges::shuffle(chosen, random_);
  chosen.resize(std::min(few, chosen.size()));
  return chosen;
}

bool Trial::is_exhaustive() {
  return environment_variable("AGENTS_TEST_FAULTS") == "all";
}

std::chrono::microseconds Trial::random_moment() {
  return std::chrono::microseconds(
      std::uniform_int_distribution<std::int64_t>(0, duration_.count())(random_));
}

}  // namespace agents::test
