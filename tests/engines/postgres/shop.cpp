#include "engines/postgres/shop.hpp"

namespace agents::test {

std::string every_kind_of_object() {
  return R"sql(
CREATE SCHEMA sales;
COMMENT ON SCHEMA sales IS 'What we sell';
CREATE EXTENSION citext;
CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad');
CREATE TYPE pair AS (a integer, b mood);
CREATE TYPE span AS RANGE (subtype = float8);
CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
CREATE SEQUENCE sales.invoice_numbers START 100 INCREMENT 5;
CREATE TABLE people (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name citext NOT NULL UNIQUE,
  mood mood DEFAULT 'ok',
  age positive CHECK (age BETWEEN 1 AND 150 AND age <> 99),
  role varchar(10) CHECK (role IN ('boss', 'clerk')),
  shout text GENERATED ALWAYS AS (upper(role)) STORED,
  team integer);
CREATE TABLE teams (id serial PRIMARY KEY, lead integer NOT NULL REFERENCES people ON DELETE
  CASCADE);
ALTER TABLE people ADD FOREIGN KEY (team) REFERENCES teams ON DELETE SET NULL;
COMMENT ON CONSTRAINT people_team_fkey ON people IS 'It''s circular';
COMMENT ON COLUMN people.name IS 'In any case';
CREATE INDEX people_by_name ON people (lower(name), age) WHERE age > 17;
CREATE TABLE sales.orders (
  id bigint NOT NULL DEFAULT nextval('sales.invoice_numbers'),
  day date NOT NULL,
  buyer integer REFERENCES people ON DELETE CASCADE,
  total numeric(10,2),
  PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE TABLE sales.orders_old PARTITION OF sales.orders FOR VALUES FROM (MINVALUE) TO
  ('2020-01-01');
CREATE TABLE sales.orders_new PARTITION OF sales.orders DEFAULT;
CREATE INDEX ON sales.orders (buyer);
CREATE TABLE sales.refunds (id bigint, day date, FOREIGN KEY (id, day) REFERENCES sales.orders ON
  DELETE CASCADE);
CREATE TABLE animals (name text, legs integer CHECK (legs >= 0));
CREATE TABLE birds (wingspan real) INHERITS (animals);
CREATE TABLE audit (what text);
CREATE TABLE secrets (tenant text, body text);
CREATE UNLOGGED TABLE oddities (p pair, s span, f float8, m money, b bytea, bits varbit, j jsonb,
  t timestamptz,
  i interval, r regclass, a aclitem, x text[], U&"tab\0009name" text);
CREATE TABLE nothing ();
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO public.audit
  VALUES (TG_OP); RETURN NULL; END $$;
CREATE FUNCTION headcount() RETURNS bigint LANGUAGE sql BEGIN ATOMIC SELECT count(*) FROM people;
  END;
CREATE PROCEDURE tidy() LANGUAGE sql AS 'DELETE FROM audit';
CREATE AGGREGATE product(numeric) (SFUNC = numeric_mul, STYPE = numeric, INITCOND = '1');
CREATE VIEW adults AS SELECT id, name, count(*) AS n FROM people WHERE age >= 18 GROUP BY id;
CREATE VIEW sales.totals AS SELECT a.name, product(o.total) FROM adults a JOIN sales.orders o ON
  o.buyer = a.id GROUP BY 1;
CREATE STATISTICS people_stats ON age, role FROM people;
INSERT INTO people (name, mood, age, role) VALUES ('Ada', 'glad', 36, 'boss'), ('Bo', 'sad', 17,
  'clerk'), ('Cy', NULL, NULL, NULL);
INSERT INTO teams (lead) VALUES (1), (2);
UPDATE people SET team = 1;
INSERT INTO sales.orders (day, buyer, total) VALUES ('2019-05-01', 1, 9.99), ('2024-02-29', 1,
  20), ('2024-03-01', 2, 1.5);
INSERT INTO sales.refunds VALUES (100, '2019-05-01');
INSERT INTO animals VALUES ('snake', 0), ('millipede', 750);
INSERT INTO birds VALUES ('owl', 2, 1.1);
INSERT INTO secrets VALUES ('a', 'one'), ('b', 'two');
INSERT INTO oddities VALUES ('(1,sad)', '[0.1,2)', 'NaN', 1234.5, '\xc328ff00', B'101',
  '{"n": 9223372036854775001}', '2025-03-09 14:05:00.000001+02',
  '1 mon -2 days 3 s', 'people', makeaclitem(0, 10, 'SELECT', false), '{"a,b",NULL}',
  E'a\tb\n\\.\n\\N\r'), (NULL, NULL, 0.1::float8 + 0.2, NULL, '', NULL, NULL, 'infinity', NULL,
  NULL, NULL, NULL, '');
INSERT INTO nothing DEFAULT VALUES;
CREATE MATERIALIZED VIEW moods AS SELECT mood, count(*) FROM people GROUP BY 1;
CREATE UNIQUE INDEX ON moods (mood);
CREATE MATERIALIZED VIEW later AS SELECT * FROM moods WITH NO DATA;
ALTER TABLE animals ADD CONSTRAINT few_legs CHECK (legs < 100) NOT VALID;
ALTER DOMAIN positive ADD CONSTRAINT young CHECK (VALUE < 30) NOT VALID;
CREATE TRIGGER noted AFTER INSERT OR UPDATE OR DELETE ON people FOR EACH ROW EXECUTE FUNCTION
  note();
CREATE TRIGGER noted AFTER INSERT OR DELETE ON sales.orders FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER always AFTER INSERT OR DELETE ON teams EXECUTE FUNCTION note();
CREATE TRIGGER asleep AFTER INSERT ON teams EXECUTE FUNCTION note();
ALTER TABLE teams ENABLE ALWAYS TRIGGER always, DISABLE TRIGGER asleep;
CREATE RULE keep AS ON DELETE TO audit DO INSTEAD NOTHING;
CREATE POLICY own ON secrets USING (tenant = 'a');
ALTER TABLE secrets ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
GRANT USAGE ON SCHEMA sales TO pg_monitor;
GRANT SELECT ON adults, teams TO pg_monitor WITH GRANT OPTION;
GRANT UPDATE (name) ON people TO pg_monitor;
REVOKE EXECUTE ON FUNCTION headcount FROM PUBLIC;
ALTER DEFAULT PRIVILEGES IN SCHEMA sales GRANT SELECT ON TABLES TO pg_monitor;
DO $$ BEGIN
  EXECUTE format('ALTER DATABASE %I SET datestyle = ''German''', current_database());
  EXECUTE format('COMMENT ON DATABASE %I IS ''The shop''', current_database());
  EXECUTE format('REVOKE TEMPORARY ON DATABASE %I FROM PUBLIC', current_database());
END $$;
)sql";
}

void PostgresShop::enrol(std::vector<std::string> excludes) const {
  must(workspace().add_resource({.type = "postgres",
                                 .name = "shop/db",
                                 .fields = database.fields(),
                                 .excludes = std::move(excludes),
                                 .update = true}));
}

void PostgresShop::log_in_with(FieldValues fields) const {
  must(workspace().add_resource(
      {.type = "postgres", .name = "shop/db", .fields = std::move(fields), .update = true}));
}

void PostgresShop::log_in_as_superuser() const {
  log_in_with({{"host", {server_variable("AGENTS_TEST_PG_SOCKET")}}, {"user", {"admin"}}});
}

void PostgresShop::start_from(const std::string& script) {
  database.sql(script);
  original = database.dump();
  id = checkpoint("shop");
}

void PostgresShop::expect_exact_rollback() const {
  ASSERT_NE(database.dump(), original);
  expect_exact_return();
}

void PostgresShop::expect_exact_return() const {
  const RollbackResult result = must(workspace().rollback(id));
  EXPECT_EQ(database.dump(), original);
  EXPECT_THAT(result.warnings,
              testing::Each(testing::ContainsRegex(
                  "not covered|by a refresh|a rebuild, with|prepared statements")));
  EXPECT_TRUE(changes_since(id).empty());
}

}  // namespace agents::test
