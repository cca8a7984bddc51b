"""A config as one PyTorch module, with plykiln's names for its weights."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from twin_config import Config
from twin_heads import HEADS, PolicyHead, Targets, ValueHead
from twin_ops import OPS

Inputs = dict[str, Tensor]


class Twin(nn.Module):
    def __init__(self, config: Config, example: Inputs) -> None:
        """The example, a batch of the encoder's tensors, gives every node its shape."""
        super().__init__()
        self.config = config
        self.layers = nn.ModuleList()
        self._wiring = [(node.name, node.inputs) for node in config.nodes]
        values = {name: tensor[:1] for name, tensor in example.items()}
        for node in config.nodes:
            inputs = [values[name] for name in node.inputs]
            self.layers.append(OPS[node.op](node, inputs[0]).eval())
            with torch.no_grad():
                values[node.name] = self.layers[-1](*inputs)
        self.heads = {name: HEADS[keys["type"]](keys) for name, keys in config.heads.items()}
        self._head_inputs = {h: config.names[keys["input"]] for h, keys in config.heads.items()}

    def forward(self, inputs: Inputs) -> dict[str, Tensor]:
        """What each head reads."""
        values = dict(inputs)
        for (name, sources), layer in zip(self._wiring, self.layers):
            values[name] = layer(*[values[source] for source in sources])
        return {head: values[name] for head, name in self._head_inputs.items()}

    def loss(self, inputs: Inputs, targets: Targets, smoothing: float = 0) -> Tensor:
        outputs = self(inputs)
        losses = [
            head.objective(outputs[name], targets, smoothing) for name, head in self.heads.items()
        ]
        return torch.stack(losses).sum()

    def predict(self, inputs: Inputs, targets: Targets) -> tuple[Tensor, Tensor]:
        """The legal moves' probabilities and the mover's value; even ones without such a head."""
        outputs = self(inputs)
        probabilities = targets.legal / targets.legal.sum(1, keepdim=True)
        value = torch.zeros(len(probabilities))
        for name, head in reversed(self.heads.items()):  # The first of each kind plays.
            if head.may_play and isinstance(head, PolicyHead):
                probabilities = head.probabilities(outputs[name], targets)
            elif head.may_play and isinstance(head, ValueHead):
                value = head.value(outputs[name], targets)
        return probabilities, value

    def tensors(self) -> dict[str, Tensor]:
        """Parameters and running statistics, by the names that checkpoints use."""
        return {
            f"{node.name}.{name}": tensor
            for node, layer in zip(self.config.nodes, self.layers)
            for name, tensor in layer.state_dict(keep_vars=True).items()
            if name != "num_batches_tracked"
        }

    def load(self, weights: Mapping[str, Tensor]) -> None:
        with torch.no_grad():
            for name, tensor in self.tensors().items():
                if weights[name].shape != tensor.shape:
                    raise ValueError(f"{name}: {weights[name].shape}, not {tensor.shape}")
                tensor.copy_(weights[name])

    def decayed(self) -> list[Tensor]:
        """Only the weights of products and embeddings decay."""
        return [
            weight
            for node, layer in zip(self.config.nodes, self.layers)
            for name, weight in layer.named_parameters()
            if node.op in ("conv", "linear", "bucket_linear", "embedding") and name != "bias"
        ]

    def optimizer(self, fused: bool = False) -> torch.optim.Optimizer:
        recipe, decayed = self.config.train, self.decayed()
        others = [p for p in self.parameters() if all(p is not weight for weight in decayed)]
        decay, rate = float(recipe.get("weight_decay", 0)), float(recipe.get("lr", 1e-3))
        groups = [{"params": decayed, "weight_decay": decay}, {"params": others, "weight_decay": 0}]
        if recipe.get("optimizer") == "sgd":
            return torch.optim.SGD(groups, rate, float(recipe.get("momentum", 0.9)), fused=fused)
        return torch.optim.AdamW(groups, rate, eps=float(recipe.get("epsilon", 1e-8)), fused=fused)
