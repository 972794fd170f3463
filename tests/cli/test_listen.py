import io
import json
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
import soxr

import earwise
from earwise.audio.live import pcm_chunks
from earwise.cli.live_output import live_display
from earwise.timeline.segment import Segment
from earwise.timeline.timeline import Timeline


def spans(segments):
    return [(s.start, s.end, s.label) for s in segments]


def json_spans(text):
    return [(row["start"], row["end"], row["label"]) for row in map(json.loads, text.splitlines())]


def test_piped_sound_is_answered_before_the_pipe_closes(speech):
    samples = (soxr.resample(speech, 16_000, 48_000) * 30_000).astype("<i2")
    stereo = np.stack([samples, samples], axis=1)
    command = [sys.executable, "-m", "earwise", "listen", "-", "--format", "json"]
    options = ["--rate", "48000", "--channels", "2"]
    with subprocess.Popen(
        command + options, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        child.stdin.write(stereo.tobytes())
        child.stdin.flush()
        first = child.stdout.readline()
        child.stdin.close()
        text = first + child.stdout.read()
    assert child.returncode == 0 and json.loads(first)["tier"] == "phones"
    assert json_spans(text) == spans(earwise.load().label(stereo, 48_000).tiers["phones"])


def test_a_read_may_end_inside_a_sample():
    samples = np.arange(-300, 300, dtype="<i2").reshape(-1, 2)
    content = io.BytesIO(samples.tobytes() + b"\1")
    pipe = SimpleNamespace(read=content.read, read1=lambda _: content.read(7))
    np.testing.assert_array_equal(np.concatenate(list(pcm_chunks(pipe, 2))), samples)


def test_a_piped_file_is_not_taken_for_samples():
    with pytest.raises(earwise.EarwiseError, match="not raw samples"):
        next(pcm_chunks(io.BytesIO(b"RIFF" + bytes(40)), 1))


@pytest.fixture
def sounddevice(monkeypatch):
    module = MagicMock(PortAudioError=type("PortAudioError", (Exception,), {}), __spec__="mock")
    module.InputStream.return_value.__exit__.return_value = False
    monkeypatch.setitem(sys.modules, "sounddevice", module)
    return module


def test_a_microphone_is_heard_until_ctrl_c(cli, sounddevice, speech):
    stream = sounddevice.InputStream.return_value
    stream.samplerate = 16_000.0
    reads = [(chunk[:, None], False) for chunk in np.array_split(speech, 50)]
    stream.read.side_effect = [*reads, KeyboardInterrupt]
    finished = cli("listen", "--input", "3", "--format", "json")
    assert finished.code == 0 and sounddevice.InputStream.call_args.kwargs["device"] == 3
    assert json_spans(finished.out) == spans(earwise.load().label(speech).tiers["phones"])


def test_an_unknown_microphone_lists_the_others(cli, sounddevice):
    sounddevice.InputStream.side_effect = ValueError("No input device matching 'usb'")
    sounddevice.query_devices.return_value = [
        {"index": 0, "name": "Speakers", "max_input_channels": 0},
        {"index": 1, "name": "Headset", "max_input_channels": 1},
    ]
    finished = cli("listen", "--input", "usb")
    assert finished.code == 1 and not finished.out
    assert "1 (Headset)" in finished.err and "Speakers" not in finished.err


def test_the_display_gives_a_line_a_phrase_and_keeps_labels_as_text(capsys):
    times = [0, 1, 1.1, 1.2, 1.3, 2, 2.1]
    labels = ["SIL", "[b]", "SIL", "IY", "SIL", "S"]
    segments = list(map(Segment, times[:-1], times[1:], labels, strict=True))
    with live_display() as show:
        show(Timeline("", 0, {"phones": segments}), np.ones((9, 1)))
        show(Timeline("", 0, {"phones": []}), None)
    assert capsys.readouterr().out.split() == "1.00 s [b] · IY 2.00 s S".split()


def test_microphones_are_listed(cli, sounddevice):
    sounddevice.query_devices.return_value = [{"index": 4, "name": "USB", "max_input_channels": 2}]
    assert cli("microphones").out == "4\tUSB\n"
