"""The .deb, the tarball and `cmake --install`, each used where it was never meant to lie."""

import json
import re

import user
from user import BUILD, ROOT, run


class Installation:
    """What holds however it was installed."""

    def test_the_main_job_runs(self):
        self.check_story(self.prefix / "share/doc/agents/examples")

    def test_duckdb_works(self):
        self.check_duckdb()

    def test_duckdb_is_sought_only_in_the_installation_and_the_system(self):
        self.sh("agents resource add duckdb db --path shop.duckdb --allow-missing\n"
                "agents resource write db --data 'CREATE TABLE t (a INT)'")

        def sought(program):
            trace = self.sh(f"LD_DEBUG=files {program} resource ls db 2>&1 || true")
            return set(re.findall(r"file=(.*libduckdb\.so) \[0\]; +dynamically loaded", trace))

        self.sh('ln -s "$PREFIX/bin/agents" link; mkdir bin; cp "$PREFIX/bin/agents" bin')
        self.assertEqual(sought("./link"), {f"{self.prefix}/lib/agents/libduckdb.so"})
        self.assertEqual(sought("bin/agents"),
                         {f"{self.home}/lib/agents/libduckdb.so", "libduckdb.so"})

    def test_no_file_leads_back_to_the_checkout(self):
        files = [path for path in self.prefix.rglob("*") if not path.is_dir()]
        self.assertGreater(len(files), 50)
        for path in files:
            self.assertFalse(path.is_symlink(), path)
            content = path.read_bytes()
            for folder in (ROOT / "include", BUILD):
                self.assertFalse(bytes(folder) in content, f"{path} names {folder}")

    def test_every_dbx_agent_answers(self):
        names = json.loads((ROOT / "packaging/agents.json").read_text())
        self.assertEqual({path.name for path in (self.prefix / "bin").iterdir()},
                         {"agents", *(f"dbx-agent-{name}" for name in names)})
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "handshake", "params": {}})
        for name in names:
            answer = self.sh(f"dbx-agent-{name} <<<'{request}'").splitlines()[-1]
            self.assertIn("protocolVersion", json.loads(answer)["result"], name)

    def test_the_licences_and_the_manual_are_there(self):
        docs = self.prefix / "share/doc/agents"
        self.assertIn("Permission is hereby granted", (docs / "LICENSE").read_text())
        self.assertIn("DuckDB Foundation", (docs / "NOTICES").read_text())
        for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
            self.assertTrue((docs / page.relative_to(ROOT)).is_file(), page)

    def test_man_finds_the_page_and_renders_all_of_it_without_warnings(self):
        self.assertTrue(self.sh("man -w agents").startswith(f"{self.prefix}/"))
        for width in (80, 200):
            page = self.sh(f"MANWIDTH={width} man --warnings=w agents 2>warnings")
            self.assertEqual((self.home / "warnings").read_text(), "")
        lines = {line.strip() for line in page.splitlines()}
        commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", self.sh("agents --help"), re.M)
        self.assertGreater(len(commands), 25)
        for command in commands:
            help_text = self.sh(f"agents {command} --help")
            self.assertLessEqual(set(re.findall(r"^  (.*agents .*)", help_text, re.M)), lines)
            for option in re.findall(r"^  (?:-\w, )?(--\S+)", help_text, re.M):
                self.assertRegex(page, rf"\n +(-\w, )?{option}\s")


class Deb(Installation, user.UserTest):
    install = staticmethod(user.unpack_deb)

    def field(self, name):
        return run("dpkg-deb", "--field", user.package("*.deb"), name).strip()

    def test_it_depends_on_the_package_of_each_library_that_it_loads(self):
        # At first use.
        needed = {"libarchive.so.13", "libgit2.so.1.5", "libmariadb.so.3", "libpcre2-8.so.0",
                  "libpq.so.5"}
        for program in [*(self.prefix / "bin").iterdir(), *self.prefix.glob("lib/agents/*.so")]:
            needed.update(re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", program)))
        owners = set()
        for library in needed:
            found = run("dpkg-query", "--search", f"*/lib/*-linux-gnu/{library}")
            owners.update(line.split(":")[0] for line in found.splitlines())
        self.assertIn("libssl3", owners)
        self.assertEqual({each.split()[0] for each in self.field("Depends").split(", ")}, owners)

    def test_every_package_that_it_names_is_one_that_the_build_and_the_tests_use(self):
        for relation in ("Depends", "Recommends", "Suggests"):
            self.assertTrue(self.field(relation))
            run("dpkg-checkbuilddeps", "-I", "-d", self.field(relation), "/dev/null")

    def test_its_files_belong_to_root_and_lie_where_debian_looks(self):
        listing = run("dpkg-deb", "--contents", user.package("*.deb"))
        for line in listing.splitlines():
            self.assertRegex(line, r"^([d-]rwxr-xr-x|-rw-r--r--) root/root .* \./usr/")
        for file in ("man/man1/agents.1.gz", "doc/agents/copyright"):
            self.assertIn(f"./usr/share/{file}\n", listing)
        folders = run("zsh", "-fc", "print -l $fpath").splitlines()
        self.assertTrue(any(f".{folder}/_agents\n" in listing for folder in folders))
        self.assertEqual(f"agents {self.field('Version')}\n", self.sh("agents --version"))


class Tarball(Installation, user.UserTest):
    @staticmethod
    def install(folder):
        return user.unpack_tarball(folder.with_name("my café"))


class CmakeInstall(Installation, user.UserTest):
    @staticmethod
    def install(folder):
        run("cmake", "--install", BUILD, "--prefix", folder)
        return folder.rename(folder.with_name("moved"))
