"""Records what PyTorch computes for each case, in float64, for tests/twin/test_recorded.c.

Usage: record_twin.py DIR [CONFIG...]

Weights come from a formula that the C test repeats, so no file of them is kept. A tensor is
recorded as its norm and its projection on a fixed random direction, which an error moves by about
the error's own norm.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from twin_cases import ROOT, read_cases, read_positions
from twin_config import Config
from twin_network import Twin
from twin_positions import encode, targets

STEPS = 10
# A larger epsilon keeps Adam from turning the rounding noise of a zero gradient into whole steps.
RECIPE = dict(lr=0.0002, epsilon=0.001, label_smoothing=0.1, l2=0.001, clip_norm=2, momentum=0.9)


def noise(name, count):
    """Uniform in (-1, 1): SplitMix64's mix of the name's FNV-1a hash plus the index."""
    key = 0xCBF29CE484222325
    for byte in name.encode():
        key = (key ^ byte) * 0x100000001B3 % 2**64
    x = np.arange(count, dtype=np.uint64) + np.uint64(key)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return torch.from_numpy(((x ^ (x >> np.uint64(31))) >> np.uint64(40)) / 2.0**23 - 1)


def formula_weights(name, shape):
    values = noise(name, shape.numel()).reshape(shape)
    if len(shape) > 1:
        values = values * (3 / values[0].numel()) ** 0.5
    elif name.endswith(".running_var"):
        values = 0.5 + 0.25 * values
    else:
        values = 0.1 * values + (0.5 if name.endswith(".weight") else 0)
    return values.float().double()


def rounded(values):
    return [float(f"{float(value):.7g}") for value in values]


def fingerprints(tensors):
    return {
        name: rounded([x.norm(), 3**0.5 * x.flatten() @ noise("~" + name, x.numel())])
        for name, x in tensors.items()
    }


def record(name, overrides):
    recipe = [f"train.{key}={value}" for key, value in RECIPE.items()]
    config = Config((ROOT / f"configs/{name}.ini").read_text(), overrides + recipe)
    positions = read_positions()
    inputs, wanted = encode(positions, config.encoder), targets(positions, config.encoder)
    twin = Twin(config, inputs)
    first = {key: formula_weights(key, x.shape) for key, x in twin.tensors().items()}
    twin.load(first)
    with torch.no_grad():
        probabilities, values = twin.eval().predict(inputs, wanted)
    result = {
        "overrides": overrides,
        "recipe": RECIPE
        | dict(optimizer=config.train["optimizer"])
        | dict(weight_decay=float(config.train.get("weight_decay", 0))),
        "played_probabilities": rounded(wanted.of_played(probabilities)),
        "values": rounded(values),
        "losses": [],
    }
    optimizer = twin.train().optimizer()
    for step in range(STEPS):
        optimizer.zero_grad()
        loss = twin.loss(inputs, wanted, RECIPE["label_smoothing"])
        loss.backward()
        result["losses"] += rounded([loss.detach()])
        if step == 0:
            learned = {key: x.grad for key, x in twin.tensors().items() if x.requires_grad}
            result["gradients"] = fingerprints(learned)
        torch.nn.utils.clip_grad_norm_(twin.parameters(), RECIPE["clip_norm"])
        for weight in twin.decayed():
            weight.grad += RECIPE["l2"] * weight.detach()
        optimizer.step()
    moved = {key: x.detach() - first[key] for key, x in twin.tensors().items()}
    return result | {"changes": fingerprints(moved)}


def main():
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    for name, overrides in read_cases(sys.argv[2:]).items():
        fields = (f'"{k}": {json.dumps(v)}' for k, v in record(name, overrides).items())
        Path(sys.argv[1], f"{name}.json").write_text("{\n" + ",\n".join(fields) + "\n}\n")


if __name__ == "__main__":
    main()
