"""For every config: trains a few steps, then runs the checkpoint in PyTorch and its ONNX export in
onnxruntime, at two batch sizes. Prints the worst relative error of each."""

import subprocess
import sys

import onnx
import onnxruntime
import torch
from twin_cases import ROOT, read_cases, read_positions
from twin_checkpoint import load
from twin_positions import encode

TOLERANCE = 1e-4


def train(*arguments):
    subprocess.run(["plykiln-train", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def worst_error(name, overrides, shards):
    settings = [
        f"--set={x}" for x in [*overrides, "train.accumulate=1", "train.validate_positions=16"]
    ]
    brief = ["--steps=4", "--batch=16", "--threads=1", "--device=cpu"]
    train(ROOT / f"configs/{name}.ini", "--data", shards, "--out", name, *brief, *settings)
    train("export", f"{name}/last.h5", "-o", f"{name}.onnx")
    onnx.checker.check_model(f"{name}.onnx", full_check=True)
    twin, session = load(f"{name}/last.h5"), onnxruntime.InferenceSession(f"{name}.onnx")
    errors = []
    for positions in (read_positions(), read_positions()[4:5]):
        inputs = encode(positions, twin.config.encoder)
        with torch.no_grad():
            wanted = twin(inputs)
        outputs = session.run(list(wanted), {key: x.numpy() for key, x in inputs.items()})
        for got, want in zip(map(torch.from_numpy, outputs), wanted.values()):
            errors.append(float((got.reshape(want.shape) - want).norm() / want.norm()))
    return max(errors)


def main():
    torch.set_num_threads(1)
    for name, overrides in read_cases().items():
        error = worst_error(name, overrides, sys.argv[1])
        print(f"{name}: {error:.2g}", flush=True)
        assert error < TOLERANCE


if __name__ == "__main__":
    main()
