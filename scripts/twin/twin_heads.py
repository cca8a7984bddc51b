"""Heads: from a node's values to scores for the legal moves, or to a value, and their losses."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor
from twin_config import Section


@dataclass
class Targets:
    """A batch's legal moves, padded to one length, and what was played and scored."""

    origin: Tensor  # [batch, moves]: squares in the encoder's view
    target: Tensor
    promotion: Tensor  # 0 for none, then knight, bishop, rook, queen
    legal: Tensor  # False for padding
    played: Tensor  # [batch]: an index into the moves
    result: Tensor  # [batch]: 1, 0 or -1 for the mover; NaN if unknown
    centipawns: Tensor  # [batch]: for the mover; infinite for a mate, NaN if unknown


def masked_cross_entropy(scores: Tensor, legal: Tensor, label: Tensor, smoothing: float) -> Tensor:
    log_chances = scores.masked_fill(~legal, -math.inf).log_softmax(1)
    loss = F.nll_loss(log_chances, label, reduction="none")
    if smoothing == 0:
        return loss
    uniform = -log_chances.masked_fill(~legal, 0).sum(1) / legal.sum(1)
    return (1 - smoothing) * loss + smoothing * uniform


class Head:
    def __init__(self, keys: Section) -> None:
        self.keys, self.weight = keys, float(keys.get("weight", 1))

    def loss(self, x: Tensor, targets: Targets, smoothing: float) -> Tensor:
        """One for each position."""
        raise NotImplementedError


class FromTo(Head):
    def scores(self, x: Tensor, targets: Targets) -> Tensor:
        squares = x.reshape(len(x), 64, -1)
        width = (squares.shape[2] - 4) // 2
        origins, destinations, promotions = squares.split([width, width, 4], 2)
        pairs = (origins @ destinations.transpose(1, 2)).flatten(1) / math.sqrt(width)
        bonuses = F.pad(promotions, (1, 0)).flatten(1)
        return pairs.gather(1, 64 * targets.origin + targets.target) + bonuses.gather(
            1, 5 * targets.target + targets.promotion
        )

    def loss(self, x: Tensor, targets: Targets, smoothing: float) -> Tensor:
        scores = self.scores(x, targets)
        return masked_cross_entropy(scores, targets.legal, targets.played, smoothing)


class WinDrawLoss(Head):
    def loss(self, x: Tensor, targets: Targets, smoothing: float) -> Tensor:
        value = torch.tanh(targets.centipawns / float(self.keys.get("eval_scale", 400)))
        draw = (1 - value**2) / 2
        from_eval = torch.stack([(1 + value - draw) / 2, draw, (1 - value - draw) / 2], 1)
        result = targets.result
        from_result = torch.stack([result == 1, result == 0, result == -1], 1).to(value.dtype)
        share = torch.where(result.isnan(), 1.0, float(self.keys.get("eval_share", 0.75)))
        share = torch.where(value.isnan(), 0.0, share)[:, None]
        wanted = share * from_eval.nan_to_num() + (1 - share) * from_result
        return -(wanted * x.flatten(1).log_softmax(1)).sum(1)


HEADS: dict[str, type[Head]] = {"from_to": FromTo, "wdl": WinDrawLoss}
