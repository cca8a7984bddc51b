"""A bare, synchronous Stockfish client for the scripts that make the files in data/."""

from __future__ import annotations

import shutil
import subprocess
from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    """One principal variation's first move and its score, from the mover's side."""

    move: str
    is_mate: bool
    value: int


class Stockfish:
    """One child process. python-chess's own client would cost more than a shallow search does."""

    def __init__(self) -> None:
        path = shutil.which("stockfish") or "/usr/games/stockfish"
        self._process = subprocess.Popen(
            [path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )
        replies = self._ask("uci", "uciok")
        self.name = next(r for r in replies if r.startswith("id name ")).removeprefix("id name ")
        self.send("setoption name Hash value 1")

    def send(self, command: str) -> None:
        """Sends a command that has no reply."""
        assert self._process.stdin is not None
        self._process.stdin.write(command + "\n")

    def _ask(self, command: str, last: str) -> list[str]:
        assert self._process.stdout is not None
        self.send(command)
        replies = []
        for reply in self._process.stdout:
            replies.append(reply.strip())
            if reply.startswith(last):
                return replies
        raise SystemExit(f"Stockfish ended while answering {command!r}")

    def search(self, moves: list[str], depth: int) -> tuple[str, list[Line]]:
        """Returns the move that Stockfish plays after `moves`, and its lines, best first."""
        position = "position startpos moves " + " ".join(moves)
        replies = self._ask(f"{position}\ngo depth {depth}", "bestmove")
        lines: dict[int, Line] = {}
        for words in (reply.split() for reply in replies if " multipv " in reply):
            score = words.index("score")
            lines[int(words[words.index("multipv") + 1])] = Line(
                words[words.index("pv") + 1], words[score + 1] == "mate", int(words[score + 2])
            )
        return replies[-1].split()[1], [lines[rank] for rank in sorted(lines)]

    def close(self) -> None:
        """Ends the process."""
        self.send("quit")
        self._process.wait()
