#include "engines/postgres/changes.hpp"

#include "base/text.hpp"

namespace agents::test {
namespace {

// A line each. # stands for a digit, and @ for a table.
constexpr std::string_view kRandomChanges = R"sql(DELETE FROM @ WHERE hashtext(ctid::text) % 2 = 0
INSERT INTO @ SELECT * FROM @ LIMIT #
TRUNCATE @ RESTART IDENTITY CASCADE
UPDATE people SET name = name || '#', mood = 'ok' WHERE id > #
INSERT INTO people (name, age) VALUES ('p##', 1#)
INSERT INTO teams (lead) SELECT max(id) FROM people
INSERT INTO sales.orders (day, total) SELECT date '2015-01-01' + n * 5, n FROM generate_series(1, ###) n
UPDATE sales.orders SET day = day - 2000 WHERE id % 10 = #
SELECT setval('sales.invoice_numbers', 5##, false)
VACUUM FULL @
VACUUM FREEZE @
DROP TABLE @ CASCADE
ALTER TABLE @ RENAME TO t#
ALTER TABLE @ SET SCHEMA sales
ALTER TABLE @ ADD COLUMN c# integer DEFAULT #
ALTER TABLE @ ADD COLUMN s# serial UNIQUE
ALTER TABLE @ SET (fillfactor = 5#)
ALTER TABLE @ REPLICA IDENTITY FULL
ALTER TABLE @ DISABLE TRIGGER USER
ALTER TABLE @ ENABLE ROW LEVEL SECURITY
ALTER TABLE people DROP COLUMN age CASCADE
ALTER TABLE people RENAME COLUMN mood TO humour
ALTER TABLE people ALTER id DROP IDENTITY
ALTER TABLE people ALTER id SET INCREMENT 2#
ALTER TABLE people DROP CONSTRAINT people_pkey CASCADE
ALTER TABLE teams ALTER lead DROP NOT NULL, ALTER id DROP DEFAULT
ALTER TABLE animals ALTER legs TYPE bigint
ALTER TABLE animals DROP CONSTRAINT few_legs
ALTER TABLE birds NO INHERIT animals
ALTER TABLE sales.orders DETACH PARTITION sales.orders_new
ALTER TABLE sales.orders ADD CHECK (total = ANY (ARRAY[1, #]) OR total NOT BETWEEN # AND 9 OR id > 0)
CREATE TABLE sales.orders_# PARTITION OF sales.orders FOR VALUES FROM ('203#-01-01') TO ('2040-01-01')
CREATE INDEX ON sales.orders (total)
DROP INDEX sales.orders_buyer_idx
ALTER INDEX people_by_name RENAME TO i#
CREATE TABLE t# AS TABLE @
CREATE TABLE t# (id int PRIMARY KEY REFERENCES people, m mood, p positive)
CREATE VIEW v# AS TABLE @
CREATE VIEW sales.v# AS SELECT headcount(), name FROM adults
DROP VIEW adults CASCADE
CREATE OR REPLACE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END -- #'
DROP FUNCTION note CASCADE
ALTER AGGREGATE product(numeric) RENAME TO times
CREATE TRIGGER g# AFTER DELETE ON @ FOR EACH ROW EXECUTE FUNCTION note()
CREATE RULE r# AS ON INSERT TO @ DO INSTEAD NOTHING
CREATE POLICY p# ON @ USING (true)
ALTER TYPE mood ADD VALUE 'm#' BEFORE 'ok'
ALTER TYPE mood RENAME VALUE 'glad' TO 'g#'
DROP TYPE pair CASCADE
ALTER DOMAIN positive DROP CONSTRAINT young
ALTER SEQUENCE teams_id_seq OWNED BY NONE
ALTER SEQUENCE sales.invoice_numbers CACHE 1#
ALTER SEQUENCE sales.invoice_numbers OWNED BY sales.refunds.id
DROP EXTENSION citext CASCADE
ALTER SCHEMA sales RENAME TO s#
COMMENT ON TABLE @ IS 'It IS #'
COMMENT ON COLUMN people.name IS NULL
COMMENT ON SCHEMA public IS 'Ours'
GRANT SELECT, INSERT ON @ TO PUBLIC
REVOKE ALL ON @ FROM pg_monitor
REVOKE TRIGGER ON @ FROM CURRENT_USER
REVOKE ALL ON SCHEMA public FROM PUBLIC
GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO pg_monitor
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO pg_monitor
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC
ALTER DATABASE :it SET work_mem = '1#MB'
ALTER DATABASE :it CONNECTION LIMIT 5#
ALTER ROLE :it IN DATABASE :it SET intervalstyle = sql_standard
CREATE PUBLICATION u# FOR TABLE teams
UPDATE oddities SET f = # / 7.0, b = '\x0#5c00', x = ARRAY['#\', NULL, '"'], i = '-# mons 1 day', t = '200#-06-01 12:00 Asia/Tokyo'
UPDATE oddities SET r = (SELECT indexrelid FROM pg_index WHERE indrelid = '@'::regclass ORDER BY 1 LIMIT 1)
UPDATE oddities SET r = '@'
INSERT INTO birds VALUES (E'tab\t#\\', #, 0.#)
ALTER TABLE @ ADD COLUMN d text DEFAULT 'back\slash#' CHECK (d !~ '\s\s')
ALTER TABLE @ ADD COLUMN b# bytea DEFAULT '\x5c0#', ADD w# timestamptz DEFAULT '200#-01-02 03:04+05'
ALTER TABLE @ ADD COLUMN g# integer GENERATED ALWAYS AS (#) STORED
ALTER TABLE @ ADD COLUMN r# regclass DEFAULT '@'
ALTER TABLE @ FORCE ROW LEVEL SECURITY
ALTER TABLE @ SET UNLOGGED
ALTER TABLE animals ADD late# text
ALTER TABLE animals ALTER name SET NOT NULL
ALTER TABLE animals ALTER name SET DEFAULT 'a#'
ALTER TABLE birds ALTER name DROP NOT NULL
ALTER TABLE birds ALTER legs SET NOT NULL
ALTER TABLE birds ALTER name DROP DEFAULT
ALTER TABLE birds INHERIT animals
ALTER TABLE ONLY animals DROP COLUMN name
CREATE TABLE t# (own int) INHERITS (@)
ALTER TABLE people REPLICA IDENTITY USING INDEX people_name_key
ALTER TABLE people DROP CONSTRAINT people_name_key
ALTER TABLE people ALTER name SET STATISTICS 1#
CLUSTER people USING people_pkey
CLUSTER teams USING teams_pkey
ALTER TABLE sales.orders ATTACH PARTITION sales.orders_new DEFAULT
ALTER TABLE sales.orders_old DISABLE TRIGGER noted
CREATE INDEX ON sales.orders_old (total)
CREATE STATISTICS s# ON id, lead FROM teams
ALTER STATISTICS people_stats SET STATISTICS #
ALTER PUBLICATION u1 ADD TABLE @
ALTER TYPE pair ADD ATTRIBUTE a# text
ALTER TYPE pair DROP ATTRIBUTE a
ALTER DOMAIN positive SET DEFAULT 1#
COMMENT ON INDEX people_by_name IS 'c:\#'
GRANT ALL ON @ TO pg_monitor
UPDATE people SET name = id || '#'; UPDATE people SET name = 9 - id || '#'
UPDATE teams SET lead = (SELECT min(id) FROM people); UPDATE people SET team = (SELECT max(id) FROM teams)
UPDATE teams SET id = id + 1# WHERE id NOT IN (SELECT coalesce(team, 0) FROM people)
ALTER TABLE people ALTER role SET DEFAULT 'clerk', ALTER mood DROP DEFAULT
ALTER TABLE people DROP COLUMN team
ALTER TABLE people RENAME role TO r#
ALTER TABLE people RENAME CONSTRAINT people_pkey TO k#
ALTER TABLE secrets ALTER body TYPE varchar(#0)
ALTER TABLE secrets DROP body
ALTER TABLE sales.orders ALTER total SET NOT NULL
ALTER TABLE sales.orders ALTER total SET DEFAULT #
ALTER TABLE sales.orders RENAME total TO sum#
ALTER TABLE sales.refunds ALTER id TYPE integer
ALTER TABLE animals RENAME legs TO l#
ALTER TABLE birds DROP wingspan
ALTER TABLE oddities ALTER x SET STORAGE MAIN, ALTER f SET (n_distinct = 1#)
ALTER TYPE mood RENAME TO e#
ALTER VIEW adults RENAME TO v#
ALTER SEQUENCE teams_id_seq RENAME TO q#
SELECT lo_from_bytea(#0, decode(repeat('#0', #0000), 'hex'))
SELECT lo_put(oid, ####0, 'x#') FROM pg_largeobject_metadata
SELECT lo_unlink(min(oid)) FROM pg_largeobject_metadata)sql";

// The SQLSTATEs by which the server says that an object is missing, is in the way or is of another
// kind, or that rows break a rule. A syntax error is none of them.
constexpr const char* kDoesNotFit =
    "ERROR:  (0A000|22023|23...|2BP01|3F000|42(7..|8..|P..|611)|428C9|55000|22P02)";

}  // namespace

std::string change_at_random(const World& world, const PostgresDatabase& database, Dice& dice,
                             bool alters_roles) {
  const std::vector<std::string_view> changes = split(kRandomChanges, '\n');
  for (;;) {
    const std::string table =
        dice.one_of({"people", "teams", "sales.orders", "sales.orders_old", "sales.refunds",
                     "animals", "birds", "audit", "secrets", "t1", "t2"});
    std::string statement = replace_all(changes[dice.below(changes.size())], "@", table);
    if (!alters_roles && statement.starts_with("ALTER ROLE")) continue;
    for (char& c : statement) {
      if (c == '#') c = dice.number_below(10).front();
    }
    world.put("../change", R"sql(SET statement_timeout = 0; SET default_transaction_read_only = off;
      SET standard_conforming_strings = on; SET search_path = public; SET array_nulls = on;)sql" +
                               statement);
    const Finished done =
        world.run(database.client() + " -v ON_ERROR_STOP=1 -v VERBOSITY=verbose <../change");
    if (done.status == 0) return statement + ";";
    const bool breaks_policy = done.err.find("row-level security") != std::string::npos;
    const bool has_other_columns =
        done.err.find("INSERT has more expressions") != std::string::npos;
    if (breaks_policy || has_other_columns ||
        testing::Value(done.err, testing::ContainsRegex(kDoesNotFit)))
      continue;
    throw std::runtime_error(statement + "\n" + done.err);
  }
}

}  // namespace agents::test
