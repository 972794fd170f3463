import pytest
import torch
from torch import nn

from earwise.networks.bilstm import BiLstmSettings
from earwise.networks.causal_conv import CausalConvSettings
from earwise.networks.dropout import Dropout
from earwise.networks.gated_conv import GatedConvSettings
from earwise.networks.mlp import MlpSettings


@pytest.mark.parametrize("share", [0.1, 0.35, 0.9])
def test_dropout_drops_its_share_and_keeps_the_mean(share):
    torch.manual_seed(0)
    dropped = Dropout(share)(torch.ones(999, 1001))
    assert (dropped == 0).float().mean() == pytest.approx(share, abs=0.002)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - share)])


def test_padded_bilstm_equals_pytorchs_on_each_utterance_alone():
    torch.manual_seed(0)
    ours = BiLstmSettings(width=6, layers=2).build(5, 4).eval()
    reference = nn.LSTM(5, 6, 2, batch_first=True, bidirectional=True)
    reference.load_state_dict(
        {
            name.replace("l0", f"l{layer}") + suffix: weight
            for suffix, layers in {"": ours.onward, "_reverse": ours.backward}.items()
            for layer, lstm in enumerate(layers)
            for name, weight in lstm.state_dict().items()
        }
    )
    features, lengths = torch.randn(3, 20, 5), torch.tensor([20, 7, 1])
    for row, alone, length in zip(ours(features, lengths), features, lengths, strict=True):
        torch.testing.assert_close(row[:length], ours.head(reference(alone[:length])[0]))


@pytest.mark.parametrize(("padding", "mode"), [("edge", "replicate"), ("zeros", "constant")])
def test_mlp_pads_an_utterance_as_asked(padding, mode):
    network = MlpSettings(context=3, padding=padding, widths=(8,)).build(2, 4).eval()
    features = torch.randn(5, 2)
    padded = nn.functional.pad(features.T[None], (3, 3), mode)[0].T
    expected = network(torch.stack([padded[i : i + 7] for i in range(5)]))
    torch.testing.assert_close(network.utterance_logits(features), expected)


@pytest.mark.parametrize("frames", [1, 2, 3, 4, 100])
@pytest.mark.parametrize("stride", [1, 3, 4])
def test_gated_conv_answers_every_frame(frames, stride):
    network = GatedConvSettings(width=8, blocks=2, stride=stride).build(5, 7).eval()
    assert network.utterance_logits(torch.randn(frames, 5)).shape == (frames, 7)


@pytest.mark.parametrize(("stride", "ahead"), [(3, 11), (1, 0), (4, 2)])
def test_causal_conv_gives_step_by_step_what_it_gives_at_once(stride, ahead):
    network = CausalConvSettings(width=8, blocks=2, stride=stride, ahead=ahead).build(5, 7).eval()
    features, state, pieces = torch.randn(60, 5), list(map(torch.zeros, network.state_sizes)), []
    for step in features.split(stride):
        logits, state = network.advance(step, state)
        pieces.append(logits)
    whole = network.utterance_logits(features)
    assert len(whole) == 60
    torch.testing.assert_close(torch.cat(pieces)[ahead:], whole[: 60 - ahead])
