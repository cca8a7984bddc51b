"""Times a config on random positions of the right shapes. Needs only PyTorch."""

import argparse
import dataclasses
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch
from twin_config import Config, king_buckets
from twin_files import find_shipped
from twin_heads import Targets
from twin_network import Inputs, Twin

GROUP_SIZES = {
    "planes": dict(
        pieces=12,
        castling=2,
        en_passant=1,
        attacks=12,
        history=4,
        ones=1,
        colors=2,
        kinds=6,
        boards=13,
        castling_rights=4,
        black_to_move=1,
        fifty_moves=1,
        zeros=1,
    ),
    "signed_planes": dict(pieces=6),
    "features": dict(
        squares=832,
        turn=1,
        castling=4,
        en_passant=8,
        ratings=26,
        clocks=26,
        time_control=20,
        fifty_moves=1,
    ),
}
PADDED_MOVES = 64
TYPICAL_PIECES = 22
WARM_UP_STEPS = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="SECTION.KEY=VALUE")
    parser.add_argument("--mode", choices=("train", "infer"), default="train")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--channels-last", action="store_true")
    parser.add_argument("--bf16", action="store_true")
    parser.add_argument(
        "--whole-step",
        action="store_true",
        help="also upload the inputs, and clip and average as the config says",
    )


def random_inputs(config: Config, batch: int, channels_last: bool) -> Inputs:
    inputs = {"tokens": torch.randint(13, (batch, 64))} if "tokens" in config.encoder else {}
    if "sparse" in config.encoder:
        buckets = torch.randint(1 + max(king_buckets(config.encoder)), (batch, 2, 1))
        inputs["sparse"] = 768 * buckets + torch.randint(768, (batch, 2, 32))
        inputs["sparse"][..., TYPICAL_PIECES:] = -1
    if "output_buckets" in config.encoder:
        inputs["output_buckets"] = torch.randint(int(config.encoder["output_buckets"]), (batch, 1))
    for name, sizes in GROUP_SIZES.items():
        if name not in config.encoder:
            continue
        copies = {"boards": int(config.encoder.get("history_boards", 8))}
        channels = sum(sizes[g] * copies.get(g, 1) for g in config.encoder[name].split())
        if name == "features":
            inputs[name] = (torch.rand(batch, channels) < 0.1).float()
            continue
        planes = (torch.rand(batch, channels, 8, 8) < 0.1).float().permute(0, 2, 3, 1)
        inputs[name] = planes.contiguous() if channels_last else planes
    return inputs


def random_targets(batch: int) -> Targets:
    shape = (batch, PADDED_MOVES)
    targets = Targets(
        origin=torch.randint(64, shape),
        target=torch.randint(64, shape),
        uci_target=torch.randint(64, shape),
        promotion=torch.zeros(shape, dtype=torch.long),
        legal=(torch.arange(PADDED_MOVES) < 32).expand(shape),
        played=torch.randint(32, (batch,)),
        has_move=torch.ones(batch, dtype=torch.bool),
        to_mover=torch.zeros(batch, dtype=torch.long),
        white_sign=torch.ones(batch),
        result=torch.randint(-1, 2, (batch,)).float(),
        centipawns=100 * torch.randn(batch),
        quiet=torch.ones(batch, dtype=torch.bool),
        plies_left=torch.randint(100, (batch,)),
    )
    return dataclasses.replace(targets, reply=targets)


def make_upload(tensors: list[torch.Tensor]) -> Callable[[], None]:
    """Copies each afresh from pinned memory, in the narrowest type that a loader could send."""

    def staged(tensor: torch.Tensor) -> torch.Tensor:
        host = tensor.cpu()
        for narrow in (torch.uint8, torch.int16):
            if host.element_size() > narrow.itemsize and torch.equal(
                host.to(narrow).to(host), host
            ):
                host = host.to(narrow)
        return host.pin_memory() if tensor.is_cuda else host

    pairs = [(tensor, staged(tensor)) for tensor in tensors]

    def upload() -> None:
        for tensor, host in pairs:
            tensor.copy_(host.to(tensor.device, non_blocking=True))

    return upload


def make_update(twin: Twin, whole: bool) -> Callable[[], None]:
    optimizer, weights = twin.optimizer(fused=True), list(twin.parameters())
    recipe = twin.config.train if whole else {}
    clip_norm, decay = float(recipe.get("clip_norm", 0)), float(recipe.get("average", 0))
    averages = [weight.detach().clone() for weight in weights] if decay else []

    @torch.no_grad()
    def update() -> None:
        if clip_norm:
            torch.nn.utils.clip_grad_norm_(weights, clip_norm, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        if decay:
            torch._foreach_lerp_(averages, weights, 1 - decay)

    return update


def make_step(args: argparse.Namespace, twin: Twin, inputs: Inputs) -> Callable[[], None]:
    device, training = torch.device(args.device), args.mode == "train"
    targets = random_targets(args.batch).to(device)
    inputs = {name: tensor.to(device) for name, tensor in inputs.items()}
    twin.to(device).train(training)
    if args.channels_last:
        twin.to(memory_format=torch.channels_last)
    update = make_update(twin, args.whole_step)
    upload = make_upload(list(inputs.values()) if args.whole_step else [])

    def forward() -> torch.Tensor:
        return twin.loss(inputs, targets) if training else twin(inputs)

    compile_mode = "reduce-overhead" if device.type == "cuda" else None
    net = torch.compile(forward, mode=compile_mode) if args.compile else forward

    def step() -> None:
        upload()
        with torch.set_grad_enabled(training):
            with torch.autocast(device.type, torch.bfloat16, enabled=args.bf16):
                result = net()
        if training:
            result.backward()
            update()

    return step


def seconds_per_step(args: argparse.Namespace, step: Callable[[], None]) -> list[float]:
    on_gpu = args.device.startswith("cuda")
    # CPU time, where it is the same thing, keeps other load on the machine out of the figure.
    now = time.process_time if args.threads == 1 and not on_gpu else time.perf_counter
    queued = 10 if on_gpu else 1
    seconds = []
    for _ in range(WARM_UP_STEPS + args.steps):
        before = now()
        for _ in range(queued):
            step()
        if on_gpu:
            torch.cuda.synchronize()
        seconds.append((now() - before) / queued)
    return seconds[WARM_UP_STEPS:]


def run(args: argparse.Namespace) -> None:
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    config = Config(find_shipped(args.config, "config").read_text(), args.set)
    inputs = random_inputs(config, args.batch, args.channels_last)
    twin = Twin(config, inputs)
    seconds = seconds_per_step(args, make_step(args, twin, inputs))
    report = {
        "samples_per_s": round(args.batch / statistics.median(seconds), 2),
        "best_samples_per_s": round(args.batch / min(seconds), 2),
        "parameters": sum(parameter.numel() for parameter in twin.parameters()),
        "torch": torch.__version__,
    }
    print(json.dumps(report))
