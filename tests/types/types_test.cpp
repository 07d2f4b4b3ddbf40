#include "agents/types.hpp"

#include "agents/database_handler.hpp"
#include "support/matchers.hpp"
#include "types/fields.hpp"

namespace agents::test {
namespace {

// t1 is the root, and tN has a chain of N names.
TypeRegistryMap ladder(int length) {
  TypeRegistryMap registry;
  for (int i = 1; i <= length; ++i) {
    const std::string name = "t" + std::to_string(i);
    registry[name] = {.name = name, .inherits = i == 1 ? "" : "t" + std::to_string(i - 1)};
  }
  return registry;
}

Result<ResourceTypeDefinition> accept(std::string_view yaml) {
  return parse_type_yaml(yaml, built_in_types()).and_then([](const ResourceTypeDefinition& type) {
    return types::check_new_type(type, built_in_types()).map([&] { return type; });
  });
}

TEST(Inheritance, KnowsTheAliases) {
  const TypeRegistryMap& types = built_in_types();
  EXPECT_THAT(must(resolve_inheritance_chain("postgresql", types)),
              ElementsAre("postgres", "database", "resource"));
  EXPECT_EQ(must(resolve_fields("MariaDB", types)), must(resolve_fields("mysql", types)));
  EXPECT_TRUE(is_subtype_of("postgres", "postgresql", types));
  EXPECT_THAT(find_subtypes("postgresql", types), IsEmpty());
  must(DatabaseResourceHandler::create("postgresql", {}));
  must(DatabaseResourceHandler::create("mariadb", {}));
}

TEST(Inheritance, ResolvesChainsAndSubtypes) {
  const TypeRegistryMap& types = built_in_types();
  EXPECT_THAT(must(resolve_inheritance_chain("container.docker", types)),
              ElementsAre("container.docker", "container", "resource"));
  EXPECT_TRUE(is_subtype_of("sqlite", "resource", types));
  EXPECT_TRUE(is_subtype_of("sqlite", "sqlite", types));
  EXPECT_FALSE(is_subtype_of("database", "sqlite", types));
  EXPECT_FALSE(is_subtype_of("nothing", "nothing", types));
  EXPECT_THAT(find_subtypes("database", types),
              ElementsAre("dbx", "duckdb", "mysql", "odbc", "postgres", "sqlite"));
  EXPECT_THAT(find_subtypes("t1", ladder(3)), ElementsAre("t2", "t3"));
  EXPECT_THAT(resolve_inheritance_chain("sqlit", types),
              fails_with(kNotFound, "did you mean 'sqlite'"));
}

TEST(Inheritance, AChildsFieldOverridesItsParents) {
  const FieldMap fields = must(resolve_fields("lsp.clangd", built_in_types()));
  EXPECT_EQ(fields.at("command").default_value, "clangd");
  EXPECT_FALSE(fields.at("command").required);
  EXPECT_TRUE(fields.at("root").required);
}

TEST(Inheritance, AllowsSixteenNamesButNotSeventeen) {
  EXPECT_THAT(must(resolve_inheritance_chain("t16", ladder(17))), SizeIs(MAX_CHAIN_DEPTH));
  EXPECT_THAT(resolve_inheritance_chain("t17", ladder(17)),
              fails_with(ResourceTypeInheritanceDepthError, "'t17'"));
}

TEST(Inheritance, NamesTheTypesOfACycleOrAMissingParent) {
  TypeRegistryMap registry = ladder(3);
  registry["t1"].inherits = "t2";
  EXPECT_THAT(resolve_fields("t3", registry),
              fails_with(ResourceTypeCircularInheritanceError, "t3 -> t2 -> t1 -> t2"));
  EXPECT_THAT(find_subtypes("t1", registry), IsEmpty());
  EXPECT_THAT(validate_chain({"a", "a"}),
              fails_with(ResourceTypeCircularInheritanceError, "a -> a"));
  registry["t1"].inherits = "gone";
  EXPECT_THAT(resolve_inheritance_chain("t3", registry),
              fails_with(ResourceTypeParentNotFoundError, "'t1' inherits from 'gone'"));
}

TEST(BuiltInTypes, HaveTheirFields) {
  const std::map<std::string, std::vector<std::string>> expected = {
      {"sqlite", {"path"}},
      {"duckdb", {"path"}},
      {"PostgreSQL",
       {"connection_string", "host", "port", "dbname", "user", "password", "ssl_mode"}},
      {"mariadb", {"connection_string", "host", "port", "dbname", "user", "password", "ssl_ca"}},
      {"odbc", {"connection_string"}},
      {"dbx", {"agent", "host", "password"}},
      {"file", {"path"}},
      {"directory", {"path"}},
      {"container.docker", {"container"}},
      {"container.podman", {"container"}},
      {"container.devcontainer", {"workspace_folder", "docker_path"}},
      {"lsp", {"root", "command"}},
      {"lsp.pylsp", {"root", "command"}},
      {"cloud.s3",
       {"bucket", "prefix", "endpoint", "region", "access_key_id", "secret_access_key"}}};
  for (const auto& [word, names] : expected) {
    const ResourceTypeDefinition type = must(find_type(word, built_in_types()));
    const FieldMap fields = must(resolve_fields(type.name, built_in_types()));
    EXPECT_TRUE(type.user_addable && type.kind == "physical") << word;
    for (const std::string& name : names) EXPECT_TRUE(fields.contains(name)) << word << " " << name;
  }
  for (const char* family : {"resource", "database", "container", "cloud"}) {
    EXPECT_FALSE(built_in_types().at(family).user_addable);
  }
}

TEST(YamlTypes, TakeWhatTheyLeaveUnsaidFromTheParent) {
  const ResourceTypeDefinition type =
      must(accept("\xef\xbb\xbfname: Orders\r\ninherits: SQLite\r\nfields:\r\n  path: {default: "
                  "o.db}\r\n  api-key: {secret: yes}"));
  EXPECT_EQ(type.name, "orders");
  EXPECT_EQ(type.sandbox_strategy, SandboxStrategy::kTransactionRollback);
  EXPECT_EQ(type.fields.at("path").type, FieldType::kPath);
  EXPECT_EQ(type.fields.at("path").default_value, "o.db");
  EXPECT_TRUE(type.fields.at("api_key").secret);
}

TEST(YamlTypes, AreRefusedWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "empty"},
      {"name: [a", "line 1"},
      {"- a", "key: value"},
      {"inherits: file", "'name' is missing"},
      {"name: a\nname: b", "line 2: 'name' is given twice"},
      {"name: a\ninherit: file", "did you mean 'inherits'"},
      {"name: a\n---\nname: b", "second document"},
      {"name: a/b", "not a valid type name"},
      {"name: a\nuser_addable: maybe", "true or false"},
      {"name: a\nfields: {x: {type: intger}}", "did you mean 'integer'"},
      {"name: a\nfields: {x: {type: integer, default: many}}", "invalid default"},
      {"name: a\nfields: {x: {secret: true, default: s}}", "cannot have a default"},
      {"name: a\nfields: {json: {}}", "built-in flag"},
      {"name: a\ninherits: postgres\nfields: {password: {secret: false}}", "keep it secret"}};
  for (const auto& [yaml, cause] : cases) {
    EXPECT_THAT(accept(yaml), fails_with(kInvalidArgument, cause)) << yaml;
  }
  EXPECT_THAT(accept("name: a\ninherits: a"),
              fails_with(ResourceTypeCircularInheritanceError, "a -> a"));
  EXPECT_THAT(accept("name: a\ninherits: b"), fails_with(ResourceTypeParentNotFoundError, "'b'"));
  EXPECT_THAT(accept("name: mariadb"), fails_with(kAlreadyExists));
}

}  // namespace
}  // namespace agents::test
