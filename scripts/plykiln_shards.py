"""Reads plykiln's shards with NumPy, and offers them as a PyTorch data set.

    from plykiln_shards import DataSet, piece_planes, torch_dataset

    for positions in DataSet("shards").blocks("val"):
        planes = piece_planes(positions["squares"])

    loader = torch.utils.data.DataLoader(torch_dataset("shards"), batch_size=None, num_workers=4)

docs/shard-format.md gives the bytes and the meaning of each array. Checksums are verified when the
xxhash package is installed.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

import numpy as np

Arrays = dict[str, Any]
"""Named arrays, each with one row a position."""

VERSION = 2
NO_EVAL = -32768
NO_CLOCK = 65535
NO_SQUARE = 64
MAX_VISITS = 8

_SPLITS = {"train": (0,), "val": (1,), "all": (0, 1)}
_GAME = struct.Struct("<HBBHHIHH")
_ENTRY = struct.Struct("<QIII28x")
_START = struct.Struct("<4Q6BH")
_USUAL_START = _START.pack(
    *(0x2CFF00000000FF2C, 0x7600000000000076, 0x9900000000000099, 0xFFFF000000000000),
    *(0x81, 0x81, 0, NO_SQUARE, 0, 0, 0),
)
_HIDDEN, _VISITS, _HAS_ID, _HAS_PLAYERS, _HAS_START = 8, 16, 32, 64, 128
_STREAMS = (("eval", 1, "<i2", NO_EVAL), ("clock", 2, "<u2", NO_CLOCK), ("best", 4, "<u2", 0))
_PAWN, _KING, _BLACK = 1, 6, 6
_PROMOTION, _EN_PASSANT, _CASTLING = 1, 2, 3
_XXHASH = importlib.import_module("xxhash") if importlib.util.find_spec("xxhash") else None


class ShardError(Exception):
    """A data set is damaged, or is of a newer format."""


@dataclass(frozen=True)
class Block:
    """Where a block lies. Each can be read on its own."""

    path: Path
    offset: int
    size: int
    split: int
    checksum: int
    number_before: int = 0

    def read(self) -> Arrays:
        """Returns the block's positions, in stored order."""
        with self.path.open("rb") as file:
            file.seek(self.offset)
            data = file.read(self.size)
        place = f"{self.path}: the block at byte {self.offset}"
        _verify(data, self.checksum, place)
        try:
            return _decode(data, self.number_before)
        except (ValueError, IndexError, struct.error) as error:
            raise ShardError(f"{place} is damaged") from error


class DataSet:
    """A folder with a manifest.json, or a single shard."""

    def __init__(self, path: str | Path) -> None:
        path = Path(path)
        shards = [path]
        if path.is_dir():
            manifest = json.loads((path / "manifest.json").read_text(encoding="utf-8"))
            _check_version(manifest["version"], path)
            shards = [path / entry["name"] for entry in manifest["files"]]
        self._blocks = list(_read_indexes(shards))

    def index(self, split: str = "all") -> list[Block]:
        """Lists the blocks of "train", "val" or "all"."""
        return [block for block in self._blocks if block.split in _SPLITS[split]]

    def blocks(self, split: str = "all") -> Iterator[Arrays]:
        """Yields the positions of a split in stored order, a block at a time."""
        return (block.read() for block in self.index(split))


def piece_planes(squares: Any) -> Any:
    """Turns squares [n, 64] into [n, 12, 8, 8]: White's PNBRQK and then Black's, rank 1 first."""
    planes = squares[:, None, :] == np.arange(1, 13, dtype=np.uint8)[None, :, None]
    return planes.reshape(-1, 12, 8, 8).astype(np.uint8)


def shuffled_batches(
    blocks: list[Block], batch_size: int, seed: Any, pool_blocks: int = 16
) -> Iterator[Arrays]:
    """Yields every position once, mixed through a pool of blocks. The last batch may be short."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(blocks))
    left_over: list[Arrays] = []
    for start in range(0, len(blocks), pool_blocks):
        pool = _join(left_over + [blocks[i].read() for i in order[start : start + pool_blocks]])
        rows = rng.permutation(len(pool["move"]))
        is_last = start + pool_blocks >= len(blocks)
        end = len(rows) if is_last else len(rows) - len(rows) % batch_size
        for first in range(0, end, batch_size):
            yield _take(pool, rows[first : first + batch_size])
        left_over = [_take(pool, rows[end:])]


def torch_dataset(
    path: str | Path, split: str = "train", batch_size: int = 256, seed: int = 1
) -> Any:
    """Returns an IterableDataset of shuffled batches of tensors, with float "planes" added.

    A DataLoader's workers take different blocks. Call set_epoch(n) for another order.
    """
    import torch

    class ShardDataset(torch.utils.data.IterableDataset):
        epoch = 0

        def set_epoch(self, epoch: int) -> None:
            self.epoch = epoch

        def __reduce__(self) -> Any:
            # Workers that are not forked get a pickle, which cannot name a local class.
            return torch_dataset, (path, split, batch_size, seed), {"epoch": self.epoch}

        def __iter__(self) -> Iterator[Arrays]:
            worker = torch.utils.data.get_worker_info()
            number, count = (worker.id, worker.num_workers) if worker else (0, 1)
            share = blocks[number::count]
            for batch in shuffled_batches(share, batch_size, (seed, self.epoch, number)):
                del batch["game"]  # Text, which no tensor holds.
                tensors = {name: torch.from_numpy(batch[name].astype(np.int64)) for name in batch}
                tensors["planes"] = torch.from_numpy(piece_planes(batch["squares"])).float()
                yield tensors

    blocks = DataSet(path).index(split)
    return ShardDataset()


def _check_version(version: int, path: Path) -> None:
    if version > VERSION:
        raise ShardError(f"{path}: format {version} is newer than this reader's {VERSION}")


def _verify(data: bytes, checksum: int, place: str) -> None:
    if _XXHASH and _XXHASH.xxh3_64_intdigest(data) != checksum:
        raise ShardError(f"{place} is damaged (wrong checksum)")


def _read_index(path: Path) -> tuple[int, bytes]:
    """Returns the shard's version and its index."""
    size = path.stat().st_size
    with path.open("rb") as file:
        header = file.read(16)
        if size < 40 or header[:8] != b"PLYKSHRD":
            raise ShardError(f"{path}: not a shard")
        (version,) = struct.unpack("<8xI4x", header)
        _check_version(version, path)
        file.seek(size - 24)
        count, checksum, magic = struct.unpack("<QQ8s", file.read(24))
        if magic != b"PLYKSEND" or count * _ENTRY.size > size - 40:
            raise ShardError(f"{path}: the shard is cut short")
        file.seek(size - 24 - count * _ENTRY.size)
        index = file.read(count * _ENTRY.size)
    _verify(index, checksum, f"{path}: the index")
    return version, index


def _read_indexes(shards: list[Path]) -> Iterator[Block]:
    games_before = 0
    for path in shards:
        version, index = _read_index(path)
        offset = 16
        for checksum, size, split, games in _ENTRY.iter_unpack(index):
            yield Block(path, offset, size, split, checksum, games_before if version == 1 else 0)
            offset += size
            games_before += games


def _join(parts: list[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _take(arrays: Arrays, rows: Any) -> Arrays:
    return {name: array[rows] for name, array in arrays.items()}


def _read_id(data: bytes, at: int, last_number: int) -> tuple[str, int, int]:
    """Returns the id, the last number and where the id ends."""
    code = shift = 0
    while shift == 0 or data[at - 1] >= 128:
        code |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
    if code & 1:
        return data[at : at + code // 2].decode(errors="replace"), last_number, at + code // 2
    number = last_number + (-(code // 4) if code & 2 else code // 4)
    return str(number), number, at


def _read_game(data: bytes, at: int, last_number: int) -> tuple[Arrays, bytes, int, int]:
    """Returns a game's arrays, its start position, the last number and where the game ends."""

    def take(dtype: str, count: int) -> Any:
        nonlocal at
        array = np.frombuffer(data, dtype, count, at)
        at += array.nbytes
        return array

    plies, flags, kinds, white_elo, black_elo = _GAME.unpack_from(data, at)[:5]
    at += _GAME.size
    start = take("u1", _START.size).tobytes() if flags & _HAS_START else _USUAL_START
    count = max(plies, 1)
    game = {"move": take("<u2", plies) if plies else np.zeros(1, "<u2")}
    for name, bit, dtype, unknown in _STREAMS:
        game[name] = take(dtype, count) if flags & bit else np.full(count, unknown, dtype)
    game["hidden"] = take("u1", count) if flags & _HIDDEN else np.zeros(count, "u1")
    game["visits"] = np.zeros((count, MAX_VISITS, 2), "<u2")
    for row in range(count if flags & _VISITS else 0):
        listed = int(take("u1", 1)[0])
        game["visits"][row, :listed] = take("<u2", 2 * listed).reshape(-1, 2)
    game["result"] = np.full(count, kinds & 3, "u1")
    game["speed"] = np.full(count, kinds >> 4 & 7, "u1")
    game["white_elo"] = np.full(count, white_elo, "<u2")
    game["black_elo"] = np.full(count, black_elo, "<u2")
    players = take("<u4", 2) if flags & _HAS_PLAYERS else (0, 0)
    game["white"], game["black"] = (np.full(count, player, "<u4") for player in players)
    if flags & _HAS_ID:
        name, last_number, at = _read_id(data, at, last_number)
    else:
        last_number += 1
        name = str(last_number)
    game["game"] = np.full(count, name)
    game["ply"] = np.minimum(_START.unpack(start)[-1] + np.arange(count), 65535).astype("<u2")
    return game, start, last_number, at


def _unpack_starts(starts: bytes) -> Arrays:
    raw = np.frombuffer(starts, "u1").reshape(-1, _START.size)
    bits = np.unpackbits(raw[:, :32], axis=1, bitorder="little").reshape(-1, 4, 64)
    return {
        "squares": bits[:, 0] + 2 * bits[:, 1] + 4 * bits[:, 2] + _BLACK * bits[:, 3],
        "castling": raw[:, 32:34].copy(),
        "side": raw[:, 34].copy(),
        "en_passant": raw[:, 35].copy(),
    }


def _play(boards: Arrays, moves: Any) -> None:
    """Plays one move on each board, all at once."""
    squares, side = boards["squares"], boards["side"].astype(np.int64)
    rows = np.arange(len(moves))
    origin, target, kind = moves & 63, moves >> 6 & 63, moves >> 14
    mover, victim = squares[rows, origin], squares[rows, target]
    mover_type = mover - _BLACK * side
    squares[rows, origin] = squares[rows, target] = 0

    castles, is_short, home = kind == _CASTLING, target > origin, origin & 56
    landing = np.where(castles, home + np.where(is_short, 6, 2), target)
    squares[rows, landing] = np.where(kind == _PROMOTION, mover + 1 + (moves >> 12 & 3), mover)
    squares[rows[castles], (home + np.where(is_short, 5, 3))[castles]] = victim[castles]
    squares[rows[kind == _EN_PASSANT], target[kind == _EN_PASSANT] ^ 8] = 0

    for color, rank in enumerate((0, 7)):
        lost = np.where((mover_type == _KING) & (side == color), 255, 0)
        for square in (origin, target):
            lost |= np.where(square >> 3 == rank, 1 << (square & 7), 0)
        boards["castling"][:, color] &= ~lost.astype(np.uint8)
    is_double_push = (mover_type == _PAWN) & (origin ^ target == 16)
    boards["en_passant"][:] = np.where(is_double_push, target ^ 8, NO_SQUARE)
    boards["side"] ^= 1


def _decode(data: bytes, last_number: int) -> Arrays:
    games, starts, at = [], b"", 0
    while at < len(data):
        game, start, last_number, at = _read_game(data, at, last_number)
        games.append(game)
        starts += start
    arrays, boards = _join(games), _unpack_starts(starts)
    lengths = np.array([len(game["move"]) for game in games])
    for name, array in boards.items():
        arrays[name] = np.empty((lengths.sum(), *array.shape[1:]), array.dtype)
    # Every game that has not ended advances by one ply at each turn of the loop.
    rows = np.cumsum(lengths) - lengths
    while len(rows) > 0:
        for name, array in boards.items():
            arrays[name][rows] = array
        goes_on = lengths > 1
        rows, lengths, boards = rows[goes_on], lengths[goes_on] - 1, _take(boards, goes_on)
        _play(boards, arrays["move"][rows].astype(np.int64))
        rows += 1
    is_shown = arrays.pop("hidden") == 0
    return _take(arrays, is_shown)
