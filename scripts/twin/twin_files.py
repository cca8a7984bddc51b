"""Finds and reads checkpoints and exported nets."""

import json
from pathlib import Path

import torch

Weights = dict[str, torch.Tensor]

CHECKPOINT_VERSION, NET_VERSION = 1, 1
FOLDED = "folded:"
NUMBER_TYPES = {"F32": torch.float32, "I16": torch.int16}
# Relative to the folder that holds scripts/: in a checkout, and when installed.
SHIPPED = {
    "config": ("configs/{}.ini",),
    "net": ("data/nets/{}.safetensors", "nets/{}.safetensors"),
}


def find_shipped(path: Path, kind: str) -> Path:
    """The path itself if that is a file, or else the shipped config or net of that name."""
    root = Path(__file__).resolve().parents[2]
    for candidate in (path, *(root / place.format(path) for place in SHIPPED[kind])):
        if candidate.is_file():
            return candidate
    raise FileNotFoundError(f"{path}: no such file, and no shipped {kind} of that name")


def read_checkpoint(path: Path) -> tuple[str, Weights]:
    """With the EMA of the weights if the run kept one, as `export` has it."""
    import h5py  # Only checkpoints need it.

    with h5py.File(path, "r") as file:
        if file.attrs["format_version"] > CHECKPOINT_VERSION:
            raise ValueError(f"{path}: its format is newer than this script")
        group = file["average"] if len(file["average"]) > 0 else file["weights"]
        weights = {name: torch.from_numpy(tensor[()]) for name, tensor in group.items()}
        return file["config"][()].decode(), weights


def read_net(path: Path) -> tuple[str, Weights]:
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start]) if start <= len(data) and data[8:9] == b"{" else {}
    metadata = header.pop("__metadata__", {})
    if metadata.get("format") != "plykiln-net":
        raise ValueError(f"{path}: neither a checkpoint nor a net from plykiln-train export")
    if int(metadata["format_version"]) > NET_VERSION:
        raise ValueError(f"{path}: its format is newer than this script")
    weights = {}
    for name, entry in header.items():
        first, end = (start + offset for offset in entry["data_offsets"])
        if end > len(data):
            raise ValueError(f"{path}: it is cut short")
        values = torch.frombuffer(bytearray(data[first:end]), dtype=NUMBER_TYPES[entry["dtype"]])
        fraction_bits = int(metadata.get(f"fraction_bits:{name}", 0))
        weights[name] = values.reshape(entry["shape"]).float() / 2**fraction_bits
    return metadata["config"], weights


def read(path: Path) -> tuple[str, Weights]:
    """The config's text and the tensors."""
    path = find_shipped(path, "net")
    with path.open("rb") as file:
        is_checkpoint = b"\x89HDF\r\n" in file.read(1024)
    return read_checkpoint(path) if is_checkpoint else read_net(path)
