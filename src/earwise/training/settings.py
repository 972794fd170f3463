"""The tables of a recipe that the loop itself reads, whatever the task."""

from earwise.bounds import Count, Natural, Positive, Settings, Share
from earwise.training.hardware import Precision
from earwise.training.optimisers import OptimiserSettings
from earwise.training.schedule import ScheduleSettings


class TrainingSettings(Settings, frozen=True):
    seed: Natural = 0
    precision: Precision | None = None
    average_steps: Natural = 0
    label_smoothing: Share = 0.0
    weight_noise: Share | None = 0.0
    compile: bool = False


class Budget(Settings, frozen=True):
    """A run is as long as its `steps` or `epochs`. `minutes` stops it sooner, or stands alone."""

    minutes: Positive | None = None
    epochs: Positive | None = None
    steps: Count | None = None

    def __post_init__(self) -> None:
        if self.epochs and self.steps:
            raise ValueError("give epochs or steps, not both")

    def total_steps(self, steps_per_epoch: int) -> int | None:
        return max(1, round(self.epochs * steps_per_epoch)) if self.epochs else self.steps


class LoopSettings(Settings, frozen=True):
    optimiser: OptimiserSettings = OptimiserSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    training: TrainingSettings = TrainingSettings()
    budget: Budget = Budget()
