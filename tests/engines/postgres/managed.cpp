#include "engines/postgres/managed.hpp"

#include <fmt/core.h>

namespace agents::test {

void PostgresManaged::SetUp() {
  PostgresShop::SetUp();
  database.allow_clones();
  database.admin(fmt::format("CREATE ROLE {0}; GRANT CREATE ON DATABASE :it TO {0}", platform));
  as_platform(R"sql(
    CREATE SCHEMA auth; CREATE SCHEMA vault; CREATE SCHEMA logs; CREATE SCHEMA extensions;
    GRANT USAGE ON SCHEMA auth, logs, extensions TO :it;
    CREATE TABLE auth.users (id serial PRIMARY KEY, email text UNIQUE);
    CREATE TABLE auth.tokens (owner int REFERENCES auth.users ON DELETE CASCADE);
    CREATE FUNCTION auth.uid() RETURNS int LANGUAGE sql STABLE AS 'SELECT 1';
    GRANT ALL ON auth.users, auth.users_id_seq TO :it;
    CREATE TABLE vault.secrets (id serial, body text); INSERT INTO vault.secrets (body) VALUES ('hunter2');
    CREATE TABLE logs.ddl (id serial, tag text); GRANT SELECT ON logs.ddl, logs.ddl_id_seq TO :it;
    CREATE FUNCTION logs.note() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
      AS 'BEGIN INSERT INTO logs.ddl (tag) VALUES (tg_tag); END';
    ALTER DEFAULT PRIVILEGES IN SCHEMA auth GRANT SELECT ON TABLES TO pg_monitor;)sql");
  database.admin(R"sql(CREATE EXTENSION pg_stat_statements SCHEMA extensions;
    CREATE TABLE extensions.jobs AS SELECT 1 AS id; GRANT SELECT ON extensions.jobs TO PUBLIC;
    ALTER EXTENSION pg_stat_statements ADD TABLE extensions.jobs;
    CREATE EVENT TRIGGER note ON ddl_command_end EXECUTE FUNCTION logs.note())sql");
  start_from(R"sql(
    CREATE TABLE profiles (id int PRIMARY KEY REFERENCES auth.users ON DELETE CASCADE, name text);
    CREATE TABLE orders (id serial PRIMARY KEY, buyer int REFERENCES profiles ON DELETE CASCADE, total int);
    ALTER TABLE orders ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON orders USING (buyer = auth.uid());
    CREATE FUNCTION welcome() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN INSERT INTO public.profiles VALUES (NEW.id); RETURN NEW; END';
    CREATE TRIGGER welcome AFTER INSERT ON auth.users FOR EACH ROW EXECUTE FUNCTION welcome();
    INSERT INTO auth.users (email) VALUES ('ada@x'), ('bo@x'); UPDATE profiles SET name = id;
    INSERT INTO orders (buyer, total) VALUES (1, 10), (2, 20))sql");
  application.emplace(*this, database).run("SELECT 1;");
}

void PostgresManaged::TearDown() {
  for (const SandboxInfo& each : must(workspace().list_sandboxes()))
    must(workspace().discard_sandbox(each.name));
  database.admin("DROP DATABASE IF EXISTS " + database.name() + "_sandbox_template", "postgres");
}

void PostgresManaged::as_platform(const std::string& script) const {
  database.admin("SET ROLE " + platform + ";" + script);
}

std::string PostgresManaged::without_log(std::string dump) {
  const std::size_t rows = dump.find("COPY logs.ddl");
  dump.erase(rows, dump.find("\\.", rows) - rows);
  const std::size_t counter = dump.find("setval('logs.ddl_id_seq'");
  return dump.erase(counter, dump.find('\n', counter) - counter);
}

}  // namespace agents::test
