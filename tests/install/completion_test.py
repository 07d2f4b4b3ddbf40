"""Presses Tab in interactive shells, which load the completions from the .deb by themselves."""

import os
import pty
import re
import select
import subprocess
import termios

import user

PATIENCE_SECONDS = 300
MESSAGE = r"$(touch a) `touch b`: \c 'd"


class Shell:
    """Ctrl-T makes the shell print its line between « and », and drop it."""

    install = staticmethod(user.unpack_deb)

    def setUp(self):
        super().setUp()
        self.checkpoint = self.sh("""
            mkdir src; touch 'my types.yaml'
            agents resource add directory shop/src --path src
            agents resource add directory blog/posts --path src
            agents checkpoint shop""").strip()
        self.terminal, other_end = pty.openpty()
        termios.tcsetwinsize(self.terminal, (100, 300))
        variables = {"TERM": "xterm", "XDG_DATA_DIRS": f"{self.prefix}/share", "SHOP_SECRET": "x"}
        shell = subprocess.Popen(["setsid", "--ctty", *self.COMMAND], stdin=other_end,
                                 stdout=other_end, stderr=other_end, cwd=self.home,
                                 env=self.environment | variables, **self.account)
        os.close(other_end)
        self.addCleanup(os.close, self.terminal)
        self.addCleanup(shell.wait)
        self.addCleanup(shell.kill)
        self.type(f"{self.SETUP}; PS1=ready$((1 + 1))\n", until="ready2")

    def type(self, keys, until):
        os.write(self.terminal, keys.encode())
        shown = b""
        while not (match := re.search(until, shown.decode(errors="replace"), re.S)):
            if not select.select([self.terminal], [], [], PATIENCE_SECONDS)[0]:
                self.fail(f"after {keys!r} the shell hangs, having shown {shown!r}")
            shown += os.read(self.terminal, 4096)
        return match

    def expect(self, cases):
        for typed, completed in cases.items():
            line = self.type(f"{typed}\t\x14", until="«(.*)».*ready2")[1]
            self.assertEqual(line.rstrip(" "), completed)

    def expect_added(self, cases):
        self.expect({f"agents {typed}": f"agents {typed}{added}".rstrip()
                     for typed, added in cases.items()})

    def test_commands(self):
        self.expect_added({"rollb": "ack", "reso": "urce", "resource desc": "ribe",
                           "--json --lock-timeout 3 sandbox disc": "ard", "help chec": "kpoint",
                           "nonsense ": ""})

    def test_options(self):
        self.expect_added({"--vers": "ion", "rollback --keep": "-git", "log --js": "on",
                           "log --keep": "", "resource add sqlite db --pa": "th",
                           "resource add cloud.s3 media --buc": "ket",
                           "resource add sqlite db --buc": ""})

    def test_types_and_the_fields_of_a_users_type(self):
        self.sh("""echo '{name: sqlite.orders, inherits: sqlite, fields: {team: {}}}' >orders.yaml
                   agents type add orders.yaml""")
        self.expect_added({"resource add duc": "kdb", "type show sqlite.o": "rders",
                           "resource list --type dire": "ctory",
                           "resource add sqlite.orders db --te": "am"})

    def test_resources_checkpoints_and_sandboxes(self):
        checkpoint = self.checkpoint
        self.expect_added({"rollback ": checkpoint, "resource ls sh": "op/src", "diff bl": "og",
                           "checkpoint -m 'a b' shop blog/": "posts",
                           "resource show shop/src b": "",
                           f"diff {checkpoint} --resource=sh": "op/src", "checkpoint -m sh": "",
                           "resource ls 'sh": "op/src'"})
        self.sh("agents sandbox create shop/src --as trial")
        self.expect_added({"sandbox commit ": "sandbox/trial", "sandbox create a --as sh": ""})

    def test_steps(self):
        step = self.sh("""agents run shop -- touch src/new 2>/dev/null
                          agents steps -n 1 | awk 'NR == 2 { print $1 }'""").strip()
        self.expect_added({"show la": "st", f"revert last {step[:5]}": step[5:],
                           "revert last --on-conflict sk": "ip"})

    def test_files_variables_and_the_command_of_a_run(self):
        self.expect_added({"type add my": r"\ types.yaml",
                           "resource write db --file=my": r"\ types.yaml",
                           "resource add mysql db --password-env SHOP_SE": "CRET",
                           "run shop -- sha256s": "um",
                           "run --lock-timeout=3 shop -- agents verif": "y"})

    def test_a_state_folder_that_cannot_be_used_offers_nothing(self):
        self.sh("echo damaged >.local/share/agents/FORMAT")
        self.expect_added({"resource ls sh": "", "rollb": "ack"})

    def test_typed_text_and_messages_stay_text(self):
        self.environment["MESSAGE"] = MESSAGE + "\n\x1b]0;e\a"
        other = self.sh('touch src/new; agents checkpoint shop -m "$MESSAGE"').strip()
        before = sorted(self.home.iterdir())
        self.type("agents rollback \t\t", until=self.listing_of(other))
        self.type("\x14", until="».*ready2")
        self.expect_added({"checkpoint -m \"$(touch c)\" shop/": "src"})
        self.assertEqual(sorted(self.home.iterdir()), before)


class Bash(Shell, user.UserTest):
    COMMAND = ["bash", "--norc", "-i"]
    SETUP = (r"""source /usr/share/bash-completion/bash_completion
             report() { printf '\u00ab%s\u00bb' "$READLINE_LINE"; READLINE_LINE=; }
             bind -x '"\C-t": report'; bind 'set show-all-if-ambiguous on'""")

    def listing_of(self, checkpoint):
        return checkpoint


class Zsh(Shell, user.UserTest):
    COMMAND = ["zsh", "-f", "-i"]
    SETUP = (r"""fpath=($PREFIX/share/zsh/vendor-completions $fpath); autoload compinit
             compinit -u -D; bindkey -e; unsetopt auto_menu list_ambiguous
             report() { printf '\u00ab%s\u00bb' "$BUFFER"; BUFFER=; zle send-break; }
             zle -N report; bindkey '^T' report""")

    def listing_of(self, checkpoint):
        return f"{checkpoint} +-- {re.escape(MESSAGE)}"
