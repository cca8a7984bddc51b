"""Reads a run folder with outside readers, and compares what they see with metrics.jsonl."""

import json
import struct
import sys
from pathlib import Path

import numpy as np


def metrics(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def events(run):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    assert len(list(run.glob("events.out.tfevents.*"))) == 2
    want = {}
    for line in metrics(run):
        step, kind = line.pop("step"), line.pop("kind")
        for key, value in line.items():
            want.setdefault(f"{kind}/{key}", []).append((step, value))
    assert len(want["train/loss"]) == 40 and len(want["validation/val_loss"]) == 2

    reader = EventAccumulator(str(run)).Reload()
    assert set(reader.Tags()["scalars"]) == set(want)
    for tag, points in want.items():
        got = [(event.step, event.value) for event in reader.Scalars(tag)]
        np.testing.assert_allclose(got, points, rtol=1e-6, err_msg=tag)


def exported_tensor(path, name):
    data = path.read_bytes()
    (length,) = struct.unpack_from("<Q", data)
    entry = json.loads(data[8 : 8 + length])[name]
    begin, end = entry["data_offsets"]
    return np.frombuffer(data[8 + length :][begin:end], "<f4").reshape(entry["shape"])


def checkpoint(run, net):
    import h5py

    with h5py.File(run / "last.h5") as file:
        assert dict(file.attrs) == {"format_version": 1, "step": 40}
        assert file["config"][()].decode() == (run / "resolved.ini").read_text()
        assert json.loads(file["state"][()])["samples"] == 40 * 32
        for name in ("weights/", "average/", "optimizer/first:", "optimizer/second:"):
            assert file[name + "tower.0.conv1.weight"].shape == (16, 16, 3, 3)
        assert (file["optimizer/second:moves.weight"][()] > 0).any()
        np.testing.assert_array_equal(
            file["average/moves.weight"], exported_tensor(net, "moves.weight")
        )
        assert not np.array_equal(file["weights/moves.weight"], file["average/moves.weight"])
        losses = [line["loss"] for line in metrics(run) if line["kind"] == "train"]
        np.testing.assert_allclose(file["history/loss"], losses, rtol=1e-6)


if __name__ == "__main__":
    {"events": events, "checkpoint": checkpoint}[sys.argv[1]](*map(Path, sys.argv[2:]))
