"""Heads: from a node's values to the legal moves' probabilities, or a value, and their losses."""

import itertools
import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor
from twin_config import Section, is_true

QUEEN = 4
PLIES_LEFT_UNIT, MAX_PLIES_LEFT = 100, 300


@dataclass
class Targets:
    """A batch's legal moves, padded to one length, and what was played and scored."""

    origin: Tensor  # [batch, moves]: squares in the encoder's view
    target: Tensor  # Castling goes to the rook
    uci_target: Tensor  # Standard castling is e1g1
    promotion: Tensor  # 0 for none, then knight, bishop, rook, queen
    legal: Tensor  # False for padding
    played: Tensor  # [batch]: an index into the moves
    has_move: Tensor  # [batch]: False where none was played
    to_mover: Tensor  # [batch]: XOR it with a square to see the board as the mover does
    white_sign: Tensor  # [batch]: 1 if White moves, else -1
    result: Tensor  # [batch]: 1, 0 or -1 for the mover; NaN if unknown
    centipawns: Tensor  # [batch]: for the mover; infinite for a mate, NaN if unknown
    quiet: Tensor  # [batch]: no check, and the move played neither captures nor promotes
    plies_left: Tensor  # [batch]: 0 if unknown
    reply: "Targets | None" = None  # Of the position after the move played, in the same view

    def to(self, device: torch.device) -> "Targets":
        fields = vars(self).items()
        return Targets(**{name: value.to(device) for name, value in fields if value is not None})

    def of_played(self, by_move: Tensor) -> Tensor:
        return by_move.gather(1, self.played[:, None])[:, 0]


def cross_entropy(logits: Tensor, label: Tensor, smoothing: float) -> Tensor:
    return F.cross_entropy(logits, label, reduction="none", label_smoothing=smoothing)


class Head:
    def __init__(self, keys: Section) -> None:
        self.keys, self.weight = keys, float(keys.get("weight", 1))
        self.may_play = not is_true(keys.get("training_only", "no")) and not self.learns_reply

    @property
    def learns_reply(self) -> bool:
        return self.keys.get("target") == "reply"

    def objective(self, x: Tensor, targets: Targets, smoothing: float) -> Tensor:
        """The head's share of what training minimises."""
        if not self.learns_reply:
            return self.weight * self.loss(x, targets, smoothing).mean()
        assert targets.reply is not None
        losses = self.loss(x, targets.reply, smoothing)
        return self.weight * (losses * targets.reply.has_move).mean()

    def loss(self, x: Tensor, targets: Targets, smoothing: float) -> Tensor:
        """One for each position."""
        raise NotImplementedError


class PolicyHead(Head):
    def scores(self, x: Tensor, targets: Targets) -> Tensor:
        raise NotImplementedError

    def probabilities(self, x: Tensor, targets: Targets) -> Tensor:
        return self.scores(x, targets).masked_fill(~targets.legal, -math.inf).softmax(1)

    def loss(self, x: Tensor, targets: Targets, smoothing: float) -> Tensor:
        """Over the legal moves."""
        legal = targets.legal
        log_probabilities = self.scores(x, targets).masked_fill(~legal, -math.inf).log_softmax(1)
        loss = -targets.of_played(log_probabilities)
        if smoothing == 0:
            return loss
        uniform = -log_probabilities.masked_fill(~legal, 0).sum(1) / legal.sum(1)
        return (1 - smoothing) * loss + smoothing * uniform


class FromTo(PolicyHead):
    def scores(self, x: Tensor, targets: Targets) -> Tensor:
        squares = x.reshape(len(x), 64, -1)
        width = (squares.shape[2] - 4) // 2
        origins, destinations, promotions = squares.split([width, width, 4], 2)
        pairs = (origins @ destinations.transpose(1, 2)).flatten(1) / math.sqrt(width)
        bonuses = F.pad(promotions, (1, 0)).flatten(1)
        pair_scores = pairs.gather(1, 64 * targets.origin + targets.target)
        return pair_scores + bonuses.gather(1, 5 * targets.target + targets.promotion)


def move_numbers() -> Tensor:
    """[from, to, promotion] -> its place among the 1,968 moves."""
    plain, promoting = [], []
    for origin, target in itertools.permutations(range(64), 2):
        files, ranks = abs(origin % 8 - target % 8), abs(origin // 8 - target // 8)
        if files == ranks or files * ranks in (0, 2):
            plain.append((origin, target, 0))
        if files <= 1 and ranks == 1 and target // 8 in (0, 7):
            promoting += [(origin, target, piece) for piece in range(1, QUEEN + 1)]
    numbers = torch.zeros(64, 64, QUEEN + 1, dtype=torch.long)
    numbers[tuple(torch.tensor(plain + promoting).T)] = torch.arange(1968)
    return numbers


class Moves(PolicyHead):
    def __init__(self, keys: Section) -> None:
        super().__init__(keys)
        self.table = move_numbers()

    def numbers(self, targets: Targets) -> Tensor:
        if self.table.device != targets.origin.device:
            self.table = self.table.to(targets.origin.device)
        return self.table[targets.origin, targets.uci_target, targets.promotion]

    def scores(self, x: Tensor, targets: Targets) -> Tensor:
        return x.flatten(1).gather(1, self.numbers(targets))

    def loss(self, x: Tensor, targets: Targets, smoothing: float) -> Tensor:
        if self.keys.get("loss_over") == "legal":
            return super().loss(x, targets, smoothing)
        return cross_entropy(x.flatten(1), targets.of_played(self.numbers(targets)), smoothing)


def lc0_numbers() -> Tensor:
    """[from, to, promotion] -> its place among lc0's 1,858 moves, and its policy plane."""
    lines = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
    jumps = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]
    steps = [(files * n, ranks * n) for files, ranks in lines for n in range(1, 8)] + jumps
    plain, promoting = [], []
    for origin, target in itertools.product(range(64), repeat=2):
        files, ranks = target % 8 - origin % 8, target // 8 - origin // 8
        if (files, ranks) in steps:
            plain.append((origin, target, 0, steps.index((files, ranks))))
        if origin // 8 == 6 and ranks == 1 and abs(files) <= 1:
            for piece, plane in ((QUEEN, 2), (3, 0), (2, 1)):
                promoting.append((origin, target, piece, 64 + 3 * (files + 1) + plane))
    *places, planes = torch.tensor(plain + promoting).T
    tables = torch.zeros(2, 64, 64, QUEEN + 1, dtype=torch.long)
    tables[0][tuple(places)], tables[1][tuple(places)] = torch.arange(1858), planes
    tables[..., 1] = tables[..., 0]  # A promotion to a knight is the plain step.
    return tables


class Lc0Moves(PolicyHead):
    def __init__(self, keys: Section) -> None:
        super().__init__(keys)
        self.tables = lc0_numbers()

    def scores(self, x: Tensor, targets: Targets) -> Tensor:
        self.tables = self.tables.to(x.device)
        flip = targets.to_mover[:, None]
        index, plane = self.tables[
            :, targets.origin ^ flip, targets.target ^ flip, targets.promotion
        ]
        return x.flatten(1).gather(1, 80 * targets.origin + plane if x.shape[-1] == 80 else index)


class Squares(PolicyHead):
    def scores(self, x: Tensor, targets: Targets) -> Tensor:
        origins, destinations = x.reshape(len(x), 64, 2).unbind(2)
        under_promotes = (targets.promotion > 0) & (targets.promotion < QUEEN)
        pair = origins.gather(1, targets.origin) + destinations.gather(1, targets.uci_target)
        return pair - 5 * under_promotes

    def probabilities(self, x: Tensor, targets: Targets) -> Tensor:
        product = super().probabilities(x, targets)
        if self.keys.get("choose") != "two_stage":
            return product
        origins = x.reshape(len(x), 64, 2)[..., 0]
        by_piece = torch.zeros_like(origins).scatter_add(1, targets.origin, product)
        pieces = origins.masked_fill(by_piece == 0, -math.inf).softmax(1)
        return product * (pieces / by_piece).nan_to_num().gather(1, targets.origin)

    def loss(self, x: Tensor, targets: Targets, smoothing: float) -> Tensor:
        origins, destinations = x.reshape(len(x), 64, 2).unbind(2)
        origin, target = map(targets.of_played, (targets.origin, targets.uci_target))
        return cross_entropy(origins, origin, smoothing) + cross_entropy(
            destinations, target, smoothing
        )


class Coordinates(PolicyHead):
    def groups(self, x: Tensor, targets: Targets) -> list[tuple[Tensor, Tensor]]:
        """Each group's logits, and each move's choice in it: negative where it has none."""
        origin, target = targets.origin, targets.uci_target
        choices = (origin % 8, origin // 8, target % 8, target // 8, targets.promotion - 1)
        return list(zip(x.flatten(1).split([8, 8, 8, 8, 4], 1), choices))

    def scores(self, x: Tensor, targets: Targets) -> Tensor:
        parts = [
            logits.log_softmax(1).gather(1, choice.clamp(min=0)) * (choice >= 0)
            for logits, choice in self.groups(x, targets)
        ]
        return torch.stack(parts).sum(0)

    def loss(self, x: Tensor, targets: Targets, smoothing: float) -> Tensor:
        parts = []
        for logits, choice in self.groups(x, targets):
            label = targets.of_played(choice)
            parts.append(cross_entropy(logits, label.clamp(min=0), smoothing) * (label >= 0))
        return torch.stack(parts).sum(0)


class ValueHead(Head):
    def value(self, x: Tensor, targets: Targets) -> Tensor:
        """The mover's probability of a win, less that of a loss."""
        raise NotImplementedError

    def wanted(self, targets: Targets) -> Tensor:
        """[batch, 3]: the probabilities of a win, a draw and a loss, or zeros for no target."""
        value = torch.tanh(targets.centipawns / float(self.keys.get("eval_scale", 400)))
        win, loss = ((1 + value) / 2) ** 2, ((1 - value) / 2) ** 2
        result, share = targets.result[:, None], float(self.keys.get("eval_share", 0.75))
        from_eval = torch.stack([win, 1 - win - loss, loss], 1).nan_to_num()
        from_result = torch.cat([result == 1, result == 0, result == -1], 1).to(value.dtype)
        wanted = F.normalize(share * from_eval + (1 - share) * from_result, p=1)
        return wanted * targets.quiet[:, None] if self.keys.get("positions") == "quiet" else wanted


class WinDrawLoss(ValueHead):
    def value(self, x: Tensor, targets: Targets) -> Tensor:
        win, _, loss = x.flatten(1).softmax(1).unbind(1)
        return win - loss

    def loss(self, x: Tensor, targets: Targets, smoothing: float) -> Tensor:
        return -(self.wanted(targets) * x.flatten(1).log_softmax(1)).sum(1)


class Value(ValueHead):
    def value(self, x: Tensor, targets: Targets) -> Tensor:
        value = x.flatten().tanh()
        return value * targets.white_sign if self.keys.get("side") == "white" else value

    def loss(self, x: Tensor, targets: Targets, smoothing: float) -> Tensor:
        win, draw, loss = self.wanted(targets).unbind(1)
        return (win + draw + loss) * (self.value(x, targets) - (win - loss)) ** 2


class PliesLeft(Head):
    def loss(self, x: Tensor, targets: Targets, smoothing: float) -> Tensor:
        wanted = targets.plies_left.clamp(max=MAX_PLIES_LEFT).to(x.dtype) / PLIES_LEFT_UNIT
        return (targets.plies_left > 0) * (x.flatten() - wanted) ** 2


HEADS: dict[str, type[Head]] = {
    "from_to": FromTo,
    "moves": Moves,
    "lc0_moves": Lc0Moves,
    "squares": Squares,
    "coordinates": Coordinates,
    "wdl": WinDrawLoss,
    "value": Value,
    "plies_left": PliesLeft,
}
