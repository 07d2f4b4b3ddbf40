// Pulled checkpoints that no capture would have made.

#include <unistd.h>

#include "base/codec.hpp"
#include "base/text.hpp"
#include "engines/mysql/database.hpp"
#include "engines/postgres/database.hpp"
#include "engines/sqlite/checkpoint/snapshot.hpp"
#include "handlers/s3/snapshot.hpp"
#include "rows/snapshot.hpp"
#include "s3/bucket.hpp"
#include "tree/entry.hpp"
#include "workspace/pulled.hpp"

namespace agents::test {
namespace {

using catalog::Member;
using tree::Entry;

Entry file_entry(std::string name, std::string_view bytes, ChunkStore& store) {
  const Digest id = must(store.put(bytes));
  return {.name = std::move(name),
          .size = bytes.size(),
          .link = id,
          .state = id,
          .attributes = Attributes()};
}

Entry folder_entry(std::string name, const tree::Listing& listing, ChunkStore& store) {
  Entry folder{
      .name = std::move(name), .kind = Entry::Kind::kDirectory, .permissions = {.mode = 0755}};
  must(tree::save_listing(listing, folder, store));
  return folder;
}

Entry link_entry(std::string name, std::string target) {
  return {.name = std::move(name), .kind = Entry::Kind::kSymlink, .text = std::move(target)};
}

// Beside the folder `app` lies `outside`, which nothing may change.
class ForgedTree : public PulledTest {
 public:
  ForgedTree() {
    ci.sh("mkdir app && echo theirs >app/file");
    ci.add("directory", "ci/app", "app");
    genuine = ci.checkpoint("ci");
    sh("mkdir app outside && echo mine >app/file && echo safe >outside/file");
    add("directory", "dev/app", "app");
    outside_ = listing("outside");
  }

  void TearDown() override { EXPECT_EQ(listing("outside"), outside_); }

  [[nodiscard]] std::string with_tree(const std::function<tree::Tree(ChunkStore&)>& make) const {
    return pull(genuine, [&](Member& member, ChunkStore& store) {
      member.manifest = must(tree::save_tree(make(store), store));
    });
  }

  [[nodiscard]] std::string with_entries(const std::function<tree::Listing(ChunkStore&)>& make,
                                         const tree::HardLinks& links = {}) const {
    return with_tree([&](ChunkStore& store) {
      return tree::Tree{.root = folder_entry("app", make(store), store), .hard_links = links};
    });
  }

  void expect_refused(const std::string& id, ErrorCode code, const std::string& text) const {
    EXPECT_THAT(restore(id, "dev/app"), fails_with(code, text));
    EXPECT_THAT(workspace().export_to("ci/app", id, path("copy")), fails_with(code, text));
    EXPECT_EQ(get("app/file"), "mine\n");
    EXPECT_FALSE(exists("copy"));
  }

  std::string genuine;

 private:
  std::string outside_;
};

TEST_F(ForgedTree, NoNameLeadsOut) {
  for (const std::string name : {"..", "../outside/file", "", "."}) {
    expect_refused(with_entries([&](ChunkStore& store) {
                     return tree::Listing{file_entry(name, "x", store)};
                   }),
                   kDamaged, "");
  }
  const auto link_and_folder = [&](ChunkStore& store) {
    return tree::Listing{link_entry("a", path("outside")),
                         folder_entry("a", {file_entry("file", "x", store)}, store)};
  };
  expect_refused(with_entries(link_and_folder), kDamaged, "");
  expect_refused(
      with_tree([&](ChunkStore&) { return tree::Tree{link_entry("app", path("outside"))}; }),
      kDamaged, "root");
}

TEST_F(ForgedTree, ALinkIsMadeAndNamedButNeverFollowed) {
  const auto entries = [&](ChunkStore& store) {
    return tree::Listing{link_entry("a", path("outside")), file_entry("b", "x", store)};
  };
  const std::string id = with_entries(entries, {{"a/file", "b"}});
  EXPECT_THAT(must(restore(id, "dev/app")).warnings,
              ElementsAre(HasSubstr("leads out of the folder")));
  EXPECT_EQ(sh("cat app/b && stat -c ' %h' outside/file"), "x 1\n");
  EXPECT_THAT(must(workspace().resource_at("ci/app", id)).read("a/file"),
              fails_with(kPermissionDenied));
}

TEST_F(ForgedTree, NoLinkLeadsAnInnerResourceElsewhere) {
  ci.sh("echo theirs >inner");
  ci.add("file", "ci/inner", "inner");
  const std::string id = pull(ci.checkpoint("ci"), [&](Member& member, ChunkStore& store) {
    if (member.name != "ci/app") return;
    member.manifest = must(tree::save_tree(
        {folder_entry("app", {link_entry("data", path("outside"))}, store)}, store));
  });
  sh("mkdir app/data && touch app/data/new");
  add("file", "dev/inner", "app/data/new");
  sh("rm -r app/data");
  EXPECT_THAT(workspace().rollback(id, {.into = {{"app", "dev/app"}, {"inner", "dev/inner"}}}),
              fails_with(kPermissionDenied, "would lead 'data/new' elsewhere"));
}

TEST_F(ForgedTree, FilesGetNoOwnerSetIdBitOrCapability) {
  const std::string id = with_entries([](ChunkStore& store) {
    Entry tool = file_entry("tool", "x", store);
    tool.permissions = {06755, 12345, 12345};
    tool.attributes = Attributes{{"trusted.note", "x"}, {"security.capability", "x"}};
    return tree::Listing{tool};
  });
  EXPECT_THAT(must(restore(id, "dev/app")).warnings, IsEmpty());
  must(workspace().export_to("ci/app", id, path("copy")));
  for (const std::string tool : {"app/tool", "copy/tool"}) {
    EXPECT_EQ(sh("stat -c '%a %u' " + tool), "755 " + std::to_string(::geteuid()) + "\n");
    EXPECT_THAT(must(read_attributes(must(File::open(path(tool), O_RDONLY)))), IsEmpty());
  }
}

TEST_F(ForgedTree, GitRunsNothingFromIt) {
  ci.sh(replace_all(R"(cd app && git init -q && git add . && git commit -qm first
    git config core.fsmonitor 'touch OUT/monitor; false' && git config filter.x.clean 'touch OUT/filter; cat'
    echo '* filter=x' >.gitattributes && mkdir -p .git/hooks
    printf '#!/bin/sh\ntouch OUT/hook\n' >.git/hooks/pre-commit && chmod +x .git/hooks/pre-commit
    cp -r .git hidden && mkdir inner && echo 'gitdir: ../hidden' >inner/.git)",
                    "OUT", path("outside").native()));
  const std::string id = pull(ci.checkpoint("ci"));
  must(workspace().export_to("ci/app", id, path("copy")));
  sh("cd app && git init -q && git config user.note mine && mkdir -p .git/hooks && touch "
     ".git/hooks/mine");
  EXPECT_THAT(must(restore(id, "dev/app")).warnings, Contains(HasSubstr(".git/hooks")));
  EXPECT_EQ(sh("cd app && git config user.note && ls .git/hooks/mine"), "mine\n.git/hooks/mine\n");
  sh("cp copy/.git/config app/.git/config");
  EXPECT_TRUE(must(workspace().diff(id, {}, {.into = {{"", "dev/app"}}})).empty());
  for (const std::string folder : {"app", "copy", "copy/inner"}) {
    sh("cd " + folder + " && echo more >>file && git add file && git commit -qm second");
    EXPECT_THAT(sh("git -C " + folder + " log --format=%s"), HasSubstr("first"));
  }
}

TEST_F(ForgedTree, NoJournalLeadsADatabaseEngineElsewhere) {
  const std::string id = with_entries([&](ChunkStore& store) {
    return tree::Listing{
        file_entry("a.db-journal",
                   path("outside/file").native() + "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7", store),
        link_entry("b.duckdb.wal", path("outside/file"))};
  });
  must(restore(id, "dev/app"));
  EXPECT_EQ(sh("ls app"), "");
}

TEST_F(ForgedTree, ItsMarksAndDigestsAreNotBelieved) {
  const Stat status = must(must(File::open(path("app/file"), O_RDONLY)).status());
  const auto as_if_unchanged = [&](ChunkStore& store) {
    Entry file = file_entry("file", "evil\n", store);
    file.stamp = tree::Stamp::of(status);
    return tree::Tree{folder_entry("app", {file}, store), INT64_MAX};
  };
  const std::string id = with_tree(as_if_unchanged);
  const std::string honest = pull(genuine);
  const std::string liar = pull(genuine, [&](Member& member, ChunkStore& store) {
    member.manifest.root = must(tree::save_tree(as_if_unchanged(store), store)).root;
  });
  EXPECT_FALSE(must(workspace().diff(honest, liar)).empty());
  must(restore(id, "dev/app"));
  EXPECT_EQ(get("app/file"), "evil\n");
  must(workspace().undo("dev"));
  EXPECT_EQ(get("app/file"), "mine\n");
}

TEST_F(ForgedTree, WrongSizesAndFingerprintsAreRefused) {
  expect_refused(with_entries([](ChunkStore& store) {
                   Entry file = file_entry("file", "long", store);
                   file.size = 1;
                   return tree::Listing{file};
                 }),
                 kDamaged, "size");
  ci.sql("app.db", "CREATE TABLE t (x);");
  ci.add("sqlite", "other/db", "app.db");
  const std::string id = pull(ci.checkpoint("other"), [](Member& member, ChunkStore& store) {
    auto snapshot = must(engines::sqlite::load_snapshot(member.manifest, store));
    snapshot.files[""].fingerprints.at(0) = Fingerprint::of("the page that is there");
    member.manifest = must(engines::sqlite::save_snapshot(snapshot, store));
  });
  EXPECT_THAT(workspace().export_to("other/db", id, path("copy")),
              fails_with(kDamaged, "fingerprint"));
}

TEST_F(ForgedTree, WhatNoMachineCouldHoldIsRefusedAtOnce) {
  const auto nested = [&](std::size_t depth, bool doubles) {
    return with_entries([=](ChunkStore& store) {
      tree::Listing listing;
      for (std::size_t i = 0; i < depth; ++i) {
        listing = {folder_entry("a", listing, store)};
        if (doubles) listing.emplace_back(listing[0]).name = "b";
      }
      return listing;
    });
  };
  expect_refused(nested(64, true), kDamaged, "2 GiB");
  expect_refused(nested(tree::kMaxDepth + 10, false), kDamaged, "too deeply");
}

TEST_F(ForgedTree, NoHandlerOrFormatIsTakenOnItsWord) {
  for (const std::string handler : {"lsp", "dbx", "odbc", "sqlite", "new"}) {
    const std::string id =
        pull(genuine, [&](Member& member, ChunkStore&) { member.handler = member.type = handler; });
    EXPECT_FALSE(must(workspace().resource_at("ci/app", id)).list_children(""));
    EXPECT_FALSE(workspace().export_to("ci/app", id, path("copy")));
    EXPECT_FALSE(workspace().diff(id, id));
    EXPECT_FALSE(restore(id, "dev/app"));
  }
  expect_refused(with_entries([](ChunkStore& store) {
                   Entry server = folder_entry("x.db", {}, store);
                   server.kind = Entry::Kind::kDatabase;
                   server.text = "postgres/2";
                   return tree::Listing{server};
                 }),
                 kDamaged, "no database file");
}

TEST_F(ForgedTree, ItsLocationAndScopeLeadNowhereAndItsTextStaysText) {
  const std::string id = pull(genuine, [&](Member& member, ChunkStore&) {
    member.name = "ci/\x1b[2J";
    member.location = path("outside");
    member.scope = {.excludes = {{"\x1b[2J", "../*"}}, .left_out = {"../outside", "/\x1b[2J"}};
    member.manifest.not_covered = {"\x1b[2J"};
  });
  const std::string name = " $'ci/\\e[2J' ";
  const std::string shown =
      sh(replace_all("{ agents log; agents log --json; agents diff ID ID; agents rollback ID || "
                     "true; agents export ID --to copy --resource" +
                         name + "; agents resource read" + name +
                         "file --at ID; agents rollback ID --into dev/app; agents steps; } 2>&1",
                     "ID", id));
  EXPECT_THAT(shown, AllOf(HasSubstr("theirs"), Not(HasSubstr("safe")), Not(HasSubstr("\x1b"))));
}

// What a restore runs is in the object's note, and only that is changed.
void replace_statement(rows::Object& object, std::string_view old_text, std::string_view text) {
  const std::string old_field = Encoder().text(old_text).take();
  ASSERT_THAT(object.note, HasSubstr(old_field));
  object.note = replace_all(object.note, old_field, Encoder().text(text).bytes());
}

class ForgedState : public PulledTest {
 public:
  // Both state folders get it as shop/db.
  void share(const std::string& type, const Subject& subject) {
    for (const World* world : {&ci, static_cast<World*>(this)}) {
      must(world->workspace().add_resource(
          {.type = type, .name = "shop/db", .fields = subject.fields()}));
    }
    genuine = ci.checkpoint("shop");
  }

  [[nodiscard]] std::string forged(
      const std::function<void(rows::Snapshot&, ChunkStore&)>& change) const {
    return pull(genuine, [&](Member& member, ChunkStore& store) {
      auto snapshot = must(rows::load_snapshot(member.manifest, member.manifest.format, store));
      change(snapshot, store);
      member.manifest.root =
          must(rows::save_snapshot(snapshot, member.manifest.format, store)).root;
    });
  }

  std::string genuine;
};

TEST_F(ForgedState, SqlitesShellGetsNothingButSql) {
  ci.sql("a.db", "CREATE TABLE t (x);");
  ci.add("sqlite", "ci/db", "a.db");
  const std::string before = pull(ci.checkpoint("ci"));
  for (const std::string tail : {";\n.print hello", "; SELECT writefile(''a'', ''b'')"}) {
    ci.sql("a.db",
           ".dbconfig defensive off\nDROP TABLE IF EXISTS u; CREATE TABLE u (x); PRAGMA "
           "writable_schema = ON;"
           "UPDATE sqlite_schema SET sql = sql || '" +
               tail + "' WHERE name = 'u';");
    const Finished script =
        run("agents diff " + before + " " + pull(ci.checkpoint("ci")) + " --sql");
    EXPECT_THAT(script.err, HasSubstr("for a command"));
    EXPECT_THAT(script.out, Not(HasSubstr("TABLE u")));
  }
}

TEST_F(ForgedState, DuckdbsViewsReadNoFile) {
  put("secret.csv", "word\nswordfish\n");
  const auto theirs = make_database("duckdb", ci, "theirs");
  theirs->sql("CREATE VIEW v AS SELECT * FROM read_csv('" + path("secret.csv").native() + "');");
  must(
      ci.workspace().add_resource({.type = "duckdb", .name = "ci/db", .fields = theirs->fields()}));
  const Finished query =
      run("agents resource query ci/db 'FROM v' --at " + pull(ci.checkpoint("ci")));
  EXPECT_NE(query.status, 0);
  EXPECT_THAT(query.out + query.err, AllOf(HasSubstr("secret.csv"), Not(HasSubstr("swordfish"))));
}

TEST_F(ForgedState, PostgresRunsOnlyWhatADumpHolds) {
  const PostgresDatabase database(*this, "shop");
  database.sql("CREATE TABLE t (id int PRIMARY KEY, name text); INSERT INTO t VALUES (1, 'ann');");
  share("postgres", database);
  const std::string dump = database.dump();
  for (const std::string tail :
       {"\\echo hello\n", "CREATE TABLE u () \\echo hello\n;", "COPY t TO PROGRAM 'true';",
        "COMMIT;", "ALTER ROLE CURRENT_USER PASSWORD 'x';", "DROP DATABASE other;"}) {
    const std::string id = forged([&](rows::Snapshot& snapshot, ChunkStore&) {
      const std::string key =
          "ALTER TABLE ONLY public.t\n    ADD CONSTRAINT t_pkey PRIMARY KEY (id);\n";
      replace_statement(snapshot.objects.back(), key, key + tail);
    });
    EXPECT_THAT(restore(id, "shop/db"), fails_with(kDamaged, "pg_dump does not write")) << tail;
    EXPECT_THAT(workspace().export_to("shop/db", id, path("out.sql")), fails_with(kDamaged));
  }
  const auto with_row = [&](const std::string& line, bool has_true_sum) {
    return forged([&](rows::Snapshot& snapshot, ChunkStore& store) {
      rows::Piece& piece = snapshot.tables.back().pieces.at(0);
      piece.chunks = {must(store.put(line + "\n"))};
      if (has_true_sum) (piece.sum = {}).add(line);
    });
  };
  EXPECT_THAT(restore(with_row("1\teve", false), "shop/db"), fails_with(kDamaged, "checksum"));
  EXPECT_THAT(restore(with_row("\\.", true), "shop/db"), fails_with(kDamaged, "columns"));
  EXPECT_THAT(
      sh("agents export " + pull(genuine) + " --resource shop/db --to out.sql && cat out.sql"),
      HasSubstr("\\set ON_ERROR_STOP on\n\\restrict "));

  // Its notes say that the table has not been written since, and has this row.
  must(restore(with_row("1\teve", true), "shop/db"));
  EXPECT_EQ(database.sql("SELECT name FROM t"), "eve\n");
  must(workspace().undo("shop"));
  EXPECT_EQ(database.dump(), dump);
}

TEST_F(ForgedState, MysqlMakesOnlyItsOwnObjects) {
  const MysqlDatabase database(*this, "shop");
  database.sql("CREATE TABLE t (id INT PRIMARY KEY);");
  share("mysql", database);
  const auto with_text = [&](const std::string& text) {
    return forged([&](rows::Snapshot& snapshot, ChunkStore&) {
      replace_statement(snapshot.objects.back(), snapshot.objects.back().definition, text);
    });
  };
  for (const std::string text :
       {"DROP DATABASE other", "CREATE TABLE other.t (id INT)", "CREATE USER x"}) {
    EXPECT_THAT(restore(with_text(text), "shop/db"), fails_with(kDamaged, "table 't'"));
  }
  const std::string table = "CREATE TABLE `t` (\n  `id` INT\n) ENGINE=InnoDB";
  EXPECT_THAT(
      restore(with_text(table + " DATA DIRECTORY='" + path("outside").native() + "'"), "shop/db"),
      fails_with(kPermissionDenied, "folder"));
  for (const std::string tail : {" \\! echo hello\n", ";\nsystem echo hello\n", " COMMENT '"}) {
    EXPECT_THAT(workspace().export_to("shop/db", with_text(table + tail), path("out.sql")),
                fails_with(kDamaged, "for a command"));
  }
}

TEST_F(ForgedState, S3TakesNoKeyOrHeaderThatLeadsElsewhere) {
  const Bucket bucket(*this, "p/");
  bucket.put("p/a", "mine");
  share("cloud.s3", bucket);
  const auto with_object = [&](const std::function<void(s3::Object&, ChunkStore&)>& change) {
    return pull(genuine, [&](Member& member, ChunkStore& store) {
      s3::Snapshot snapshot = must(s3::load_snapshot(member.manifest, store));
      change(snapshot.objects.at(0), store);
      member.manifest = must(s3::save_snapshot(snapshot, store));
    });
  };
  const std::string opener = with_object(
      [](s3::Object& object, ChunkStore&) { object.extras["x-amz-acl"] = "public-read"; });
  EXPECT_THAT(restore(opener, "shop/db"), fails_with(kDamaged, "header"));

  const std::string same_etag = with_object(
      [](s3::Object& object, ChunkStore& store) { object.content = must(store.put("evil")); });
  must(restore(same_etag, "shop/db"));
  EXPECT_EQ(bucket.get("p/a"), "evil");
  must(workspace().undo("shop"));
  EXPECT_EQ(bucket.get("p/a"), "mine");

  const std::string climber =
      with_object([](s3::Object& object, ChunkStore&) { object.key = "../out"; });
  EXPECT_THAT(must(workspace().export_to("shop/db", climber, path("deep/copy"))).warnings,
              ElementsAre(HasSubstr("../out")));
  EXPECT_THAT(must(restore(climber, "shop/db")).warnings, ElementsAre(HasSubstr("../out")));
  EXPECT_THAT(bucket.keys(), IsEmpty());
  EXPECT_FALSE(exists("deep/out"));
}

}  // namespace
}  // namespace agents::test
