"""Reads the config language into a flat list of nodes. It trusts the config: plykiln-train info
is what finds mistakes and names their lines."""

import configparser
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

Section = dict[str, str]
# In plykiln's order: the first that a config has is the default input of its first node.
ENCODER_TENSORS = ("planes", "signed_planes", "tokens", "features", "sparse", "output_buckets")


@dataclass(frozen=True)
class Node:
    name: str
    op: str
    inputs: tuple[str, ...]
    arguments: Section

    def integer(self, key: str, default: int = 0) -> int:
        return product(self.arguments[key]) if key in self.arguments else default

    def real(self, key: str, default: float) -> float:
        return float(self.arguments.get(key, default))

    def flag(self, key: str, default: bool) -> bool:
        if key not in self.arguments:
            return default
        return is_true(self.arguments[key])

    def shape(self) -> tuple[int, ...]:
        return tuple(product(size) for size in self.arguments["shape"].split("x"))


def is_true(text: str) -> bool:
    return text.lower() in ("yes", "true", "on", "1")


def product(text: str) -> int:
    return math.prod(int(factor) for factor in text.split("*"))


def king_buckets(encoder: Section) -> list[int]:
    """By the king's square, playing up the board."""
    table = [int(word) for word in encoder.get("king_buckets", "0 " * 64).split()]
    if len(table) == 64:
        return table
    return [table[4 * rank + min(file, 7 - file)] for rank in range(8) for file in range(8)]


def substitute(text: str, constants: Mapping[str, str]) -> str:
    return re.sub(r"\$(\w+)", lambda found: substitute(constants[found[1]], constants), text)


def whole_lines(text: str) -> list[str]:
    """Without comments and indents, and with each continuation joined to the line above."""
    lines: list[str] = []
    for raw in text.removeprefix("\ufeff").splitlines():
        line = re.split(r";|(?:^|\s)#", raw)[0].strip()
        above = lines[-1] if lines else ""
        in_call = "(" in above and ")" not in above
        if "=" in above and raw[:1].isspace() and (in_call or not re.search(r"=|^\[", line)):
            lines[-1] += f" {line}"
        elif line:
            lines.append(line)
    return lines


class Config:
    def __init__(self, text: str, overrides: Iterable[str] = ()) -> None:
        parser = configparser.ConfigParser(interpolation=None)
        parser.optionxform = str  # type: ignore[assignment]
        parser.read_file(whole_lines(text))
        self._sections = {" ".join(name.split()): dict(parser[name]) for name in parser.sections()}
        for override in overrides:
            self._override(override)
        self._constants = self._sections.get("define", {})
        self.encoder = {k: v.replace(",", " ") for k, v in self._section("encoder").items()}
        self.train = self._section("train")
        self.heads = {
            name.removeprefix("head "): self._section(name)
            for name in self._sections
            if name.startswith("head ")
        }
        self.nodes: list[Node] = []
        # What each name in [net] stands for: a block's name stands for its last node.
        self.names = {name: name for name in ENCODER_TENSORS if name in self.encoder}
        self._expand("net", "", self.names, self._constants)
        for node in self.nodes:
            if node.op == "embedding" and node.inputs == ("sparse",):
                node.arguments["buckets"] = str(1 + max(king_buckets(self.encoder)))
            elif node.op == "bucket_linear":
                node.arguments["buckets"] = self.encoder["output_buckets"]

    def _override(self, override: str) -> None:
        path, value = override.split("=", 1)
        section, key = path.split(".", 1)
        if section in ("head", "block"):
            name, key = key.split(".", 1)
            section = f"{section} {name}"
        self._sections.setdefault(section, {})[key] = value

    def _section(self, name: str) -> Section:
        entries = self._sections.get(name, {})
        return {key: substitute(value, self._constants) for key, value in entries.items()}

    def _expand(self, section: str, prefix: str, scope: Section, constants: Section) -> str:
        """Appends the section's nodes, adds their names to scope and returns the last."""
        above = scope.get("input") or next(iter(scope.values()))
        for name, call in self._sections[section].items():
            op, _, listed = substitute(call, constants).strip().removesuffix(")").partition("(")
            items = [item.strip() for item in listed.split(",") if item.strip()]
            pairs = (item.split("=", 1) for item in items if "=" in item)
            arguments = {key.strip(): value.strip() for key, value in pairs}
            inputs = [scope.get(item) or self.names[item] for item in items if "=" not in item]
            node = Node(prefix + name, op.strip(), tuple(inputs or [above]), arguments)
            if f"block {node.op}" in self._sections:
                above = self._expand_block(node, constants)
            else:
                self.nodes.append(node)
                above = node.name
            scope[name] = above
        return above

    def _expand_block(self, call: Node, constants: Section) -> str:
        prefixes = [f"{call.name}."]
        if "repeat" in call.arguments:
            prefixes = [f"{call.name}.{i}." for i in range(call.integer("repeat"))]
        result = call.inputs[0]
        for prefix in prefixes:
            scope = {"input": result}
            scope |= {f"input{i}": name for i, name in enumerate(call.inputs[1:], start=2)}
            result = self._expand(f"block {call.op}", prefix, scope, constants | call.arguments)
        return result
