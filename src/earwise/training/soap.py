"""SOAP (Vyas et al. 2024): Adam, run in the eigenbasis of each weight matrix's gradients."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_BETAS = 0.9, 0.99
_COVARIANCE_DECAY = 0.98
# Rotating a longer side costs more than it gains.
_LONGEST_ROTATED_SIDE = 400
_SIDES = "rows", "columns"


def _is_refresh_step(step: int) -> bool:
    """The eigenbasis moves quickly at first, and slowly later."""
    return step in (1, 3, 6, 12) or step % (20 if step < 200 else 40) == 0


class Soap(torch.optim.Optimizer):
    """Matrices of one shape are stacked, so that each step is a few large products.

    Under autocast those run in bfloat16, as the gradients did. The state stays float32.
    """

    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights = group["params"]
            gradients = torch.stack([weight.grad for weight in weights])
            state = self.state[weights[0]]
            if not state:
                state.update(_new_state(gradients))
            updates = _updates(state, gradients)
            torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(weights, updates.unbind(), alpha=-group["lr"])


def _new_state(gradients: Tensor) -> dict[str, Tensor]:
    state = {"step": torch.tensor(0)}
    state |= {name: torch.zeros_like(gradients) for name in ("mean", "square")}
    for side, size in zip(_SIDES, gradients.shape[1:], strict=True):
        if size <= _LONGEST_ROTATED_SIDE:
            basis = torch.eye(size, device=gradients.device).repeat(len(gradients), 1, 1)
            state |= {f"{side}_basis": basis, f"{side}_covariance": torch.zeros_like(basis)}
    return state


def _updates(state: dict[str, Any], gradients: Tensor) -> Tensor:
    step = int(state["step"].add_(1))  # kept on the CPU, so this waits for no device
    sides = [side for side in _SIDES if f"{side}_basis" in state]
    if step < 20 or step % 2 == 0:
        for side in sides:
            along = gradients if side == "rows" else gradients.mT
            state[f"{side}_covariance"].mul_(_COVARIANCE_DECAY).add_(along @ along.mT)
    if _is_refresh_step(step):
        mean = _rotated(state, state["mean"], back=True)
        with torch.autocast("cpu", enabled=False):
            for side in sides:
                _refresh_basis(state, side, step)
        state["mean"] = _rotated(state, mean)
    rotated = _rotated(state, gradients)
    state["mean"].lerp_(rotated, 1 - _BETAS[0])
    state["square"].mul_(_BETAS[1]).addcmul_(rotated, rotated, value=1 - _BETAS[1])
    unbiased = (1 - _BETAS[1] ** step) ** 0.5 / (1 - _BETAS[0] ** step)
    return _rotated(state, state["mean"] / state["square"].sqrt().add_(1e-9), True).mul_(unbiased)


def _rotated(state: dict[str, Any], values: Tensor, back: bool = False) -> Tensor:
    if (rows := state.get("rows_basis")) is not None:
        values = (rows if back else rows.mT) @ values
    if (columns := state.get("columns_basis")) is not None:
        values = values @ (columns.mT if back else columns)
    return values.float()


def _refresh_basis(state: dict[str, Any], side: str, step: int) -> None:
    """One round of power iteration. It runs on the CPU, as not every device can factorise."""
    device = state["mean"].device
    covariance, basis = state[f"{side}_covariance"].cpu(), state[f"{side}_basis"].cpu()
    scale = covariance.diagonal(dim1=1, dim2=2).mean(dim=1)[:, None, None]
    covariance = covariance / (scale + 1e-30) + 1e-6 * torch.eye(covariance.shape[1])
    if step == 1:
        basis = torch.linalg.eigh(covariance).eigenvectors.flip(2)
    else:
        product = covariance @ basis
        order = (product * basis).sum(dim=1, keepdim=True).argsort(dim=2, descending=True)
        basis = torch.linalg.qr(product.take_along_dim(order, dim=2)).Q
        order, dim = (order.mT, 1) if side == "rows" else (order, 2)
        state["square"] = state["square"].take_along_dim(order.to(device), dim)
    state[f"{side}_basis"] = basis.contiguous().to(device)
