#include "workspace/shop.hpp"

namespace agents::test {
namespace {

class Registry : public NamespaceTest {
 protected:
  [[nodiscard]] Result<Resource> try_add(std::string type, std::string name,
                                         FieldValues fields) const {
    return workspace().add_resource(
        {.type = std::move(type), .name = std::move(name), .fields = std::move(fields)});
  }

  [[nodiscard]] std::vector<std::string> names(std::string_view type) const {
    std::vector<std::string> found;
    for (const Resource& each : must(workspace().list_resources(type))) found.push_back(each.name);
    return found;
  }
};

TEST_F(Registry, ABareWordIsANamespaceOrElseALocalName) {
  add("file", "shop", "src/a");
  add("file", "notes", "src/a");
  EXPECT_THAT(must(workspace().checkpoint({"shop"})).resources, ElementsAre("shop/db", "shop/src"));
  EXPECT_THAT(must(workspace().checkpoint({"notes", "shop/db", "shop/db"})).resources,
              ElementsAre("local/notes", "shop/db"));
  EXPECT_THAT(workspace().checkpoint({}), fails_with(kUsage));
  EXPECT_THAT(workspace().checkpoint({"shpo"}), fails_with(kNotFound, "did you mean 'shop'"));
  EXPECT_THAT(workspace().resource("db"), fails_with(kNotFound, "did you mean 'shop/db'"));
}

TEST_F(Registry, RefusesBadRequestsAndKeepsNothingOfThem) {
  const FieldValues file = {{"path", {path("src/a")}}};
  EXPECT_THAT(try_add("sqlite", "x", {}), fails_with(kUsage, "--path is required"));
  EXPECT_THAT(try_add("sqlite", "x", {{"path", {path("missing.db")}}}),
              fails_with(kNotFound, "--allow-missing"));
  EXPECT_THAT(try_add("sqlite", "x", file), fails_with(kDamaged, "not a SQLite database"));
  EXPECT_THAT(try_add("directory", "x", file), fails_with(kInvalidArgument, "not a folder"));
  EXPECT_THAT(try_add("directory", "x", {{"path", {path("home/store")}}, {"pth", {""}}}),
              fails_with(kUsage, "did you mean 'path'"));
  EXPECT_THAT(try_add("directory", "x", {{"path", {path("home")}}}),
              fails_with(kInvalidArgument, "state folder"));
  EXPECT_THAT(try_add("database", "x", {}), fails_with(kInvalidArgument, "only groups"));
  EXPECT_THAT(try_add("postgres", "x", {{"port", {"many"}}}), fails_with(kUsage, "whole number"));
  EXPECT_THAT(try_add("file", "shop/db", file), fails_with(kAlreadyExists, "--update"));
  for (const char* name : {"", "a/b/c", "a b", "../x", "-x", "a\x1b"}) {
    EXPECT_THAT(try_add("file", name, file), fails_with(kUsage)) << name;
  }
  EXPECT_THAT(names(""), ElementsAre("shop/db", "shop/src"));
  EXPECT_FALSE(exists("missing.db"));
}

TEST_F(Registry, AnUpdateKeepsWhatItDoesNotMention) {
  const Resource first =
      must(workspace().add_resource({.type = "postgres",
                                     .name = "pg",
                                     .fields = {{"user", {"ann"}}, {"password", {"hunter2"}}},
                                     .read_only = true,
                                     .excludes = {{"logs"}}}));
  Resource second = must(workspace().add_resource(
      {.type = "postgresql", .name = "pg", .fields = {{"port", {"1"}}}, .update = true}));
  EXPECT_EQ(std::exchange(second.fields.at("port").text, "5432"), "1");
  EXPECT_EQ(std::tie(second.id, second.fields, second.read_only, second.excludes),
            std::tie(first.id, first.fields, first.read_only, first.excludes));
  EXPECT_EQ(sh("cat home/secrets/*"), "hunter2");
}

TEST_F(Registry, ATypeCanInheritFromAnAlias) {
  must(workspace().add_type({.name = "orders", .inherits = "postgresql"}));
  EXPECT_EQ(must(workspace().types()).at("orders").inherits, "postgres");
  must(try_add("orders", "x", {{"dbname", {"d"}}}));
  EXPECT_THAT(names("postgresql"), ElementsAre("local/x"));
}

TEST_F(Registry, ASecretLiesInOnePrivateFileOrNowhere) {
  const Resource added = must(
      try_add("postgres", "pg",
              {{"password", {"hunter2"}}, {"connection-string", {"postgres://ann:hunter2@db/x"}}}));
  EXPECT_EQ(added.fields.at("password").text, "***");
  EXPECT_EQ(added.fields.at("connection_string").text, "postgres://ann:***@db/x");
  EXPECT_EQ(
      sh("grep -rl hunter2 home | xargs stat -c %a; grep -rl hunter2 home | xargs dirname | uniq"),
      "600\n600\nhome/secrets\n");
  checkpoint("shop");
  EXPECT_EQ(sh("find home -perm /077"), "");
  must(workspace().remove_resource("pg"));
  EXPECT_EQ(run("grep -r hunter2 home").status, 1);
}

TEST_F(Registry, AUsersTypeInheritsItsParentsHandler) {
  const auto define = [&](std::string_view yaml) {
    must(workspace().add_type(must(parse_type_yaml(yaml, must(workspace().types())))));
  };
  define("{name: team, inherits: sqlite, fields: {owner: {required: true}}}");
  define("{name: team.orders, inherits: team, fields: {owner: {default: sales}}}");
  restart();
  EXPECT_THAT(try_add("team", "x", {{"path", {path("shop.db")}}}),
              fails_with(kUsage, "--owner is required"));
  add("team.orders", "orders", "shop.db");
  EXPECT_THAT(must(resource("orders").list_children("")), ElementsAre("t"));
  EXPECT_EQ(must(workspace().find_resource("orders")).fields.at("owner").text, "sales");
  EXPECT_THAT(names("database"), ElementsAre("local/orders", "shop/db"));

  EXPECT_THAT(workspace().remove_type("team"),
              fails_with(ResourceTypeParentRemovalError, "team.orders"));
  EXPECT_THAT(workspace().remove_type("team.orders"), fails_with(kConflict, "local/orders"));
  EXPECT_THAT(workspace().remove_type("file"), fails_with(kInvalidArgument, "built in"));
  must(workspace().remove_resource("orders"));
  must(workspace().remove_type("team.orders"));
  must(workspace().remove_type("team"));
  EXPECT_EQ(must(workspace().types()), built_in_types());
}

}  // namespace
}  // namespace agents::test
