"""Plays through a pseudo-terminal, waiting for each prompt: terminal.py NET"""
import os
import pty
import select
import signal
import sys
import time


class Terminal:
    def __init__(self, *options, **environment):
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.environ.pop("NO_COLOR", None)
            os.environ.update(TERM="xterm-256color", LC_ALL="C.UTF-8", **environment)
            command = ["plykiln-engine", "play", "--net", sys.argv[1], "--level", "1", *options]
            os.execvp(command[0], command)
        self.first_screen = self.read_to_prompt()

    def read_to_prompt(self):
        screen = b""
        while not screen.endswith(b"> "):
            assert select.select([self.fd], [], [], 120)[0], f"no prompt after {screen}"
            screen += os.read(self.fd, 65536)
        return screen.decode()

    def type(self, line, expected):
        os.write(self.fd, line.encode() + b"\n")
        screen = self.read_to_prompt()
        assert expected in screen, f"{line}: no {expected!r} in {screen!r}"

    def wait_for_exit(self, key):
        os.write(self.fd, key)
        signal.alarm(120)
        status = os.waitpid(self.pid, 0)[1]
        signal.alarm(0)
        return status

    def leave(self, key):
        assert self.wait_for_exit(key) == 0


game = Terminal("--pgn", "left.pgn")
assert "\x1b[48;5;" in game.first_screen and "♞" in game.first_screen
game.type("Bc4", "the pawn on e2 is in the way")
game.type("e4", "Black plays 1... ")
game.type("undo", "White> ")
game.type("fen", "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1")
game.type("flip", "h  g  f  e  d  c  b  a")
game.type("level 4", "Level 4")
game.type("new 6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1", "White> ")
game.type("hint", "Hint: Ra8#")
game.type("a1a8", "White wins by checkmate, 1-0")
game.type("Kh8", "the game is over")
game.leave(b"\x03")
with open("left.pgn") as saved:
    assert "1. Ra8# 1-0" in saved.read()

game = Terminal("--side", "black", NO_COLOR="1")
assert "\x1b" not in game.first_screen and "White plays 1. " in game.first_screen
game.type("undo", "no move to take back")
game.type("resign", "White wins by resignation")
game.leave(b"\x04")

# Ctrl-S holds the program in the writing of its prompt, so the signal comes before the read.
game = Terminal("--side", "both", "--pgn", "held.pgn")
game.type("e4", "Black> ")
os.write(game.fd, b"\x13\n")
time.sleep(0.3)
os.kill(game.pid, signal.SIGTERM)
game.wait_for_exit(b"\x11")
with open("held.pgn") as saved:
    assert "1. e4 *" in saved.read()
