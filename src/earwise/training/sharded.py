"""A network whose batch is shared among a team, with the gradients that one process would get."""

import warnings
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional
from torch.nn.parallel import DistributedDataParallel

from earwise.errors import EarwiseError
from earwise.training.team import Team


class Sharded:
    """Each member runs its part of the batch, and all get the whole batch's logits.

    So a loss may weigh the rows as it likes, and no task needs to know of the team.
    """

    def __init__(self, network: nn.Module, team: Team) -> None:
        for parent in list(network.modules()):
            for name, child in parent.named_children():
                if type(child) is nn.BatchNorm1d:
                    setattr(parent, name, _SharedBatchNorm(child))
        self._team, self._state = team, list(network.state_dict().values())
        # A depthwise kernel's strides differ only along its dimensions of size 1.
        warnings.filterwarnings("ignore", "Grad strides do not match bucket view strides")
        self._part = DistributedDataParallel(network)

    def __call__(self, *inputs: Tensor) -> Tensor:
        count, team = len(inputs[0]), self._team
        if count < team.size:
            raise EarwiseError(
                f"A batch of {count} cannot be shared among {team.size} processes. Start fewer, or "
                "give more with --set batches.size=N."
            )
        first, last = (rank * count // team.size for rank in (team.rank, team.rank + 1))
        logits = self._part(*(each[first:last] for each in inputs)).float()
        return _summed(functional.pad(logits, (0, 0) * (logits.ndim - 1) + (first, count - last)))

    def agree(self) -> None:
        """Machines round differently, and an optimiser would let their weights drift apart."""
        for tensor in self._state:
            distributed.broadcast(tensor, 0)


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        total = values.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return _Sum.forward(context, gradients[0])


def _summed(values: Tensor) -> Tensor:
    total: Tensor = _Sum.apply(values)
    return total


class _SharedBatchNorm(nn.BatchNorm1d):
    """Of (batch, width) rows. PyTorch's SyncBatchNorm runs only on GPUs."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, own: nn.BatchNorm1d) -> None:
        super().__init__(own.num_features, own.eps, own.momentum, own.affine)
        self.load_state_dict(own.state_dict(), assign=True)

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return super().forward(input)
        values = input.float()
        sums = _summed(functional.pad(values, (0, 1), value=1).sum(dim=0))
        count, mean = sums[-1].detach(), sums[:-1] / sums[-1]
        centred = values - mean
        squares = _summed(centred.square().sum(dim=0))
        self.running_mean.lerp_(mean.detach(), self.momentum or 0)
        self.running_var.lerp_(squares.detach() / (count - 1), self.momentum or 0)
        normed = centred * (squares / count + self.eps).rsqrt()
        return (normed * self.weight + self.bias if self.affine else normed).to(input.dtype)
