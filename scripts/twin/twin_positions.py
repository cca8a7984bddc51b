"""The encoders and targets, written again on python-chess so that each version checks the other."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import chess
import torch
from torch import Tensor
from twin_config import ENCODER_TENSORS, Section, is_true, king_buckets, product
from twin_heads import Targets

RATING_KNOTS = range(600, 3001, 200)
FIFTY_MOVES_UNIT = 99
QUEENSIDE = chess.BB_FILE_A | chess.BB_FILE_B | chess.BB_FILE_C | chess.BB_FILE_D


@dataclass
class Position:
    board: chess.Board  # With chess960=True; its move stack is the history.
    played: chess.Move | None = None
    result: float = math.nan  # For White, as are the centipawns.
    centipawns: float = math.nan
    white_elo: int = 0
    black_elo: int = 0
    white_clock: float | None = None  # In seconds, as they stood before the move.
    black_clock: float | None = None
    base_time: float | None = None
    increment: float | None = None
    reply: chess.Move | None = None
    plies_left: int = 0


def past_boards(board: chess.Board, count: int) -> list[tuple[chess.BaseBoard, bool]]:
    """The latest first, each with whether it had occurred before."""
    board = board.copy()
    boards: list[tuple[chess.BaseBoard, bool]] = []
    while len(boards) < count:
        boards.append((board.copy(stack=False), board.is_repetition(2)))
        if not board.move_stack:
            break
        board.pop()
    if board.epd() == chess.Board(chess960=True).epd():
        board.clear()
    elif board.has_legal_en_passant():
        step = 8 if board.turn == chess.BLACK else -8
        board.set_piece_at(board.ep_square - step, board.remove_piece_at(board.ep_square + step))
    return boards + [(board, False)] * (count - len(boards))


def doubling_knots(seconds: float | None, count: int) -> list[float]:
    if seconds is None:
        return [0.0] * count
    place = min(math.log2(1 + seconds), count - 1)
    return [max(0, 1 - abs(place - knot)) for knot in range(count)]


def is_quiet(position: Position) -> bool:
    board, move = position.board, position.played
    return not (board.is_check() or move and (move.promotion or board.is_capture(move)))


class View:
    """A position with one side called ours."""

    def __init__(self, position: Position, encoder: Section) -> None:
        self.position, self.board = position, position.board
        self.us = chess.WHITE if encoder.get("view") == "white" else self.board.turn
        self.board_count = int(encoder.get("history_boards", 8))
        self.encoder = encoder
        self.sides = (self.us, not self.us)
        self.kinds = [(kind, side) for side in self.sides for kind in chess.PIECE_TYPES]

    def square(self, square: int) -> int:
        return square if self.us == chess.WHITE else chess.square_mirror(square)

    def plane(self, mask: int) -> list[float]:
        return [float(mask >> self.square(square) & 1) for square in chess.SQUARES]

    def pieces(self) -> list[int]:
        return [self.board.pieces_mask(*kind) for kind in self.kinds]

    def attacks(self) -> list[int]:
        masks = [0] * len(self.kinds)
        for square, piece in self.board.piece_map().items():
            masks[self.kinds.index((piece.piece_type, piece.color))] |= self.board.attacks_mask(
                square
            )
        return masks

    def history(self) -> list[int]:
        moves = self.board.move_stack[:-3:-1]
        masks = [1 << square for move in moves for square in (move.from_square, move.to_square)]
        return masks + [0] * (4 - len(masks))

    def boards(self) -> list[int]:
        masks = []
        for board, repeats in past_boards(self.board, self.board_count):
            masks += [board.pieces_mask(*kind) for kind in self.kinds] + [chess.BB_ALL * repeats]
        return masks

    def fifty_moves(self) -> float:
        return float(self.board.halfmove_clock / FIFTY_MOVES_UNIT)

    def clocks(self) -> list[float]:
        left = {chess.WHITE: self.position.white_clock, chess.BLACK: self.position.black_clock}
        return [value for side in self.sides for value in doubling_knots(left[side], 13)]

    def time_control(self) -> list[float]:
        position = self.position
        return doubling_knots(position.base_time, 13) + doubling_knots(position.increment, 7)

    def en_passant(self) -> int:
        return 1 << self.board.ep_square if self.board.has_legal_en_passant() else 0

    def tokens(self) -> list[int]:
        pieces = [self.board.piece_at(self.square(square)) for square in chess.SQUARES]
        return [1 + self.kinds.index((p.piece_type, p.color)) if p else 0 for p in pieces]

    def sparse(self) -> list[list[int]]:
        rows = []
        for side in self.sides:
            board = self.board if side == chess.WHITE else self.board.mirror()
            king = board.kings & board.occupied_co[chess.WHITE]
            first = 768 * king_buckets(self.encoder)[chess.lsb(king)]
            if king & QUEENSIDE and is_true(self.encoder.get("king_mirror", "yes")):
                board = board.transform(chess.flip_horizontal)
            indices = [
                first + 64 * (piece.piece_type - 1 + (0 if piece.color else 6)) + square
                for square, piece in board.piece_map().items()
            ]
            rows.append(indices + [-1] * (32 - len(indices)))
        return rows

    def ratings(self) -> list[float]:
        values = []
        for side in self.sides:
            elo = self.position.white_elo if side == chess.WHITE else self.position.black_elo
            held = min(max(elo, RATING_KNOTS[0]), RATING_KNOTS[-1])
            values += [max(0, 1 - abs(held - knot) / 200) if elo else 0 for knot in RATING_KNOTS]
        return values

    def castling(self) -> list[float]:
        wings = (self.board.has_kingside_castling_rights, self.board.has_queenside_castling_rights)
        return [float(has_rights(side)) for side in self.sides for has_rights in wings]

    def signed_planes(self) -> Tensor:
        board = self.board
        kinds = (board.pawns, board.rooks, board.knights, board.bishops, board.queens, board.kings)
        mover, other = (
            torch.tensor([self.plane(kind & board.occupied_co[side]) for kind in kinds])
            for side in (board.turn, not board.turn)
        )
        return mover - other

    def move(self, board: chess.Board, move: chess.Move) -> tuple[int, int, int, int]:
        """From, to, to as UCI has it for standard castling, and the promotion."""
        uci_to = move.to_square
        on_standard_squares = chess.square_file(move.from_square) == 4 and uci_to % 8 in (0, 7)
        if board.is_castling(move) and on_standard_squares:
            uci_to = move.from_square + (2 if uci_to > move.from_square else -2)
        origin, target, uci_target = map(self.square, (move.from_square, move.to_square, uci_to))
        return origin, target, uci_target, move.promotion - 1 if move.promotion else 0


PLANES: dict[str, Callable[[View], list[int]]] = {
    "pieces": View.pieces,
    "castling": lambda v: [
        v.board.clean_castling_rights() & v.board.occupied_co[s] for s in v.sides
    ],
    "en_passant": lambda v: [v.en_passant()],
    "attacks": View.attacks,
    "history": View.history,
    "ones": lambda v: [chess.BB_ALL],
    "colors": lambda v: [v.board.occupied_co[side] for side in reversed(v.sides)],
    "kinds": lambda v: [
        getattr(v.board, kind) for kind in "rooks knights bishops queens kings pawns".split()
    ],
    "boards": View.boards,
    "castling_rights": lambda v: [chess.BB_ALL * int(v.castling()[i]) for i in (1, 0, 3, 2)],
    "black_to_move": lambda v: [chess.BB_ALL * (v.board.turn == chess.BLACK)],
    "zeros": lambda v: [0],
}

FEATURES: dict[str, Callable[[View], list[float]]] = {
    "squares": lambda v: [float(token == state) for token in v.tokens() for state in range(13)],
    "turn": lambda v: [float(v.board.turn == chess.WHITE)],
    "castling": View.castling,
    "en_passant": lambda v: [float(bool(v.en_passant() & file)) for file in chess.BB_FILES],
    "ratings": View.ratings,
    "clocks": View.clocks,
    "time_control": View.time_control,
    "fifty_moves": lambda v: [v.fifty_moves()],
}


def planes_of(view: View, group: str) -> list[list[float]]:
    if group == "fifty_moves":
        return [[view.fifty_moves()] * 64]
    return [view.plane(mask) for mask in PLANES[group](view)]


def encode_one(view: View, name: str, groups: list[str]) -> Tensor:
    if name == "tokens":
        return torch.tensor(view.tokens())
    if name == "sparse":
        return torch.tensor(view.sparse())
    if name == "output_buckets":
        pieces_each = math.ceil(32 / product(view.encoder[name]))
        return torch.tensor([(len(view.board.piece_map()) - 2) // pieces_each])
    if name == "features":
        values = [float(value) for group in groups for value in FEATURES[group](view)]
        return torch.tensor(values)
    if name == "signed_planes":
        return view.signed_planes().T.reshape(8, 8, -1)
    planes = [plane for group in groups for plane in planes_of(view, group)]
    return torch.tensor(planes).T.reshape(8, 8, -1)


def encode(positions: Sequence[Position], encoder: Section) -> dict[str, Tensor]:
    """The encoder's tensors, without augmentation."""
    views = [View(position, encoder) for position in positions]
    return {
        name: torch.stack([encode_one(view, name, encoder[name].split()) for view in views])
        for name in ENCODER_TENSORS
        if name in encoder
    }


def after_move(position: Position) -> Position:
    """The position in which the reply is played; with no reply, one that has legal moves."""
    board = position.board.copy(stack=False)
    if position.played and position.reply:
        board.push(position.played)
    return Position(board, position.reply)


def targets(positions: Sequence[Position], encoder: Section) -> Targets:
    """The moves are in the order of board.legal_moves."""
    views = [View(position, encoder) for position in positions]
    result = targets_in_views(positions, views)
    result.reply = targets_in_views([after_move(position) for position in positions], views)
    return result


def targets_in_views(positions: Sequence[Position], views: Sequence[View]) -> Targets:
    legal = [list(position.board.legal_moves) for position in positions]
    table = torch.zeros(len(positions), max(map(len, legal)), 4, dtype=torch.long)
    for row, position, view, moves in zip(table, positions, views, legal):
        row[: len(moves)] = torch.tensor([view.move(position.board, move) for move in moves])
    sign = torch.tensor([1.0 if position.board.turn else -1.0 for position in positions])
    return Targets(
        origin=table[..., 0],
        target=table[..., 1],
        uci_target=table[..., 2],
        promotion=table[..., 3],
        legal=torch.arange(table.shape[1]) < torch.tensor([len(moves) for moves in legal])[:, None],
        played=torch.tensor(
            [m.index(p.played) if p.played else 0 for p, m in zip(positions, legal)]
        ),
        has_move=torch.tensor([position.played is not None for position in positions]),
        to_mover=torch.tensor([56 * (p.board.turn != v.us) for p, v in zip(positions, views)]),
        white_sign=sign,
        result=sign * torch.tensor([position.result for position in positions]),
        centipawns=sign * torch.tensor([position.centipawns for position in positions]),
        quiet=torch.tensor([is_quiet(position) for position in positions]),
        plies_left=torch.tensor([position.plies_left for position in positions]),
    )
