"""Trains a classifier with DistributedDataParallel over gloo. It runs as it is, or under torchrun."""

from __future__ import annotations

import argparse
import time
from pathlib import Path

import torch
import torch.distributed as dist
from spirals import spirals
from torch import nn

BATCH_SIZE = 64
REPORT_EVERY = 25


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--pause", type=float, default=0, help="seconds between steps, like a larger model")
    parser.add_argument("--checkpoint", type=Path, help="a file on a shared volume to save to and resume from")
    parser.add_argument("--export", type=Path, help="a file to write the trained model to, as TorchScript")
    return parser.parse_args()


def resume(checkpoint: Path | None, model: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    """Returns the number of steps already done."""
    if checkpoint is None or not checkpoint.exists():
        return 0
    saved = torch.load(checkpoint)
    model.load_state_dict(saved["model"])
    optimizer.load_state_dict(saved["optimizer"])
    print(f"resumed after step {saved['step']}")
    return saved["step"]


def save(checkpoint: Path, step: int, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    # A rename, so that a kill never leaves half a checkpoint.
    partial = checkpoint.with_suffix(".partial")
    torch.save({"step": step, "model": model.state_dict(), "optimizer": optimizer.state_dict()}, partial)
    partial.replace(checkpoint)


def batch(size: int, seed: int) -> tuple[torch.Tensor, torch.Tensor]:
    points, labels = spirals(size, seed)
    return torch.from_numpy(points), torch.from_numpy(labels)


def main() -> None:
    arguments = parse_arguments()
    torch.set_num_threads(1)
    dist.init_process_group("gloo")
    rank, ranks = dist.get_rank(), dist.get_world_size()
    print(f"rank {rank} of {ranks}")

    # Ranks start from different weights and see different data, so only DDP can make them agree.
    torch.manual_seed(rank)
    model = nn.Sequential(nn.Linear(2, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 2))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    done = resume(arguments.checkpoint, model, optimizer)
    shared = nn.parallel.DistributedDataParallel(model)

    for step in range(done + 1, arguments.steps + 1):
        points, labels = batch(BATCH_SIZE, seed=step * ranks + rank)
        loss = nn.functional.cross_entropy(shared(points), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step == 1 or step % REPORT_EVERY == 0:
            if rank == 0 and arguments.checkpoint:
                save(arguments.checkpoint, step, model, optimizer)
            print(f"step {step} loss {loss.item():.4f} ranks {ranks}")
        time.sleep(arguments.pause)

    points, labels = batch(1000, seed=0)
    accuracy = (model(points).argmax(dim=1) == labels).float().mean()
    weights = sum(parameter.abs().sum() for parameter in model.parameters())
    print(f"accuracy {accuracy:.3f} weights {weights:.4f}")
    if rank == 0 and arguments.export:
        arguments.export.parent.mkdir(parents=True, exist_ok=True)
        torch.jit.trace(model.eval(), points[:1]).save(str(arguments.export))
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
