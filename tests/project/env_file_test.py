"""`resource add --env-file`, and the other flags that agents.yaml has keys for."""

import io
import logging

import dotenv

from world import FOLDER_ONLY, Mysql, Postgres, ProjectTest, Sqlite

# python-dotenv reads these the same way.
COMMON = ["X=plain", "export X=exported", "  X = spaced  ", "X=a # comment", "X=a#b", "X=a=b",
          "X='a # b' # c", 'X="a \\"b\\" \\\\ c"', 'X="one\\ntwo"', 'X="one\nY=two"\nZ=3',
          "X=old\nX=new", "# X=no\nnot an assignment\nX=yes", "A=1\nX=${A}-${A}",
          'X="${B:-d}"', "X=a${B}c", "X=pa$word", "X='it\\'s'",
          "X=crlf\r\nY=2\r\n", 'X="crlf"\r\n']
OTHERS = {"A=1\nX='${A}'": "${A}", "A=1\nX=$A.\\$A": "1.$A", "X=${A}\nA=later": "later",
          "A=\nX=${A-a}${A:-b}${A:+c}${B:-${C:-d}}": "bd", "X: colon": "colon",
          "X=`back # tick`": "back # tick", "X=$(touch ran)": "$(touch ran)",
          "\ufeffX=marked": "marked", "Y=\"open\nX=after": "after", "X=${FROM_SHELL}": "shell"}


class EnvFile(ProjectTest):
    def add(self, *words, **more):
        return self.agents("resource", "add", *words, "--env-file", ".env", **more)

    def test_it_reads_what_dotenv_libraries_read(self):
        self.add("file", "it", "--path-env", "X", "--allow-missing")
        logging.disable(logging.WARNING)
        expected = {text: dotenv.dotenv_values(stream=io.StringIO(text))["X"] for text in COMMON}
        for text, value in {**expected, **OTHERS}.items():
            (self.root / ".env").write_bytes(text.encode())
            shown = self.agents("resource", "show", "it", X="loses", FROM_SHELL="shell")
            self.assertEqual(shown["resource"].get("address"), f"{self.root}/{value}", text)

    def test_a_flaw_is_named_with_its_line(self):
        self.add("postgres", "it", "--connection-string-env", "X")
        bomb = "A=xx\n" + "A=$A$A\n" * 40
        for text, words in [("A=1\nX=\"s3cr3t#P@ss\n", "line 2: its quote is not closed"),
                            ("A=1\n\nX\u00a0=s3cr3t#P@ss", "line 3 is not NAME=VALUE"),
                            ("A=1", "not set in"), (bomb, "beyond the limit"),
                            ("#" * 2**20 + "#", "larger than 1 MiB")]:
            self.write(".env", text)
            self.assertIn(words, self.attempt("resource", "test", "it").stderr)

    def test_urls_as_frameworks_spell_them(self):
        postgres, mysql = Postgres(self), Mysql(self)
        Sqlite(self.root / "prisma/dev.db")
        self.write("prisma/schema.prisma")
        urls = {"postgres": [postgres.url("postgresql") + "?schema=public&connection_limit=5",
                             postgres.url("postgresql+asyncpg") + "?ssl=disable",
                             postgres.url("pgsql") + "?serverVersion=16&charset=utf8",
                             postgres.url() + "?pool=5&encoding=unicode"],
                "mysql": [mysql.url("mysql2") + "?encoding=utf8mb4", mysql.url("mysql+pymysql"),
                          mysql.url("trilogy")],
                "sqlite": ["file:./dev.db", "sqlite:///prisma/dev.db", "sqlite3:prisma/dev.db",
                           f"sqlite+aiosqlite:///{self.root}/prisma/dev.db?timeout=5",
                           "sqlite:///%kernel.project_dir%/prisma/dev.db"]}
        for kind, spellings in urls.items():
            self.write(".env", "X=" + spellings[0])
            self.add(kind, kind, "--path-env" if kind == "sqlite" else "--connection-string-env",
                     "X")
            for url in spellings:
                self.write(".env", "X=" + url)
                result = self.attempt("resource", "query", kind, "SELECT name FROM users",
                                      cwd=self.scratch)
                self.assertIn("ann", result.stdout, url + result.stderr)

    def test_no_secret_of_it_gets_into_a_step(self):
        secrets = {"STRIPE_SECRET_KEY": "sk_test_abcdef", "SECRET_KEY_BASE": "plain words here",
                   "APP_KEY": "base64:c2VjcmV0a2V5", "OPENAI": "sk-a1B2c3D4e5F6g7H8i9",
                   "SMTP_PASS": "hunter22"}
        harmless = {"APP_NAME": "bookshop", "MAIL_PASSWORD": "null", "AUTH_USER_MODEL": "my.User"}
        self.write(".env", "".join(f"{k}='{v}'\n" for k, v in {**secrets, **harmless}.items())
                   + "REDIS_URL=redis://:pa%24sword@localhost\n"
                   "SENTRY_DSN=https://0123456789abcdef0123@localhost/1\n")
        self.write(".env.production", "API_TOKEN=live-token")
        self.write("agents.yaml", FOLDER_ONLY)
        self.init()
        hidden = [*secrets.values(), "c2VjcmV0a2V5", "pa$sword", "0123456789abcdef0123",
                  "live-token"]
        self.agents("run", "--", "true", *hidden, *harmless.values())
        command = self.agents("steps", "--all")["steps"][0]["command"]
        self.assertEqual([each for each in hidden if each in command], [])
        self.assertTrue(command.endswith(" ".join(harmless.values())), command)
        (self.root / ".env").unlink()
        self.agents("run", "--", "true")

    def test_an_update_keeps_what_it_does_not_mention(self):
        def update(*words):
            return self.agents("resource", "add", "directory", "it", "--update", *words)["resource"]

        self.add("directory", "it", "--path", ".", "--hide", "*.pem", "--max-rows-lost", "5",
                 "--guard-action", "revert")
        shown = update("--protect", "a/", "--protect", "b")
        self.assertEqual((shown["hide"], shown["env_file"], shown["guard"]),
                         (["*.pem"], str(self.root / ".env"),
                          {"max_rows_lost": 5, "protect": ["a/", "b"], "action": "revert"}))
        shown = update("--no-guard", "--no-hide", "--env-file", "")
        self.assertEqual((shown["hide"], shown["env_file"], shown["guard"]),
                         ([], None, {"max_rows_lost": None, "protect": [], "action": "tell"}))

    def test_another_change_does_not_accept_a_move(self):
        Sqlite(self.root / "a.db")
        Sqlite(self.root / "b.db")
        self.write(".env", "X=a.db")
        self.add("sqlite", "it", "--path-env", "X")
        self.write(".env", "X=b.db")
        self.add("sqlite", "it", "--update", "--hide", "users.name")
        self.assertIn("now points to", self.attempt("resource", "test", "it").stderr)
