#include "contract/merge_case.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::test {
namespace {

std::string for_case(const MergeCase& each, const std::string& text) {
  return replace_all(text, "@", each.name + "_x");
}

std::string script_of(const MergeCases& cases, std::string MergeCase::* part) {
  std::string script;
  for (const MergeCase& each : cases) {
    const bool starts_anew = part == &MergeCase::step && each.step.empty();
    script += for_case(each, starts_anew ? "DROP TABLE IF EXISTS @;" + each.base : each.*part);
    script += '\n';
  }
  return script;
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(
    Engines, MergeRules,
    testing::Combine(testing::ValuesIn(engine_names()),
                     testing::Values(std::string("revert"), std::string("commit"))),
    [](const auto& each) { return std::get<0>(each.param) + "_" + std::get<1>(each.param); });

std::string redefine(const std::string& definition, const std::string& values) {
  return "CREATE TABLE @_old AS SELECT * FROM @; DROP TABLE @; CREATE TABLE @ (" + definition +
         "); INSERT INTO @ SELECT " + values + " FROM @_old; DROP TABLE @_old;";
}

void MergeRules::arrange(const MergeCases& cases, int merges) {
  db.run(script_of(cases, &MergeCase::base));
  const std::string theirs = script_of(cases, &MergeCase::theirs);
  if (commits_) {
    for (int i = 0; i < merges; ++i) sandboxes_.push_back(db.sandbox_after(theirs));
  } else {
    db.run(theirs);
    step_ = db.step(script_of(cases, &MergeCase::step));
  }
  db.run(script_of(cases, &MergeCase::ours));
}

Result<Conflicts> MergeRules::merge(const RevertOptions& how) {
  if (!commits_) {
    const RollbackResult reverted = TRY(workspace().revert({step_}, how));
    replaced_ = reverted.replaced_checkpoint_id;
    return reverted.conflicts;
  }
  if (sandboxes_.empty()) return fail(kNotFound, "every sandbox has been committed");
  const CommitResult committed = TRY(workspace().commit_sandbox(
      sandboxes_.back(), {.dry_run = how.dry_run, .on_conflict = how.on_conflict}));
  if (committed.conflicts.blocking) {
    return Failure(Error{.code = kConflict,
                         .conflicts = std::make_shared<const Conflicts>(committed.conflicts)});
  }
  if (committed.discarded) sandboxes_.pop_back();
  replaced_ = committed.replaced_checkpoint_id;
  return committed.conflicts;
}

void MergeRules::expect_rows(const MergeCases& cases, std::string MergeCase::* expected) const {
  std::string queries;
  for (const MergeCase& each : cases) queries += for_case(each, each.query) + "; SELECT '#';\n";
  const std::string printed = db.rows(queries + "SELECT 'end'");
  const std::vector<std::string_view> answers = split(printed, '#');
  ASSERT_THAT(answers, SizeIs(cases.size() + 1));
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(trim(answers[i]), cases[i].*expected)
        << cases[i].name << (expected == &MergeCase::overwritten ? ", overwritten" : "");
  }
}

void MergeRules::expect_merged(const MergeCases& cases) {
  arrange(cases, 1);
  const Result<Conflicts> merged = merge({});
  if (!merged) FAIL() << testing::PrintToString(describe(conflicts_of(merged)));
  EXPECT_THAT(describe(*merged), IsEmpty());
  expect_rows(cases, &MergeCase::merged);
}

void MergeRules::expect_conflicts(const MergeCases& cases) {
  arrange(cases, 2);
  const std::string before = db.dump();
  const std::vector<std::string> found = describe(conflicts_of(merge({})));
  for (const MergeCase& each : cases) {
    EXPECT_THAT(found, Contains(StartsWith(for_case(each, each.conflict)))) << each.name;
  }
  EXPECT_EQ(describe(conflicts_of(merge({.dry_run = true}))), found);
  ASSERT_EQ(db.dump(), before);

  EXPECT_EQ(describe(must(merge({.on_conflict = OnConflict::kSkip}))), found);
  expect_rows(cases, &MergeCase::merged);
  if (db.dump() != before) rollback(replaced_);
  EXPECT_FALSE(must(merge({.on_conflict = OnConflict::kOverwrite})).empty());
  expect_rows(cases, &MergeCase::overwritten);
}

void MergeRules::expect_blocked(MergeCases cases) {
  if (commits_) cases.resize(1);
  arrange(cases, 1);
  const std::string before = db.dump();
  for (const MergeCase& each : cases) {
    SCOPED_TRACE(each.name);
    const auto expect_conflict = [&](RevertOptions how) {
      if (cases.size() > 1) how.selection.tables = {for_case(each, "@*")};
      const Result<Conflicts> merged = merge(how);
      ASSERT_THAT(merged, fails_with(kConflict)) << (how.dry_run ? "in a dry run" : "");
      EXPECT_THAT(describe(conflicts_of(merged)),
                  Contains(testing::ContainsRegex("^" + for_case(each, each.conflict))));
    };
    expect_conflict({.dry_run = true});
    expect_conflict({.on_conflict = OnConflict::kOverwrite});
  }
  EXPECT_THAT(merge({.on_conflict = OnConflict::kSkip}), fails_with(kConflict));
  EXPECT_EQ(db.dump(), before);
}

}  // namespace agents::test
