"""Runs a command that may write only below some paths, as Codex's sandbox does.

Usage: landlock.py PATH... -- COMMAND...
"""

import ctypes
import os
import struct
import sys

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PR_SET_NO_NEW_PRIVS = 38
WRITE_FILE = 1 << 1
CHANGE_FOLDER = sum(1 << bit for bit in range(4, 13))  # Removing and making each kind of entry.

libc = ctypes.CDLL(None, use_errno=True)


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "Landlock is not available")
    return result


def main(words):
    split = words.index("--")
    handled = struct.pack("Q", WRITE_FILE | CHANGE_FOLDER)
    rules = checked(libc.syscall(CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0))
    for path in [os.devnull, *words[:split]]:
        rights = WRITE_FILE | (CHANGE_FOLDER if os.path.isdir(path) else 0)
        rule = struct.pack("=Qi", rights, os.open(path, os.O_PATH))
        checked(libc.syscall(ADD_RULE, rules, 1, rule, 0))
    checked(libc.prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    checked(libc.syscall(RESTRICT_SELF, rules, 0))
    os.execvp(words[split + 1], words[split + 1:])


if __name__ == "__main__":
    main(sys.argv[1:])
