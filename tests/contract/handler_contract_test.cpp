// What every handler must do, through the workspace. A handler joins with a Rig.

#include "agents/cloneable.hpp"
#include "base/text.hpp"
#include "contract/rig.hpp"
#include "handlers/built_in.hpp"

namespace agents::test {
namespace {

std::vector<JoinsContract::Rigs>& joined() {
  static std::vector<JoinsContract::Rigs> all;
  return all;
}

std::vector<Rig> path_rigs() {
  const auto make = [](const World& world, const std::string& name) {
    return std::make_unique<PathSubject>(world, name);
  };
  return {{.type = "directory",
           .make = make,
           .create = "mkdir -p $1/b; echo 1 >$1/a",
           .change = "echo 2 >>$1/a; touch $1/b/c",
           .children = {"a", "b"},
           .path = "a",
           .data = "written"},
          {.type = "file",
           .make = make,
           .create = "echo 1 >$1",
           .change = "echo 2 >>$1",
           .children = {"it"},
           .data = "written"}};
}

std::vector<Rig> database_rigs() {
  std::vector<Rig> all;
  for (const std::string& engine : engine_names()) {
    all.push_back(
        {.type = engine,
         .make = [engine](const World& world,
                          const std::string& name) { return make_database(engine, world, name); },
         .apply =
             [](const World& /*world*/, const Subject& subject, const std::string& script) {
               dynamic_cast<const Database&>(subject).sql(script);
             },
         .create = "CREATE TABLE b (x INT); CREATE TABLE a (x INT); INSERT INTO a VALUES (1);",
         .change = "INSERT INTO a VALUES (2); CREATE TABLE c (x INT);",
         .children = {"a", "b"},
         .data = "CREATE TABLE written (x INT)",
         .is_database = true});
  }
  return all;
}

const JoinsContract paths_join(path_rigs);
const JoinsContract databases_join(database_rigs);

// GoogleTest asks for them once main() has begun, when every file has joined.
std::vector<Rig> rigs() {
  std::vector<Rig> all;
  for (const JoinsContract::Rigs some : joined()) std::ranges::move(some(), back_inserter(all));
  return all;
}

std::string name_of(const testing::TestParamInfo<Rig>& each) {
  std::string name = each.param.type;
  std::ranges::replace(name, '.', '_');
  return name;
}

class HandlerContract : public WorldTest, public testing::WithParamInterface<Rig> {
 protected:
  void SetUp() override {
    apply(*subject, rig.create);
    enrol(*subject, "test/it");
    original = contents();
  }

  [[nodiscard]] std::unique_ptr<Subject> make(const std::string& name) const {
    return rig.make(*this, name);
  }

  void apply(const Subject& target, const std::string& script) const {
    rig.apply(*this, target, script);
  }

  void enrol(const Subject& target, const std::string& name) const {
    must(workspace().add_resource({.type = rig.type, .name = name, .fields = target.fields()}));
  }

  [[nodiscard]] EngineTraits traits() const {
    return rig.is_database ? dynamic_cast<const Database&>(*subject).traits() : EngineTraits();
  }
  [[nodiscard]] std::string contents() const {
    return subject->exists() ? subject->dump() : "absent";
  }
  [[nodiscard]] ResourceHandle it() const { return resource("test/it"); }
  [[nodiscard]] std::string first_child() const { return rig.folder + rig.children[0]; }

  const Rig& rig = GetParam();
  std::unique_ptr<Subject> subject = make("it");
  std::string original;
};

INSTANTIATE_TEST_SUITE_P(Handlers, HandlerContract, testing::ValuesIn(rigs()), name_of);

TEST(HandlerContractCoverage, EveryBuiltInHandlerHasARig) {
  for (const auto& [type, factory] : handlers::built_in_handlers()) {
    // These have no checkpoints, on which the suite rests, and have tests of their own.
    if (type == "dbx" || type == "odbc") continue;
    EXPECT_EQ(std::ranges::count(rigs(), type, &Rig::type), 1) << type;
  }
}

TEST_P(HandlerContract, ListsAndReadsWithoutChangingAnything) {
  const std::string files = sh("ls -A");
  EXPECT_EQ(must(it().list_children(rig.folder)), rig.children);
  EXPECT_THAT(must(it().read(rig.path)).data, Not(IsEmpty()));
  EXPECT_THAT(must(it().test()), Not(IsEmpty()));
  must(it().create_checkpoint());
  EXPECT_EQ(contents(), original);
  EXPECT_EQ(sh("ls -A"), files);
}

TEST_P(HandlerContract, TheDoctorWarnsOfNothingThatAppliesToEveryone) {
  const std::string files = sh("ls -A");
  EXPECT_EQ(sh("agents doctor"), "test/it: restorable\n");
  EXPECT_EQ(contents(), original);
  EXPECT_EQ(sh("ls -A"), files);
  EXPECT_THAT(must(it().create_checkpoint()).warnings, IsEmpty());
  subject->destroy();
  const Diagnosis diagnosis = must(workspace().doctor()).at(0);
  EXPECT_FALSE(diagnosis.restorable);
  EXPECT_THAT(diagnosis.findings, SizeIs(1));
}

TEST_P(HandlerContract, AWriteAndADeleteCanBeUndone) {
  const WriteResult written = must(it().write(rig.path, rig.data));
  EXPECT_THAT(must(it().read(rig.path)).data, HasSubstr("written"));
  const std::string after_write = contents();
  EXPECT_TRUE(must(it().remove(first_child())).existed);
  EXPECT_NE(contents(), after_write);
  must(workspace().undo("test"));
  EXPECT_EQ(contents(), after_write);
  EXPECT_EQ(must(workspace().undo("test")).checkpoint_id, written.checkpoint_id);
  EXPECT_EQ(contents(), original);
}

TEST_P(HandlerContract, EarlierStatesCanBeRead) {
  const std::string first = checkpoint("test");
  must(it().write(rig.path, rig.data));
  const std::string second = checkpoint("test");
  if (rig.is_database) dynamic_cast<const Database&>(*subject).allow_clones();
  if (rig.type != "postgres" && rig.type != "mysql") subject->destroy();
  const ResourceHandle then = must(it().at(first));
  EXPECT_EQ(must(then.list_children(rig.folder)), rig.children);
  EXPECT_THAT(must(then.read(rig.path)).data, Not(HasSubstr("written")));
  EXPECT_THAT(must(must(it().at(second)).read(rig.path)).data, HasSubstr("written"));
  EXPECT_THAT(then.write(rig.path, rig.data), fails_with(kReadOnly));
  must(workspace().gc({}));
  if (rig.is_database) return;
  must(workspace().add_resource({.type = rig.type,
                                 .name = "test/it",
                                 .update = true,
                                 .allow_missing = true,
                                 .hidden = std::vector<std::string>{"*"}}));
  const Workspace restricted = must(workspace().restricted_to({"test"}));
  EXPECT_THAT(must(must(restricted.resource("test/it")).at(first)).read(rig.path),
              fails_with(kPermissionDenied, "is hidden"));
}

TEST_P(HandlerContract, AnEmptyPathDeletesNothingAndASecondDeleteIsHarmless) {
  EXPECT_THAT(it().remove(""), fails_with(kInvalidArgument));
  EXPECT_EQ(contents(), original);
  EXPECT_THAT(must(workspace().log()), IsEmpty());
  must(it().remove(first_child()));
  EXPECT_FALSE(must(it().remove(first_child())).existed);
}

TEST_P(HandlerContract, ARollbackSurvivesARestartAndCanBeRolledBack) {
  const std::string id = must(it().create_checkpoint()).checkpoint_id;
  EXPECT_TRUE(changes_since(id).empty());
  apply(*subject, rig.change);
  const std::string changed = contents();
  ASSERT_NE(changed, original);
  restart();
  EXPECT_FALSE(changes_since(id).empty());
  const RollbackResult result = must(it().rollback_to(id));
  EXPECT_EQ(contents(), original);
  EXPECT_TRUE(changes_since(id).empty());
  must(it().rollback_to(result.replaced_checkpoint_id));
  EXPECT_EQ(contents(), changed);
}

TEST_P(HandlerContract, ComesBackFromDeletionAndGoesAgainOnUndo) {
  const std::string id = checkpoint("test");
  // To create a database again takes the privilege that a clone does.
  if (rig.is_database) dynamic_cast<const Database&>(*subject).allow_clones();
  subject->destroy();
  if (!rig.may_be_absent) {
    EXPECT_THAT(workspace().diff(id), fails_with(kNotFound));
    EXPECT_THAT(workspace().rollback(id), fails_with(kNotFound));
    EXPECT_EQ(contents(), "absent");
    return;
  }
  EXPECT_EQ(changes_since(id).after, Condition::kAbsent);
  rollback(id);
  EXPECT_EQ(contents(), original);
  must(workspace().undo("test"));
  EXPECT_EQ(contents(), "absent");
}

TEST_P(HandlerContract, ReadingNeverCreatesWhatIsMissing) {
  subject->destroy();
  EXPECT_THAT(it().read(rig.path), fails_with(kNotFound));
  EXPECT_THAT(it().list_children(rig.folder), fails_with(kNotFound));
  EXPECT_THAT(it().test(), fails_with(kNotFound));
  EXPECT_THAT(it().create_checkpoint(), fails_with(kNotFound));
  const auto nowhere = make("nowhere");
  nowhere->destroy();
  if (rig.may_be_absent) {
    const DiffResult diff = must(it().diff(nowhere->location()));
    EXPECT_TRUE(diff.no_change);
    EXPECT_EQ(diff.hash, EMPTY_CONTENT_HASH);
    EXPECT_EQ(diff.other_hash, EMPTY_CONTENT_HASH);
  } else {
    EXPECT_THAT(it().diff(nowhere->location()), fails_with(kNotFound));
  }
  EXPECT_FALSE(subject->exists());
  EXPECT_EQ(sh("ls -A"), "home\n");
}

TEST_P(HandlerContract, RefusesAnUnknownOrForeignCheckpoint) {
  const auto other = make("other");
  apply(*other, rig.create + "\n" + rig.change);
  enrol(*other, "test/other");
  EXPECT_THAT(it().rollback_to("0123456789ab"), fails_with(kNotFound, "agents log"));
  EXPECT_THAT(it().rollback_to(checkpoint("test/other")),
              fails_with(kNotFound, "does not hold 'test/it'"));
  EXPECT_EQ(contents(), original);
}

TEST_P(HandlerContract, ComparesWithALocationOrAResource) {
  const auto other = make("other");
  apply(*other, rig.create);
  const DiffResult same = must(it().diff(other->location()));
  EXPECT_TRUE(same.no_change);
  EXPECT_EQ(same.hash, same.other_hash);
  apply(*other, rig.change);
  enrol(*other, "test/other");
  const DiffResult different = must(it().diff("test/other"));
  EXPECT_FALSE(different.no_change);
  EXPECT_NE(different.hash, different.other_hash);
  EXPECT_FALSE(different.changes.empty());
}

TEST_P(HandlerContract, ASandboxNeverTouchesTheOriginal) {
  if (rig.is_database) dynamic_cast<const Database&>(*subject).allow_clones();
  for (const auto strategy : {SandboxStrategy::kTransactionRollback, SandboxStrategy::kClone}) {
    const bool is_clone = strategy == SandboxStrategy::kClone;
    if (!is_clone && !rig.is_database) {
      EXPECT_THAT(it().create_sandbox(strategy), fails_with(kUnsupported));
      continue;
    }
    const auto sandbox = must(it().create_sandbox(strategy));
    const std::string start = must(sandbox->create_checkpoint()).checkpoint_id;
    if (is_clone || traits().transactional_ddl) {
      must(sandbox->write(rig.path, rig.data));
      EXPECT_THAT(must(sandbox->read(rig.path)).data, HasSubstr("written"));
      EXPECT_TRUE(must(sandbox->remove(first_child())).existed);
    } else {
      EXPECT_FALSE(sandbox->write(rig.path, rig.data).has_value());
      EXPECT_FALSE(sandbox->remove(first_child()).has_value());
    }
    // A transaction's locks may keep the dump out.
    if (is_clone) {
      EXPECT_EQ(contents(), original);
    }
    must(sandbox->rollback_to(start));
    EXPECT_EQ(must(sandbox->list_children(rig.folder)), rig.children);
    const auto without_summary = [](const Content& content) {
      return content.data.substr(content.data.starts_with("-- ") ? content.data.find('\n') : 0);
    };
    EXPECT_EQ(without_summary(must(sandbox->read(rig.path))),
              without_summary(must(it().read(rig.path))));
    must(sandbox->write(rig.path, rig.is_database ? "DELETE FROM a" : rig.data));
    must(sandbox->discard());
    EXPECT_EQ(contents(), original);
    EXPECT_FALSE(sandbox->read(rig.path).has_value());
    EXPECT_TRUE(fs::is_empty(path("home/sandboxes")));
  }
}

TEST_P(HandlerContract, RefusesChangesWhenReadOnly) {
  const std::string id = checkpoint("test");
  apply(*subject, rig.change);
  const std::string changed = contents();
  set_read_only("test/it");
  EXPECT_THAT(it().write(rig.path, rig.data), fails_with(kReadOnly));
  EXPECT_THAT(it().remove(first_child(), {.checkpoint = false}), fails_with(kReadOnly));
  EXPECT_THAT(it().rollback_to(id), fails_with(kReadOnly));
  EXPECT_EQ(contents(), changed);
}

TEST_P(HandlerContract, StopsWhenCancelled) {
  const std::string id = checkpoint("test");
  apply(*subject, rig.change);
  const std::string changed = contents();
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_THAT(it().create_checkpoint(stop.get_token()), fails_with(kCancelled));
  EXPECT_THAT(it().write(rig.path, rig.data, {}, stop.get_token()), fails_with(kCancelled));
  EXPECT_THAT(workspace().rollback(id, {}, stop.get_token()), fails_with(kCancelled));
  EXPECT_EQ(contents(), changed);
  EXPECT_THAT(must(workspace().log()), SizeIs(1));
}

TEST_P(HandlerContract, WithoutALocationEveryOperationIsAnInvalidArgument) {
  const auto factories = handlers::built_in_handlers();
  const auto handler = factories.at(
      factories.contains(rig.type) ? rig.type : built_in_types().at(rig.type).inherits)({});
  EXPECT_THAT(handler->location(), fails_with(kInvalidArgument));
  EXPECT_THAT(handler->read("a", {}), fails_with(kInvalidArgument));
  EXPECT_THAT(handler->list_children("", {}), fails_with(kInvalidArgument));
  EXPECT_THAT(handler->diff(subject->location(), {}, {}), fails_with(kInvalidArgument));
  EXPECT_THAT(dynamic_cast<Writable&>(*handler).write("a", rig.data, {}),
              fails_with(kInvalidArgument));
  EXPECT_THAT(dynamic_cast<Writable&>(*handler).remove("a", {}), fails_with(kInvalidArgument));
  EXPECT_THAT(dynamic_cast<Cloneable&>(*handler).place_clone("id", path()),
              fails_with(kInvalidArgument));
}

}  // namespace

std::string PathSubject::dump() const {
  return fs::is_directory(location()) ? world_.listing(name_)
                                      : world_.sh("stat -c %a " + name_ + "; cat " + name_);
}

void run_in_bash(const World& world, const Subject& subject, const std::string& script) {
  world.sh("set -- " + shell_word(subject.location()) + "\n" + script);
}

JoinsContract::JoinsContract(Rigs rigs) noexcept {
  joined().push_back(rigs);
}

}  // namespace agents::test
