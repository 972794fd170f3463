"""A network with all that changes as it learns: optimisers, averaged weights, best weights."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn

from earwise.errors import EarwiseError
from earwise.training.checkpoint import TensorGroups
from earwise.training.hardware import autocast
from earwise.training.optimisers import build_optimisers
from earwise.training.settings import LoopSettings
from earwise.training.sharded import Sharded
from earwise.training.task import Task
from earwise.training.team import ALONE, Team
from earwise.training.weight_noise import noisy_weights

# Early weights are poor, so the average never reaches back more than this share of the run.
_LONGEST_AVERAGE_SHARE = 0.05
# A run ends on the weights as they will be used.
_NOISY_SHARE = 0.9
_AGREEING_STEPS = 20


class Learner:
    def __init__(self, network: nn.Module, settings: LoopSettings, team: Team = ALONE) -> None:
        self.network, self._settings, self.team = network.train(), settings, team
        self._sharded = Sharded(network, team) if team.size > 1 else None
        self.device = next(network.parameters()).device
        self.averaged = copy.deepcopy(network).eval() if settings.training.average_steps else None
        self.best = self.snapshot()
        self._forward: Callable[..., Tensor] = self._sharded or network
        if settings.training.compile:
            self._forward = torch.compile(self._forward, dynamic=False)
        self._optimisers = build_optimisers(settings.optimiser, network)
        self._live, self._average = _floats(network), _floats(self.candidate)

    @property
    def candidate(self) -> nn.Module:
        """The network that would be exported now."""
        return self.network if self.averaged is None else self.averaged

    def snapshot(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self.candidate.state_dict().items()}

    def gradients(self, task: Task, step: int, progress: float) -> Tensor:
        """Back-propagate one batch. The loss stays on the device, so that nothing waits for it."""
        training = self._settings.training
        _seed(self.device, hash((training.seed, step)) % 2**32)
        inputs, targets = task.batch(step, progress)
        noise = (training.weight_noise or 0) if progress < _NOISY_SHARE else 0
        with noisy_weights(self.network, noise):
            if self._sharded:  # all cut the same batch, but each draws its own dropout
                _seed(self.device, hash((training.seed, step, self.team.rank)) % 2**32)
            with autocast(self.device, training.precision):
                logits = self._forward(*inputs)
            loss = task.loss(logits.float(), targets)
            torch.autograd.backward(loss)
        return loss.detach()

    def step(self, task: Task, step: int, progress: float, rate_share: float) -> Tensor:
        try:
            loss = self.gradients(task, step, progress)
        except torch._dynamo.exc.TorchDynamoException as error:
            cause = str(error).partition("\n")[0]
            raise EarwiseError(f"Compiling failed ({cause}). Leave out --set compile.") from error
        except torch.OutOfMemoryError as error:
            raise EarwiseError("The GPU's memory is full. Lower --set batches.size.") from error
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = optimiser.defaults["lr"] * rate_share
            with autocast(self.device, self._settings.training.precision):
                optimiser.step()
            optimiser.zero_grad()
        if self._sharded and step % _AGREEING_STEPS == 0:
            self._sharded.agree()
        if self.averaged is not None:
            reach = min(self._settings.training.average_steps, 1 + _LONGEST_AVERAGE_SHARE * step)
            torch._foreach_lerp_(self._average, self._live, 1 / reach)
        return loss

    def tensors(self) -> TensorGroups:
        groups = {"network": self.network.state_dict(), "best": self.best}
        if self.averaged is not None:
            groups["averaged"] = self.averaged.state_dict()
        for number, optimiser in enumerate(self._optimisers):
            groups[f"optimiser{number}"] = {
                f"{weight}/{name}": tensor
                for weight, state in optimiser.state_dict()["state"].items()
                for name, tensor in state.items()
                if tensor is not None
            }
        return groups

    def restore(self, groups: TensorGroups) -> None:
        self.network.load_state_dict(groups["network"])
        self.best = groups["best"]
        if self.averaged is not None:
            self.averaged.load_state_dict(groups["averaged"])
        for number, optimiser in enumerate(self._optimisers):
            saved = optimiser.state_dict()
            for key, tensor in groups.get(f"optimiser{number}", {}).items():
                weight, name = key.split("/")
                saved["state"].setdefault(int(weight), {})[name] = tensor
            optimiser.load_state_dict(saved)


def _floats(network: nn.Module) -> list[Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]


def _seed(device: torch.device, seed: int) -> None:
    """Seeding every step makes a step depend on its number alone, and so resuming exact."""
    torch.default_generator.manual_seed(seed)
    if device.type in ("cuda", "mps"):
        torch.get_device_module(device).manual_seed(seed)
