import numpy as np
import pytest
import torch
from support import QUICK, make_libriphone
from torch.optim import lr_scheduler

from earwise import EarwiseError
from earwise.corpora.phones import read_phones
from earwise.corpora.split import split_corpus
from earwise.networks.front_ends import FrontEnd, FrontEndSettings
from earwise.networks.mlp import MlpSettings
from earwise.training import sizing
from earwise.training.augment import Augmenter, AugmentSettings
from earwise.training.batches import SliceBatches, UtteranceBatches, WindowBatches
from earwise.training.catalogue import built_in_recipes
from earwise.training.frames import Frames
from earwise.training.learner import Learner
from earwise.training.loading import load_frames
from earwise.training.phones import PhoneTask
from earwise.training.recipe import changed, load_recipe, recipe_text
from earwise.training.schedule import ScheduleSettings, rate_share
from earwise.training.shuffle import Shuffle
from earwise.training.soap import Soap
from earwise.training.surroundings import Surroundings
from earwise.training.tasks import tasks_on
from earwise.training.weight_noise import noisy_weights

STARTS, LENGTHS = np.array([70, 5, 30]), np.array([25, 15, 20])
USED = sorted(
    n for start, length in zip(STARTS, LENGTHS, strict=True) for n in range(start, start + length)
)
# Each frame's feature and target are its own place, so a batch shows where it was cut from.
FRAMES = Frames(
    torch.arange(100.0)[:, None], torch.arange(100), STARTS, LENGTHS, torch.device("cpu"), []
)


def augmenter(strength, blend=False):
    settings = AugmentSettings(strength=strength, blend=blend, colour=0, mix=0, time_masks=0)
    return Augmenter(settings, FrontEndSettings(), "stored features", torch.zeros(1), torch.ones(1))


def window_batches(padding="edge"):
    network = MlpSettings(context=4, padding=padding, widths=()).build(1, 2)
    return WindowBatches(FRAMES, 7, network, None, seed=0)


@pytest.mark.parametrize(
    "batches",
    [
        window_batches(),
        SliceBatches(FRAMES, 4, 10, augmenter(0), 0),
        UtteranceBatches(FRAMES, 2, None, 0),
    ],
    ids=["windows", "slices", "utterances"],
)
def test_an_epoch_visits_each_frame_once(batches):
    for epoch in range(2):
        steps = range(epoch * batches.steps_per_epoch, (epoch + 1) * batches.steps_per_epoch)
        targets = torch.cat([batches(step).targets.flatten() for step in steps])
        assert sorted(targets[targets >= 0].tolist()) == USED


@pytest.mark.parametrize(("padding", "mode"), [("edge", "edge"), ("zeros", "constant")])
def test_context_never_crosses_an_utterances_edge(padding, mode):
    expected = {
        start + n: np.pad(np.arange(start, start + length), 4, mode)[n : n + 9].tolist()
        for start, length in zip(STARTS, LENGTHS, strict=True)
        for n in range(length)
    }
    batches = window_batches(padding)
    for step in range(batches.steps_per_epoch):
        (windows,), targets = batches(step)
        assert windows[..., 0].tolist() == [expected[target] for target in targets.tolist()]


def test_stretched_labels_follow_their_frames():
    line = Frames(
        FRAMES.features, FRAMES.targets, np.array([0]), np.array([100]), FRAMES.device, []
    )
    torch.manual_seed(0)
    (features,), targets = SliceBatches(line, 4, 24, augmenter(2), 0)(0)
    assert features[..., 0].round().tolist() == targets.tolist()
    assert (targets.diff() != 1).sum() > 8


@pytest.mark.parametrize(
    ("settings", "reference"),
    [
        (
            load_recipe("libriphone-mlp").schedule,
            lambda o: lr_scheduler.CosineAnnealingWarmRestarts(o, 8, 2, 0.5),
        ),
        (
            ScheduleSettings(kind="step", period_epochs=10),
            lambda o: lr_scheduler.StepLR(o, 10, 0.5),
        ),
        (ScheduleSettings(kind="cosine"), lambda o: lr_scheduler.CosineAnnealingLR(o, 60)),
    ],
)
def test_schedules_are_pytorchs(settings, reference):
    optimiser = torch.optim.SGD([torch.zeros(1)], lr=1)
    scheduler = reference(optimiser)
    for epoch in range(60):
        assert rate_share(settings, epoch, epoch, epoch / 60) == pytest.approx(
            scheduler.get_last_lr()[0]
        )
        optimiser.step()
        scheduler.step()


def test_soap_beats_adam_on_a_badly_conditioned_fit():
    torch.manual_seed(0)
    inputs = (
        torch.randn(256, 16) * torch.logspace(0, -2, 16) @ torch.linalg.qr(torch.randn(16, 16)).Q
    )
    wanted = inputs @ torch.randn(16, 8)

    def final_loss(make):
        weight = torch.zeros(16, 8, requires_grad=True)
        optimiser = make([weight], lr=0.05, weight_decay=0)
        for _ in range(200):
            optimiser.zero_grad()
            (loss := (inputs @ weight - wanted).square().mean()).backward()
            optimiser.step()
        return loss

    assert final_loss(Soap) < final_loss(torch.optim.AdamW) / 5


@pytest.mark.parametrize("name", ["default", "streaming", "libriphone-mlp", "cmu-mlp-tuned"])
def test_gradients_need_no_value_from_the_device(tmp_path, monkeypatch, name):
    """The meta device holds no values, so waiting on one, or mixing devices, raises."""
    make_libriphone(tmp_path / "data")
    corpus, device = read_phones(tmp_path / "data"), torch.device("meta")
    settings = {"epochs": 50, "strength": 1, "precision": "float32"}
    settings |= {} if "mlp" in name else QUICK
    recipe = sizing.suited_to_contents(changed(load_recipe(name), settings), corpus)
    front_end = FrontEnd(recipe.front_end, corpus.contents)
    frames = load_frames(corpus, split_corpus(corpus), [], front_end, device, lambda _: None)
    recipe = sizing.sized(
        recipe, tasks_on(recipe, corpus, *frames, Surroundings(None, None)), np.inf
    )
    task = PhoneTask(recipe, corpus, *frames)
    monkeypatch.setattr("earwise.training.learner.autocast", lambda *_: torch.enable_grad())
    learner = Learner(task.network, changed(recipe, {"optimiser.kind": "sgd"}))
    assert learner.step(task, 0, 0, 1.0).device == device


@pytest.mark.parametrize("name", built_in_recipes())
def test_a_saved_recipe_reads_back_the_same(tmp_path, name):
    (tmp_path / "recipe.toml").write_text(recipe_text(load_recipe(name)))
    assert load_recipe(tmp_path / "recipe.toml") == load_recipe(name)


@pytest.mark.parametrize(
    ("name", "inputs", "layers"),
    [
        ("libriphone-simple", 39, "Linear39 ReLU Linear256 ReLU Linear256"),
        ("libriphone-mlp", 39, "Linear741" + " ReLU BatchNorm1d Dropout0.35 Linear1024" * 3),
        ("cmu-mlp", 15, "Linear615 ReLU Linear2048 ReLU Linear648 ReLU Linear128"),
        (
            "timit-mlp",
            39,
            "BatchNorm1d Linear429"
            + "".join(
                f" BatchNorm1d Dropout{p} ReLU Linear{n}"
                for p, n in [(0.5, 1024), (0.5, 512), (0.1, 256), (0.3, 128)]
            ),
        ),
    ],
)
def test_classic_networks_have_the_courses_layers(name, inputs, layers):
    leaves = [
        m for m in load_recipe(name).network.build(inputs, 40).modules() if not [*m.children()]
    ]
    names = [f"{type(m).__name__}{getattr(m, 'in_features', getattr(m, 'p', ''))}" for m in leaves]
    assert [each for each in names if each not in ("Identity", "Dropout0.0")] == layers.split()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"widht": 3}, "Did you mean network.width"),
        ({"kind": "x"}, "ambiguous"),
        ({"rate": -1}, "optimiser.rate"),
        ({"dropout": "much"}, "network.dropout"),
        ({"network.kind": "mlp", "widths": [8], "dropout": [0.1, 0.2]}, "one for each"),
    ],
)
def test_wrong_settings_are_explained(settings, cause):
    with pytest.raises(EarwiseError, match=cause):
        changed(load_recipe("default"), settings)


def test_weight_noise_has_its_size_and_leaves_the_weights_as_they_were():
    layer = torch.nn.Linear(300, 300)
    weight, bias = layer.weight.clone(), layer.bias.clone()
    with noisy_weights(layer, 0.2):
        assert ((layer.weight - weight).std() / weight.std()).item() == pytest.approx(0.2, abs=0.01)
        assert torch.equal(layer.bias, bias)
    torch.testing.assert_close(layer.weight, weight)


def test_blended_frames_lie_between_their_neighbours():
    line = Frames(
        FRAMES.features, FRAMES.targets, np.array([0]), np.array([100]), FRAMES.device, []
    )
    (features,), targets = SliceBatches(line, 4, 20, augmenter(2, blend=True), 0)(0)
    distances = (features[..., 0] - targets)[targets % 99 != 0].abs()
    assert distances.max() <= 0.501 and distances.mean() > 0.1


@pytest.mark.parametrize("items", [1, 99, 100, 101, 300, 1_234])
def test_a_shuffle_gives_each_item_once_and_mixes_from_the_start(items):
    order = Shuffle(items, np.random.default_rng(0), most_rows=100).between(0, items)
    assert sorted(order) == list(range(items))
    assert order[:50].mean() == pytest.approx((items - 1) / 2, rel=0.25)


@pytest.mark.parametrize(("launching_seconds", "batch"), [(0, 12), (0.037, 36), (1, 96)])
def test_a_gpu_gets_the_largest_batch_that_takes_no_longer(
    tmp_path, monkeypatch, launching_seconds, batch
):
    make_libriphone(tmp_path / "data", count=60)
    corpus = read_phones(tmp_path / "data")
    recipe = changed(load_recipe("default"), {"minutes": 1, "slice_frames": 8})
    recipe = sizing.suited_to_contents(recipe, corpus)
    front_end, device = FrontEnd(recipe.front_end, corpus.contents), torch.device("meta")
    frames = load_frames(corpus, split_corpus(corpus), [], front_end, device, lambda _: None)
    monkeypatch.setattr(
        sizing, "_step_seconds", lambda _, r, __: max(launching_seconds, r.batches.size / 1000)
    )
    tasks = tasks_on(recipe, corpus, *frames, Surroundings(None, None))
    assert sizing.sized(recipe, tasks, 60).batches.size == batch
