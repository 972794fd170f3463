import numpy as np
import pytest
import soundfile
import torch
from support import DEMO, QUICK, make_libriphone

import earwise
from earwise import EarwiseError
from earwise.corpora.phones import read_phones
from earwise.corpora.sources import Recording
from earwise.corpora.split import Split
from earwise.networks.front_ends import FrontEnd, FrontEndSettings
from earwise.training.disturbed import DisturbedCopy, copies_of
from earwise.training.loading import load_frames
from earwise.training.surroundings import Surroundings


@pytest.fixture
def hum(tmp_path):
    soundfile.write(tmp_path / "hum.wav", 0.1 * np.sin(np.arange(8_000) / 9), 8_000)
    return tmp_path / "hum.wav"


def test_copies_differ_but_keep_the_speech_in_place(tmp_path, speech, hum):
    late_room = np.r_[np.zeros(900), 0.9, 0.02 * np.random.default_rng(0).standard_normal(4_000)]
    soundfile.write(tmp_path / "room.wav", late_room, 16_000)
    surroundings, contents = Surroundings(hum, tmp_path / "room.wav"), set()
    for number in range(30):
        copy = DisturbedCopy(
            Recording(DEMO / "test/slt/slt-test-00.opus"), "a", number, surroundings
        )
        sound = np.concatenate(list(copy.blocks()))
        assert (len(sound) - len(speech)) % 160 == 0
        assert np.corrcoef(sound[-len(speech) :], speech)[0, 1] > 0.3
        np.testing.assert_array_equal(sound, np.concatenate(list(copy.blocks())))
        contents.add(sound.tobytes())
    assert len(contents) > 25


def test_a_copy_has_its_recordings_labels_after_a_pause(recordings):
    corpus = read_phones(recordings)
    split = Split(corpus.utterances[:1], [], "")
    copies = copies_of(split.train, 6, Surroundings(None, None))
    front_end = FrontEnd(FrontEndSettings(), "audio")
    train, _ = load_frames(corpus, split, copies, front_end, torch.device("cpu"), lambda _: None)
    original = train.targets_at(train.places_of(0)).tolist()
    assert max(train.lengths[-6:]) > len(original)
    for number in range(-6, 0):
        targets = train.targets_at(train.places_of(number)).tolist()
        assert targets == [corpus.classes.index("SIL")] * (len(targets) - len(original)) + original


def test_a_streaming_run_resumes_only_in_the_same_noise(recordings, hum, tmp_path):
    given = {"recipe": "streaming", "settings": QUICK}
    run = earwise.train("phones", recordings, tmp_path / "run", steps=3, noise=hum, **given)
    assert earwise.load(run).metadata.look_ahead_seconds == 0.145
    with pytest.raises(EarwiseError, match="other noises"):
        earwise.train("phones", recordings, run, steps=5, resume=True)
    assert earwise.train("phones", recordings, run, steps=5, resume=True, noise=hum).steps == 5


def test_noise_that_cannot_be_used_is_explained(recordings, hum, tmp_path):
    make_libriphone(tmp_path / "features")
    with pytest.raises(EarwiseError, match="only to recordings"):
        earwise.train("phones", tmp_path / "features", tmp_path / "run", steps=1, noise=hum)
    soundfile.write(hum, np.zeros(99), 8_000)
    with pytest.raises(EarwiseError, match=r"hum\.wav: is silent"):
        earwise.train("phones", recordings, tmp_path / "run", steps=1, noise=hum)
