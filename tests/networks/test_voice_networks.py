import pytest
import torch
from torch import nn

from earwise.networks.conformer import ConformerSettings
from earwise.networks.transformer import TransformerSettings
from earwise.networks.voice_conv import VoiceConvSettings


@pytest.mark.parametrize(
    "settings",
    [
        VoiceConvSettings(width=8, blocks=2, centre=0.5),
        ConformerSettings(width=8),
        TransformerSettings(layers=2),
    ],
)
def test_a_padded_clip_scores_as_it_does_alone(settings):
    torch.manual_seed(0)
    network = settings.build(5, 4).eval()
    features, lengths = torch.randn(4, 40, 5), torch.tensor([40, 20, 7, 1])
    for row, clip, length in zip(network(features, lengths), features, lengths, strict=True):
        torch.testing.assert_close(row, network(clip[None, :length])[0], atol=1e-4, rtol=1e-4)


def test_the_transformer_layer_is_pytorchs():
    (ours,) = TransformerSettings().build(40, 3).eval().layers
    reference = nn.TransformerEncoderLayer(80, 2, 256, batch_first=True).eval()
    names = {
        "attention.project.": "self_attn.in_proj_",
        "attention.out.": "self_attn.out_proj.",
        "feed_forward.0.": "linear1.",
        "feed_forward.3.": "linear2.",
        "first_norm.": "norm1.",
        "second_norm.": "norm2.",
    }
    weights = ours.state_dict()
    reference.load_state_dict(
        {new + end: weights[old + end] for old, new in names.items() for end in ("weight", "bias")}
    )
    hidden = torch.randn(2, 9, 80)
    torch.testing.assert_close(ours(hidden, None), reference(hidden))
