"""`init` on projects as their frameworks lay them out."""

import shutil
import sqlite3
import subprocess
import sys

from world import PASSWORD, Mysql, Postgres, ProjectTest, Sqlite

RAILS = """
    # Or give a URL:
    #   url: <%= ENV["SHOP_DATABASE_URL"] %>
    default: &default
      adapter: {adapter}
      encoding: unicode
      pool: <%= ENV.fetch("RAILS_MAX_THREADS") {{ 5 }} %>
      <% if ENV["DB_HOST"] %>
      host: <%= ENV["DB_HOST"] %>
      <% else %>
      host: 127.0.0.1
      <% end %>
      port: <%= ENV.fetch("DB_PORT") {{ {db.port} }} %>
      <% File.write("ruby-ran", "") %>

    development:
      <<: *default
      database: <%= ENV['DB_NAME'].presence || "{db.name}" %>
      username: {db.name}
      password: "{password}"

    test:
      <<: *default
      database: shop_test

    production:
      <<: *default
      password: <%= Rails.application.credentials.dig(:db, :password) %>
    """


class Django(ProjectTest):
    def setUp(self):
        super().setUp()
        self.manage("-m", "django", "startproject", "shop", ".")

    def manage(self, *words):
        subprocess.run([sys.executable, *words], cwd=self.root, check=True, capture_output=True)

    def test_sqlite_is_found_and_captured_once(self):
        self.manage("manage.py", "migrate")
        self.write("env/pyvenv.cfg")
        Sqlite(self.root / "env/lib/cache.db")
        Sqlite(self.root / "tests/fixtures/old.sqlite3")
        database = Sqlite(self.root / "db.sqlite3", "PRAGMA journal_mode=wal; "
                          "INSERT INTO auth_group VALUES (1, 'staff')")
        self.init(cwd=self.root / "shop")
        found = self.registered()
        self.assertEqual(list(found), ["shop/db", "shop/src"])
        self.assertEqual(found["shop/db"]["volatile"], ["django_session"])
        self.assertLessEqual({"__pycache__/", "/env/"}, set(found["shop/src"]["excludes"]))
        self.assertIn(".env*", found["shop/src"]["hide"])
        self.assert_guarded(database, "auth_group")

        # A writer that stays open leaves its WAL and its shared memory in the folder.
        alone = self.agents("checkpoint", "src")["checkpoint_id"]
        connection = sqlite3.connect(database.path, isolation_level=None)
        self.addCleanup(connection.close)
        connection.execute("INSERT INTO auth_group VALUES (2, 'guests')")
        self.assertTrue((self.root / "db.sqlite3-wal").stat().st_size)
        self.agents("diff", alone, "--exit-code")
        self.agents("diff", "db", "--exit-code", status=3)

    def test_a_url_in_env_serves_a_teammate_with_another_database(self):
        ours, theirs = Postgres(self), Postgres(self)
        self.write(".env", f"DEBUG=on\nDATABASE_URL={ours.url('postgis')}?conn_max_age=60\n"
                           f"TEST_DATABASE_URL={theirs.url()}\nREDIS_URL=redis://localhost/0\n")
        self.init()
        self.assertEqual(list(self.registered()), ["shop/db", "shop/src"])
        self.assert_shareable()
        self.assert_guarded(ours)

        mate = self.teammate()
        first = self.init(**mate)
        self.assertEqual(self.actions(first), {"shop/src": "add", "shop/db": "skip"})
        self.assertIn("$DATABASE_URL is not set", first["steps_for_person"][0])
        self.agents("checkpoint", **mate)
        self.write(".env", f"export DATABASE_URL='{theirs.url('postgresql+psycopg')}'", mate["cwd"])
        self.init(**mate)
        self.assert_guarded(theirs, **mate)


class Rails(ProjectTest):
    def lay_out(self, adapter, database):
        self.write("Gemfile", 'gem "rails"\ngem "solid_queue"\n# gem "good_job"\n')
        self.write("config/database.yml",
                   RAILS.format(adapter=adapter, db=database, password=PASSWORD))

    def test_a_literal_password_stays_out_of_the_file(self):
        database = Postgres(self)
        self.lay_out("postgresql", database)
        self.init()
        self.assert_shareable()
        self.assertFalse((self.root / "ruby-ran").exists())
        self.assertEqual(self.registered()["shop/db"]["volatile"], ["solid_queue_*"])
        self.assertIn("/tmp/", self.registered()["shop/src"]["excludes"])
        self.assert_guarded(database)
        self.assertFalse(self.init()["changes"])
        mate = self.teammate("config/database.yml")
        self.init(**mate)
        self.assert_guarded(database, **mate)

    def test_variables_win_over_its_defaults(self):
        database = Mysql(self)
        self.lay_out("mysql2", database)
        settings = self.root / "config/database.yml"
        settings.write_text(settings.read_text().replace(database.port, self.dead_port()))
        self.write(".env", f"DB_HOST=localhost\nDB_PORT={database.port}\nDB_NAME={database.name}")
        self.init()
        self.assertEqual(list(self.registered()), ["shop/db", "shop/src"])
        self.assert_guarded(database)

    def test_several_sqlite_files_some_of_which_are_yet_to_come(self):
        self.write("config/database.yml", """
            default: &default {adapter: sqlite3, timeout: 5000}
            development:
              primary:
                <<: *default
                database: storage/development.sqlite3
              queue:
                <<: *default
                database: storage/<%= Rails.env %>_queue.sqlite3
            """)
        database = Sqlite(self.root / "storage/development.sqlite3")
        Sqlite(self.root / "storage/test.sqlite3")
        done = self.init()
        self.assertEqual(list(self.registered()), ["shop/db", "shop/queue", "shop/src"])
        self.assertIn("Create shop/queue", done["steps_for_person"][0])
        self.assert_guarded(database)

    def test_other_ruby_is_named_and_not_guessed_at(self):
        for lines in ("database: <%= Settings.name %>\n  port: 1",
                      "<% if Feature.on? %>database: a\n  <% end %>"):
            self.write("config/database.yml", "development:\n  adapter: postgresql\n  " + lines)
            plan = self.plan()
            self.assertEqual(list(self.actions(plan)), ["shop/src"])
            self.assertIn("line 3: only running its Ruby", plan["notes"][0])


class Prisma(ProjectTest):
    def lay_out(self, provider, more='url = env("DATABASE_URL")'):
        self.write("package.json", "{}")
        self.write(".gitignore", "node_modules\n/dist\n")
        self.write("prisma/schema.prisma", f"""
            // datasource old {{
            datasource db {{
              provider = "{provider}"
              {more}
            }}
            model Session {{
              id      String @id
              expires DateTime
              @@map("sessions")
            }}
            """)

    def test_the_direct_url_is_the_one_database(self):
        database = Postgres(self)
        self.lay_out("postgresql", 'url = env("DATABASE_URL")\n  directUrl = env("DIRECT_URL")')
        self.write(".env", f'DATABASE_URL="postgresql://u@127.0.0.1:{self.dead_port()}/x"\n'
                           f'DIRECT_URL="{database.url("postgresql")}?schema=public"\n')
        self.init()
        found = self.registered()
        self.assertEqual(list(found), ["shop/db", "shop/src"])
        self.assertEqual(found["shop/db"]["volatile"], ["sessions"])
        self.assertEqual(found["shop/src"]["excludes"], ["node_modules/", "/dist/"])
        self.assert_guarded(database)

    def test_a_file_lies_beside_the_schema(self):
        self.lay_out("sqlite")
        self.write(".env", 'DATABASE_URL="file:./dev.db"\n')
        database = Sqlite(self.root / "prisma/dev.db")
        self.init()
        self.assertEqual(list(self.registered()), ["shop/db", "shop/src"])
        self.assert_guarded(database)

    def test_with_its_url_in_the_settings_a_file_lies_at_the_root(self):
        self.lay_out("sqlite", "")
        self.write("prisma.config.ts", 'export default {datasource: {url: env("SHOP_URL")}}')
        self.write(".env", 'SHOP_URL="file:./dev.db"\n')
        self.assertEqual([each["location"] for each in self.plan()["resources"]],
                         [str(self.root), str(self.root / "dev.db")])


class Laravel(ProjectTest):
    def lay_out(self, database, host, root=None):
        self.write("artisan")
        self.write("composer.json", "{}")
        self.write(".env", f"""
            APP_NAME=Laravel
            DB_CONNECTION=mysql
            DB_HOST={host}
            DB_PORT={3306 if host == "mysql" else database.port}
            FORWARD_DB_PORT={database.port}
            DB_DATABASE={database.name}
            DB_USERNAME={database.name}
            DB_PASSWORD="{PASSWORD}"
            REDIS_PASSWORD=null
            MAIL_FROM_NAME="${{APP_NAME}}"
            """, root)

    def test_each_field_follows_its_variable(self):
        ours, theirs = Mysql(self), Mysql(self)
        self.lay_out(ours, "127.0.0.1")
        self.init()
        self.assert_shareable()
        self.assertIn("jobs", self.registered()["shop/db"]["volatile"])
        self.assertIn("/vendor/", self.registered()["shop/src"]["excludes"])
        self.assert_guarded(ours)
        mate = self.teammate()
        self.lay_out(theirs, "localhost", mate["cwd"])
        self.init(**mate)
        self.assert_guarded(theirs, **mate)

    def test_sail_is_reached_through_its_published_port(self):
        database = Mysql(self)
        self.lay_out(database, "mysql")
        self.write("compose.yaml", """
            services:
              laravel.test: {build: ., ports: ['${APP_PORT:-80}:80']}
              mysql:
                image: 'mysql/mysql-server:8.0'
                ports: ['${FORWARD_DB_PORT:-3306}:3306']
                environment:
                  MYSQL_ROOT_PASSWORD: '${DB_PASSWORD}'
                  MYSQL_DATABASE: '${DB_DATABASE}'
                  MYSQL_USER: '${DB_USERNAME}'
                  MYSQL_PASSWORD: '${DB_PASSWORD}'
            """)
        self.init()
        self.assertEqual(list(self.registered()), ["shop/db", "shop/src"])
        self.assert_guarded(database)

    def test_the_default_file_is_known_from_the_template(self):
        self.write("artisan")
        self.write(".env.example", "DB_CONNECTION=sqlite\n# DB_DATABASE=laravel\n")
        self.assertEqual(self.plan()["resources"][1]["location"],
                         str(self.root / "database/database.sqlite"))


class Compose(ProjectTest):
    def lay_out(self, database, ports):
        self.write("docker-compose.yml", f"""
            x-login: &login
              POSTGRES_USER: {database.name}
              POSTGRES_PASSWORD: "{PASSWORD}"
            services:
              web: {{build: ., ports: ["8000:8000"]}}
              exporter: {{image: bitnami/postgres-exporter, ports: ["9187:9187"]}}
              pg:
                image: docker.io/library/postgres:16-alpine
                environment:
                  <<: *login
                ports: {ports}
                volumes: ["./data/pg:/var/lib/postgresql/data"]
            """)

    def test_a_service_with_its_password_in_the_file(self):
        database = Postgres(self)
        self.lay_out(database, f'["127.0.0.1:${{PG_PORT:-{database.port}}}:5432/tcp"]')
        self.init()
        self.assert_shareable()
        self.assertEqual(list(self.registered()), ["shop/db", "shop/src"])
        self.assertIn("/data/pg/", self.registered()["shop/src"]["excludes"])
        self.assert_guarded(database)
        mate = self.teammate("docker-compose.yml")
        self.init(**mate)
        self.assert_guarded(database, **mate)
        port = self.dead_port()
        self.write(".env", "PG_PORT=" + port)
        self.assertIn(f"127.0.0.1:{port}/", self.attention())

    def test_a_url_and_its_service_are_one_resource(self):
        database = Postgres(self)
        self.lay_out(database, f"[{{target: 5432, published: {database.port}}}]")
        for url in (database.url(host="localhost"), f"postgres://u:p@pg:5432/{database.name}"):
            self.write(".env", f"DATABASE_URL={url}")
            self.init()
            self.assertEqual(list(self.registered()), ["shop/db", "shop/src"])
            self.assert_guarded(database)
            (self.root / "agents.yaml").unlink()

    def test_the_override_file_publishes_the_port(self):
        database = Postgres(self)
        self.lay_out(database, '["5432"]')
        self.assertIn("publishes no fixed port", self.plan()["notes"][0])
        self.write("docker-compose.override.yml",
                   f'services:\n  pg:\n    ports: ["{database.port}:5432"]\n')
        self.init()
        self.assert_guarded(database)

    def test_a_list_of_variables_an_env_file_and_a_secret(self):
        database = Mysql(self)
        self.write("secrets/db.txt", PASSWORD + "\n")
        self.write("db.env", f"MARIADB_DATABASE={database.name}\n")
        self.write("compose.yaml", f"""
            services:
              db:
                image: mariadb
                env_file: db.env
                environment:
                  - MARIADB_USER={database.name}
                  - MARIADB_PASSWORD_FILE=/run/secrets/login
                secrets: [login]
                ports:
                  - {database.port}:3306
            secrets:
              login: {{file: ./secrets/db.txt}}
            """)
        self.init()
        self.assert_guarded(database)


class Others(ProjectTest):
    def test_the_variables_of_libpq_in_an_application_below_the_root(self):
        database = Postgres(self)
        self.write("apps/api/.env", f"PGHOST=127.0.0.1\nPGPORT={database.port}\n"
                   f"PGUSER={database.name}\nPGDATABASE=$PGUSER\nPGPASSWORD='{PASSWORD}'\n")
        self.init()
        self.assert_guarded(database)

    def test_files_are_known_by_their_content(self):
        self.agents("resource", "add", "duckdb", "made", "--path", "x.duckdb", "--allow-missing")
        self.agents("resource", "write", "made", "--data", "CREATE TABLE t (a int)")
        self.agents("resource", "remove", "made")
        shutil.move(self.root / "x.duckdb", self.root / "sales [2].db")
        Sqlite(self.root / "data/app.db")
        self.write("Thumbs.db", "x" * 4096)
        self.init()
        self.assertEqual({name: each["type"] for name, each in self.registered().items()},
                         {"shop/src": "directory", "shop/db": "sqlite", "shop/sales-2": "duckdb"})
