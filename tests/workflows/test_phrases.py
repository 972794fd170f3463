import json
import shutil

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid
from support import DEMO, WORDS, demo_sentences, spoken_words

import earwise
from earwise import EarwiseError, Segment, Timeline
from earwise.words.phrase import phrase_of

CLIP = DEMO / "test/slt/slt-test-01.opus"  # that purple doctor dropped his lazy bathtub ...


def events(timeline):
    return timeline.tiers["keywords"]


@pytest.fixture(scope="module")
def typed():
    return earwise.phrases("purple doctor", "lazy bathtub", "open the garage")


@pytest.fixture(scope="module")
def sentence():
    return soundfile.read(CLIP, dtype="float32")[0]


def test_phrases_are_found_once_where_the_aligner_puts_them(typed):
    times = {word.label: word for word in spoken_words(CLIP)}
    found = events(typed.label(CLIP))
    assert [event.label for event in found] == ["purple doctor", "lazy bathtub"]
    for event in found:
        first, last = event.label.split()
        assert event.start == pytest.approx(times[first].start, abs=0.1) and event.score >= 0.5
        assert event.end == pytest.approx(times[last].end, abs=0.15)


def test_one_threshold_suits_a_short_and_a_long_phrase():
    model, right = earwise.phrases("purple", "near the church"), []
    for path, text in demo_sentences("test"):
        found = [event.label for event in events(model.label(path))]
        right.append(found == [phrase for phrase in model.words if phrase in text])
    assert np.mean(right) > 0.9


@settings(max_examples=10)
@given(st.lists(st.integers(1, 9_000), min_size=1, max_size=8), st.sampled_from([0.5, 0.01]))
def test_any_chunking_gives_the_same_events(typed, sentence, sizes, threshold):
    model = typed.with_threshold(threshold)
    stream, cuts = model.stream(), np.cumsum(np.resize(sizes, 300))
    found = [event for chunk in np.split(sentence, cuts) for event in stream.push(chunk)]
    found, whole = found + stream.flush(), events(model.label(sentence))
    assert [(e.start, e.end, e.label) for e in found] == [(e.start, e.end, e.label) for e in whole]
    assert [e.score for e in found] == pytest.approx([e.score for e in whole], abs=1e-3)


def test_an_event_comes_within_400_ms_of_sound(typed, sentence):
    stream, ends = typed.stream(), {word.label: word.end for word in spoken_words(CLIP)}
    delays = [
        (start + 1_280) / 16_000 - ends[event.label.split()[-1]]
        for start in range(0, len(sentence), 1_280)
        for event in stream.push(sentence[start : start + 1_280])
    ]
    assert len(delays) == 2 and max(delays) <= 0.4


def test_sound_without_speech_gives_no_event(typed):
    noise = np.random.default_rng(0).standard_normal(48_000) / 10
    for sound in (np.zeros(48_000), noise, np.sin(np.arange(48_000) / 9), np.ones(1)):
        assert not events(typed.label(sound))
        assert typed.identify(sound)[0] == "_unknown_"


def test_phones_can_be_typed():
    phones = earwise.load().labels
    assert phrase_of("hey  nabu = hey /n aa1 b uw/", phones) == (
        "hey nabu",
        [("HH", "EY", "SIL", "N", "AA", "B", "UW")],
    )
    assert phrase_of("nabu=N AA B UW", phones).ways == [("N", "AA", "B", "UW")]
    (event,) = events(earwise.phrases("x=/P ER P AH L/ doctor").label(CLIP))
    assert event.label == "x"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "needs a name"), ("?!", "needs a name"), ("你好", "not English"), ("/Q/", "has Q")],
)
def test_a_phrase_that_cannot_be_said_is_refused(text, cause):
    with pytest.raises(EarwiseError, match=cause):
        earwise.phrases(text)


def test_the_command_takes_phrases_a_threshold_and_who_spoke(cli, tmp_path):
    for voice in ("awb", "slt"):
        shutil.copytree(DEMO / "valid" / voice, tmp_path / voice)
    people = earwise.enroll(tmp_path, tmp_path / "people.onnx").path
    label = "label", CLIP, "--phrase", "purple doctor dropped", "--model", people
    tiers = json.loads(cli(*label, "--format", "json").out)["tiers"]
    assert [event["speaker"] for event in tiers["keywords"]] == ["slt"] and tiers["speakers"]
    rows = [row.split("\t") for row in cli(*label).out.splitlines()]
    assert (rows[0][-1], rows[-1][-1], {len(row) for row in rows}) == ("speaker", "slt", {7})
    assert "keywords" not in cli(*label, "--threshold", 1).out
    assert "from 0 to 1" in cli(*label, "--threshold", 50).err
    assert "is for keywords" in cli("label", CLIP, "--threshold", 0.5).err


def test_typed_phrases_are_scored_like_a_model(cli, words):
    typed = [part for word in WORDS for part in ("--phrase", word.title())]
    scores = json.loads(cli("eval", "english", words, *typed, "--json").out)
    assert scores["scored"] == "the test part" and scores["accuracy"] > 0.8


def test_overlapping_events_make_a_valid_textgrid(tmp_path):
    found = [Segment(1, 2, "a"), Segment(1.2, 2, "b"), Segment(1.5, 2.5, "c")]
    Timeline("x.wav", 3, {"keywords": found}).save(tmp_path / "x.TextGrid")
    (tier,) = textgrid.openTextgrid(str(tmp_path / "x.TextGrid"), False).tiers
    assert list(map(tuple, tier.entries)) == [(1, 2, "a, b"), (2, 2.5, "c")]
