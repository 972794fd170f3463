"""The processes that `torchrun` starts for one run. Without it, the team has one member."""

import atexit
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import distributed

from earwise.errors import EarwiseError


@dataclass(frozen=True)
class Team:
    """Every member must make the same calls, in the same order. Nothing sent is pickled."""

    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """The leader keeps the time, validates, and writes the run's files."""
        return self.rank == 0

    def highest(self, value: float) -> float:
        if self.size == 1:
            return value
        shared = torch.tensor(value, dtype=torch.float64)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return float(shared)

    def told(self, content: bytes) -> bytes:
        """The leader's `content`."""
        if self.size == 1:
            return content
        shared = np.zeros(round(self.highest(len(content) * self.leads)), np.uint8)
        if self.leads:
            shared[:] = np.frombuffer(content, np.uint8)
        distributed.broadcast(torch.from_numpy(shared), 0)
        return shared.tobytes()


ALONE = Team()


@contextmanager
def teamwork(device: torch.device) -> Iterator[Team]:
    """Only the leader logs, but for errors."""
    if os.environ.get("WORLD_SIZE", "1") == "1" or "RANK" not in os.environ:
        yield ALONE
        return
    log = logging.getLogger("earwise")
    level = log.level
    try:
        team = _joined(device)
        log.setLevel(level if team.leads else logging.ERROR)
        yield team
    except RuntimeError as error:
        if not isinstance(error, distributed.DistError) and "gloo" not in str(error).lower():
            raise
        raise EarwiseError(
            "Another process of this run has stopped, or cannot be reached. See its message, and "
            "start them all again with --resume."
        ) from error
    finally:
        log.setLevel(level)


def _joined(device: torch.device) -> Team:
    if device.type == "mps":
        raise EarwiseError("Several processes cannot share an Apple GPU. Leave out torchrun.")
    if device.type == "cuda":
        if (number := int(os.environ.get("LOCAL_RANK", 0))) >= torch.cuda.device_count():
            raise EarwiseError("There are more processes than GPUs. Give --nproc-per-node gpu.")
        torch.cuda.set_device(number)
    if not distributed.is_initialized():
        # The clock goes by gloo even beside GPUs, so that reading it never waits for them.
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
        atexit.register(distributed.destroy_process_group)
    return Team(distributed.get_rank(), distributed.get_world_size())
