"""The config language's ops as PyTorch modules. Tensors are [batch, ..., channels], as in plykiln;
images are permuted views, so either memory format runs without copies."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from twin_config import Node


class Function(nn.Module):
    def __init__(self, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.function(*inputs)


def on_image(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    return function(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class Conv(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        return on_image(super().forward, x)


class BatchNorm(nn.BatchNorm2d):
    def forward(self, x: Tensor) -> Tensor:
        image = x if x.dim() == 4 else x.reshape(len(x), -1, 1, x.shape[-1])
        return on_image(super().forward, image).reshape(x.shape)


class Parameter(nn.Module):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self.shape = node.shape()
        values = node.real("deviation", 0.02) * torch.randn(self.shape)
        self.weight = nn.Parameter(values.reshape(-1, self.shape[-1]))

    def forward(self, x: Tensor) -> Tensor:
        return self.weight.reshape(self.shape).expand(len(x), *self.shape)


class Embedding(nn.Embedding):
    """Of tokens, or of the sparse input: for each side, indices to sum, padded with -1."""

    def __init__(self, node: Node, x: Tensor) -> None:
        rows, self.buckets = 13 if x.dim() == 2 else 768, node.integer("buckets", 1)
        super().__init__(self.buckets * rows, node.integer("channels"))
        self.bias = self.factor = None
        if node.flag("bias", False):
            self.bias = nn.Parameter(torch.zeros(self.embedding_dim))
        if node.flag("factorised", False):
            self.factor = nn.Parameter(torch.zeros(rows, self.embedding_dim))

    def table(self) -> Tensor:
        if self.factor is None:
            return self.weight
        return self.weight + self.factor.repeat(self.buckets, 1)

    def forward(self, x: Tensor) -> Tensor:
        rows = F.embedding(x, self.table()) if x.dim() == 2 else self.summed(x)
        return rows if self.bias is None else rows + self.bias

    def summed(self, x: Tensor) -> Tensor:
        if x.is_cuda:
            # x[present] below would make the host wait for the GPU, and break a compiled graph.
            blank = self.num_embeddings
            rows, table = x.where(x >= 0, blank).flatten(0, 1), F.pad(self.table(), (0, 0, 0, 1))
            return F.embedding_bag(rows, table, mode="sum", padding_idx=blank).unflatten(
                0, x.shape[:2]
            )
        present = x >= 0
        counts = present.sum(2).flatten()
        sums = F.embedding_bag(x[present], self.table(), counts.cumsum(0) - counts, mode="sum")
        return sums.reshape(*x.shape[:2], -1)


class BucketLinear(nn.Linear):
    """Works out every bucket's outputs, and picks each sample's."""

    def __init__(self, node: Node, x: Tensor) -> None:
        self.channels = node.integer("channels")
        outputs = node.integer("buckets") * self.channels
        super().__init__(x.shape[-1], outputs, node.flag("bias", True))

    def forward(self, x: Tensor, bucket: Tensor) -> Tensor:
        outputs = super().forward(x).reshape(len(x), -1, self.channels)
        return outputs.gather(1, bucket[:, None].expand(-1, 1, self.channels))[:, 0]


class Polynomial(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.full([channels], 0.15))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.weight * (x * x - 1)


class Attention(nn.Module):
    def __init__(self, node: Node, qkv: Tensor) -> None:
        super().__init__()
        self.heads, self.tokens = node.integer("heads"), qkv[0, ..., 0].numel()
        self.pair_bias = None
        if node.flag("pair_bias", False):
            self.pair_bias = nn.Parameter(torch.zeros(self.heads, self.tokens, self.tokens))

    def forward(self, qkv: Tensor, bias: Tensor | None = None) -> Tensor:
        batch = len(qkv)
        q, k, v = qkv.reshape(batch, self.tokens, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        if bias is not None:
            bias = bias.reshape(batch, self.heads, self.tokens, self.tokens)
        if self.pair_bias is not None:
            bias = self.pair_bias[None] if bias is None else bias + self.pair_bias
        mixed = F.scaled_dot_product_attention(q, k, v, attn_mask=bias)
        return mixed.transpose(1, 2).reshape(*qkv.shape[:-1], -1)


def as_tokens(x: Tensor) -> Tensor:
    return x.reshape(len(x), -1, x.shape[-1])


def broadcasting(combine: Callable[[Tensor, Tensor], Tensor]) -> nn.Module:
    """A vector of channels is used on every square."""

    def widened(x: Tensor, other: Tensor) -> Tensor:
        if x.dim() >= other.dim():
            return x
        return x.reshape(len(x), *[1] * (other.dim() - 2), -1)

    return Function(lambda a, b: combine(widened(a, b), widened(b, a)))


def window(node: Node) -> tuple[int, int, int]:
    kernel = node.integer("kernel", 3)
    return kernel, node.integer("stride", 1), node.integer("padding", (kernel - 1) // 2)


def conv(node: Node, x: Tensor) -> nn.Module:
    return Conv(x.shape[-1], node.integer("channels"), *window(node), bias=node.flag("bias", True))


def scaled(norm: nn.Module, node: Node) -> nn.Module:
    nn.init.constant_(norm.weight, node.real("scale", 1))
    return norm


def maxpool(node: Node, _: Tensor) -> nn.Module:
    sizes = window(node)
    return Function(lambda x: on_image(lambda y: F.max_pool2d(y, *sizes), x))


def reshape(node: Node, _: Tensor) -> nn.Module:
    shape = node.shape()
    return Function(lambda x: x.reshape(len(x), *shape))


def concat(node: Node, _: Tensor) -> nn.Module:
    if node.arguments.get("axis") == "tokens":
        return Function(lambda *parts: torch.cat([as_tokens(part) for part in parts], 1))
    return Function(lambda *parts: torch.cat(parts, -1))


def slice_of(node: Node, _: Tensor) -> nn.Module:
    start, count = node.integer("start"), node.integer("count")
    if node.arguments.get("axis") == "tokens":
        return Function(lambda x: as_tokens(x).narrow(1, start, count))
    return Function(lambda x: x.narrow(-1, start, count))


# Each takes the node and an example of its first input.
OPS: dict[str, Callable[[Node, Tensor], nn.Module]] = {
    "conv": conv,
    "linear": lambda n, x: nn.Linear(x.shape[-1], n.integer("channels"), n.flag("bias", True)),
    "bucket_linear": BucketLinear,
    "embedding": Embedding,
    "parameter": lambda n, x: Parameter(n),
    "batchnorm": lambda n, x: scaled(BatchNorm(x.shape[-1]), n),
    "layernorm": lambda n, x: scaled(nn.LayerNorm(x.shape[-1]), n),
    "attention": Attention,
    "dropout": lambda n, x: nn.Dropout(n.real("rate", 0)),
    "relu": lambda n, x: nn.ReLU(),
    "gelu": lambda n, x: nn.GELU(),
    "tanh": lambda n, x: nn.Tanh(),
    "sigmoid": lambda n, x: nn.Sigmoid(),
    "square": lambda n, x: Function(torch.square),
    "clipped_relu": lambda n, x: nn.Hardtanh(0, 1),
    "clipped_square": lambda n, x: Function(lambda y: F.hardtanh(y, 0, 1).square()),
    "polynomial": lambda n, x: Polynomial(x.shape[-1]),
    "add": lambda n, x: broadcasting(torch.add),
    "multiply": lambda n, x: broadcasting(torch.mul),
    "concat": concat,
    "slice": slice_of,
    "reshape": reshape,
    "flatten": lambda n, x: nn.Flatten(),
    "mean": lambda n, x: Function(lambda y: as_tokens(y).mean(1)),
    "maxpool": maxpool,
}
OPS |= {"crelu": OPS["clipped_relu"], "screlu": OPS["clipped_square"]}
