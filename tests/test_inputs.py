"""Inputs that break speech tools, for every kind of model and every command."""

import io
import json
import shutil
import sys

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DEMO, OUTSIDE, QUICK, csv_rows, demo_sentences, needs_outside_files

import earwise
from earwise import EarwiseError
from earwise.timeline.timeline import FORMAT_SUFFIXES

UNREADABLE = {"damaged.flac", "test1_empty.wav", "test-8000Hz-le-3ch-5S-36bit.wav"}
PHRASE = " ".join(dict(demo_sentences("test"))[DEMO / "test/awb/awb-test-00.opus"].split()[:3])
ODD_NAMES = "=1+1", "a, b", "it's 中文"


@pytest.fixture(scope="module", params=["phones", "speakers", "wake word", "typed"])
def listener(request):
    if request.param == "speakers":
        return request.getfixturevalue("people")
    if request.param == "wake word":
        return earwise.load(request.getfixturevalue("wake_run"))
    return earwise.phrases(PHRASE) if request.param == "typed" else earwise.load()


@pytest.fixture(scope="module")
def sound(words):
    """awb says a sentence, and then "thursday" alone."""
    paths = DEMO / "test/awb/awb-test-00.opus", min(words.glob("test/thursday/awb*"))
    sentence, word = (soundfile.read(path, dtype="float32")[0] for path in paths)
    return np.r_[sentence, word, word[:8_000]] / 2


def found(timeline):
    (segments,) = timeline.tiers.values()
    assert all(0 <= s.score <= 1 and 0 <= s.start < s.end <= timeline.duration for s in segments)
    return segments


def assert_alike(listener, timeline, expected, least=0.9, shift=0):
    def labels(segments, times):
        return np.array(
            [[*(s.label for s in segments if s.start <= t < s.end), ""][0] for t in times]
        )

    times, first, second = (
        np.arange(0.005, expected.duration, 0.01),
        found(timeline),
        found(expected),
    )
    assert second and np.mean(labels(first, times + shift) == labels(second, times)) >= least
    if listener.metadata.task != "phones":
        assert [s.label for s in first] == [s.label for s in second]


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels", "least"),
    [
        ("a.wav", "PCM_24", 44_100, 2, 0.95),
        ("a.wav", "FLOAT", 48_000, 1, 0.95),
        ("a.rf64", "PCM_32", 16_000, 1, 0.99),
        ("a.nist", "PCM_16", 16_000, 1, 0.95),
        ("a.mp3", None, 44_100, 2, 0.85),
        ("a.ogg", None, 16_000, 1, 0.85),
    ],
)
def test_any_rate_and_encoding(listener, sound, tmp_path, name, subtype, rate, channels, least):
    path = tmp_path / name
    soundfile.write(path, np.c_[(soxr.resample(sound, 16_000, rate),) * channels], rate, subtype)
    path = path.rename(tmp_path / "A.WAV") if name == "a.nist" else path
    assert_alike(listener, listener.label(path), listener.label(sound), least)


def test_telephone_audio(listener, sound, tmp_path):
    if listener.metadata.task == "speakers":
        sound = sound[:48_000]  # in that band, one word is too little to tell a voice by
    soundfile.write(tmp_path / "a.wav", soxr.resample(sound, 16_000, 8_000), 8_000, "ULAW")
    assert_alike(listener, listener.label(tmp_path / "a.wav"), listener.label(sound), 0.8)


def test_a_channel_can_be_chosen(listener, sound):
    stereo = np.c_[sound[::-1], sound]
    assert listener.label(stereo, channel=2) == listener.label(sound)


@pytest.mark.parametrize("size", [0x7FFF_FFF0, 0xFFFF_FFFF])
def test_the_decoded_length_counts_not_the_headers(sound, tmp_path, size):
    """A recorder that writes to a pipe, or is killed, cannot put the length in."""
    soundfile.write(path := tmp_path / "a.wav", sound, 16_000)
    whole, content = earwise.load().label(path), bytearray(path.read_bytes())
    content[40:44] = size.to_bytes(4, "little")
    content[4:8] = min(size + 36, 0xFFFF_FFFF).to_bytes(4, "little")
    path.write_bytes(content)
    assert earwise.load().label(path) == whole


def test_a_flac_file_of_unknown_length_and_a_wav_file_that_claims_none(sound, tmp_path):
    for name, zeroed in {"a.flac": slice(22, 26), "a.wav": slice(40, 44)}.items():
        soundfile.write(tmp_path / name, sound, 16_000)
        content = bytearray((tmp_path / name).read_bytes())
        content[zeroed] = bytes(4)
        (tmp_path / name).write_bytes(content)
    assert earwise.load().label(tmp_path / "a.flac").duration == len(sound) / 16_000
    with pytest.raises(EarwiseError, match="header lists no sound"):
        earwise.load().label(tmp_path / "a.wav")


def test_mp3_files_that_are_joined_or_lack_a_length_are_read_whole(sound, tmp_path, monkeypatch):
    path, loud = tmp_path / "a.mp3", np.random.default_rng(0).uniform(-0.5, 0.5, 8_000)
    soundfile.write(
        path, np.r_[loud, sound], 16_000, bitrate_mode="VARIABLE", compression_level=0.5
    )
    whole, seconds = path.read_bytes(), 0.5 + len(sound) / 16_000
    for content, copies in {whole[whole.index(whole[:2], 150) :]: 1, 2 * whole: 2}.items():
        path.write_bytes(content)
        assert earwise.load().label(path).duration == pytest.approx(copies * seconds, abs=0.2)
    monkeypatch.setattr("earwise.errors.find_spec", lambda module: None)
    with pytest.raises(EarwiseError, match=r"header is wrong.*\[video\]"):
        earwise.load().label(path)
    path.write_bytes(whole + b"APETAGEX" + bytes(9_000))
    assert earwise.load().label(path).duration == pytest.approx(seconds)


def test_integers_equal_floats_and_a_wrong_scale_is_explained(listener, sound):
    integers = (sound * 32_767).astype(np.int16)
    assert listener.label(integers) == listener.label(integers / 32_768)
    for use in (listener.label, listener.stream().push):
        with pytest.raises(EarwiseError, match="32768"):
            use(integers.astype(np.float32))


@pytest.mark.parametrize("change", [lambda x: x / 32, lambda x: x + 0.2], ids=["quiet", "offset"])
def test_level_and_offset(listener, sound, change):
    assert_alike(listener, listener.label(change(sound)), listener.label(sound), 0.97)


@pytest.mark.parametrize("zeros", [1, 77, 320, 1_024])
def test_leading_zeros_hardly_change_a_score(listener, sound, zeros):
    timelines = listener.label(np.pad(sound, (zeros, 0))), listener.label(sound)
    assert_alike(listener, *timelines, 0.85, zeros / 16_000)
    scores = [np.mean([s.score for s in found(each)]) for each in timelines]
    assert scores[0] == pytest.approx(scores[1], abs=0.1)


@pytest.mark.parametrize("length", [0, 1, 399, 3_000])
def test_tiny_inputs_give_a_finite_result_or_a_message(listener, sound, length):
    uses = [lambda x: found(listener.label(x))]
    if listener.metadata.task == "phones":
        uses.append(lambda x: found(earwise.align(listener, x, "a")))
    else:
        uses.append(listener.identify)
    for use in uses:
        try:
            result = use(sound[9_000:][:length])
        except EarwiseError as error:
            assert "no sound" in str(error) if not length else "transcript" in str(error)
        else:
            assert length and "nan" not in repr(result)


@pytest.mark.parametrize("kind", ["silence", "noise", "music"])
def test_sound_without_speech_is_no_keyword_and_nobody(listener, kind):
    chance, times = np.random.default_rng(0), np.arange(8_000) / 16_000
    pitches = 110 * 2 ** (chance.integers(30, size=(12, 3, 1, 1)) / 12) * np.arange(1, 7)[:, None]
    music = (np.sin(2 * np.pi * pitches * times) * np.exp(-pitches * times / 150)).sum(axis=(1, 2))
    sounds = {"noise": chance.standard_normal(96_000), "music": music.ravel()}
    segments = found(listener.label(sounds.get(kind, np.zeros(96_000)) / 20))
    assert listener.metadata.task == "phones" or {s.label for s in segments} <= {"_unknown_"}


@settings(max_examples=4)
@given(st.lists(st.integers(1, 9_000), min_size=2, max_size=6))
def test_any_chunks_after_a_reset_give_the_whole_files_segments(listener, sound, sizes):
    stream = listener.stream()
    stream.push(sound[:20_000])
    stream.reset()
    chunks = np.split(sound, np.resize([1, *sizes], 200).cumsum())
    segments = [s for chunk in chunks for s in stream.push(chunk)] + stream.flush()
    whole = found(listener.label(sound))
    assert [(s.start, s.end, s.label) for s in segments] == [
        (s.start, s.end, s.label) for s in whole
    ]
    assert [s.score for s in segments] == pytest.approx([s.score for s in whole], abs=1e-3)


def test_times_are_right_after_an_hour(sound, tmp_path):
    typed, start = earwise.phrases(PHRASE), 3_600 * 16_000
    with soundfile.SoundFile(tmp_path / "long.flac", "w", 16_000, 1) as file:
        for _ in range(60):
            file.write(np.zeros(start // 60, np.int16))
        file.write(sound)
    late, soon = typed.label(tmp_path / "long.flac"), typed.label(np.pad(sound, (48_000, 0)))
    assert found(late)[-1].end - 3_600 == pytest.approx(found(soon)[-1].end - 3, abs=0.011)


@pytest.fixture(params=["phones", "speakers", "keywords"])
def saved(request):
    if request.param == "speakers":
        return request.getfixturevalue("people").path
    return "english" if request.param == "phones" else request.getfixturevalue("wake_run").model


def test_a_clip_scores_the_same_alone_repeated_and_beside_a_long_one(saved, sound, tmp_path):
    clip = sound[-40_000:]
    for name, samples in {"long": np.tile(sound, 3), **dict.fromkeys("0123456789", clip)}.items():
        (tmp_path / "all").mkdir(exist_ok=True)
        soundfile.write(tmp_path / f"all/{name}.wav", samples, 16_000)
    (tmp_path / "alone").mkdir()
    shutil.copy(tmp_path / "all/0.wav", tmp_path / "alone")
    together, alone = (
        csv_rows(earwise.predict(saved, tmp_path / name, tmp_path / f"{name}.csv"))
        for name in ("all", "alone")
    )
    assert [row[1:] for row in together[1:11]] == [alone[1][1:]] * 10


def test_a_file_of_nans_is_named_and_the_others_are_labelled(cli, saved, sound, tmp_path):
    soundfile.write(tmp_path / "bad.wav", np.r_[sound, np.nan], 16_000, "FLOAT")
    soundfile.write(tmp_path / "good.wav", sound, 16_000)
    labelled = cli("label", tmp_path, "--model", saved, "--format", "json")
    assert labelled.code == 1 and "bad.wav: holds NaN" in labelled.err
    assert json.loads(labelled.out)["file"].endswith("good.wav")
    predicted = cli("predict", saved, tmp_path, "--out", tmp_path / "a.csv")
    assert predicted.code == 1 and "bad.wav" in predicted.err and not (tmp_path / "a.csv").exists()


def test_listen_gives_what_label_does(cli, saved, sound, tmp_path, monkeypatch):
    pcm = (sound * 32_767).astype("<i2")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pcm.tobytes() + b"\0")))
    lines = cli("listen", "-", "--model", saved, "--format", "json").out.splitlines()
    expected = [(s.start, s.label) for s in found(earwise.load(saved).label(pcm))]
    assert [(s["start"], s["label"]) for s in map(json.loads, lines)] == expected


@pytest.mark.parametrize("format", [name for name in FORMAT_SUFFIXES if name != "rhubarb"])
def test_a_recording_with_nothing_in_it_is_written_in_every_format(saved, tmp_path, format):
    timeline = earwise.load(saved).label(np.zeros(8_000))
    timeline.save(tmp_path / "out", format)
    assert ("SIL" in (tmp_path / "out").read_text()) == (saved == "english" and format != "rttm")


@needs_outside_files
def test_awkward_files_are_labelled_or_named(cli, saved):
    folder = OUTSIDE / "awkward/audio"
    finished = cli("label", folder, "--model", saved, "--format", "json")
    assert "NaN" not in finished.out and all(name in finished.err for name in UNREADABLE)
    assert len(finished.out.splitlines()) == len(list(folder.iterdir())) - len(UNREADABLE)


@needs_outside_files
def test_awkward_files_are_inspected_aligned_and_enrolled_or_named(cli, tmp_path):
    folder = OUTSIDE / "awkward/audio"
    inspected, aligned = cli("inspect", folder), cli("align", folder, "--text", "test")
    enrolled = cli("enroll", folder, "--out", tmp_path / "a.onnx")
    assert (inspected.code, aligned.code, enrolled.code) == (0, 1, 0)
    for text in (inspected.out, aligned.err, enrolled.err):
        assert all(name in text for name in UNREADABLE)


@pytest.mark.parametrize("task", ["phones", "speakers", "keywords"])
def test_odd_names_and_a_damaged_file_in_a_read_only_folder(cli, words, tmp_path, task):
    data, run = tmp_path / "my data, 中文", tmp_path / "a run"
    for name, word in zip(ODD_NAMES, sorted(words.glob("train/*")), strict=True):
        (data / name).mkdir(parents=True)
        for path in sorted(word.iterdir())[::4]:
            shutil.copy(path, data / name / f"{name} {path.name}")
            labels = f"0.75\t0.9\t<b>\n0.9\t1.0\t{name}\n"
            (data / name / f"{name} {path.stem}.txt").write_text(labels, encoding="utf-8")
    (damaged := min(data.rglob("*.wav"))).write_bytes(b"RIFF")
    before = {path: path.stat().st_mtime_ns for path in (data, *data.rglob("*"))}
    for path in before:
        path.chmod(0o555)
    sets = [f"--set={key}={value}" for key, value in QUICK.items()]
    trained = cli("train", task, data, "--out", run, "--steps", 3, *sets)
    assert trained.code == 0 and damaged.name in trained.err and "Skipped 1 of" in trained.err
    assert set(ODD_NAMES) <= set(earwise.load(run).labels)
    page = (run / "report.html").read_text(encoding="utf-8")
    assert page.count("<b>") == page.count("</b>") and ("&lt;b&gt;" in page) == (task == "phones")
    assert cli("eval", run, data).code == 0
    assert {path: path.stat().st_mtime_ns for path in (data, *data.rglob("*"))} == before
    for path in before:
        path.chmod(0o755)
    damaged.unlink()
    cells = [
        cell for row in csv_rows(earwise.predict(run, data, tmp_path / "a.csv")) for cell in row
    ]
    assert not any(cell.startswith("=") for cell in cells) and cells[3].startswith("'=1+1/")
