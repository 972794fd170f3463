"""Tables and Kaldi's lists, as data for phones."""

import numpy as np
import pytest
import soundfile
from support import DEMO, QUICK, demo_sentences

import earwise
from earwise import EarwiseError
from earwise.corpora.phones import read_phones
from earwise.workflows.aligned_labels import with_labels

SENTENCES = [(path, text) for path, text in demo_sentences("valid") if path.stem.endswith("0")]


def frames_of(corpus):
    return [np.array(corpus.classes)[u.track.per_frame()].tolist() for u in corpus.labelled()]


def test_a_table_of_timed_phones_equals_the_ctm(recordings):
    expected, ctm = frames_of(read_phones(recordings)), recordings / "phones.ctm"
    rows = [
        f"{name};{start};{float(start) + float(length)!r};{phone}".replace(".", ",")
        for name, _, start, length, phone in map(str.split, ctm.read_text().splitlines())
    ]
    ctm.unlink()
    table = recordings / "labels.csv"
    table.write_text("\r\n".join(["My labels", "File;Start;End;Phone", *rows]))
    assert frames_of(read_phones(recordings)) == frames_of(read_phones(table)) == expected
    assert "timed labels" in earwise.inspect(recordings).layout
    table.write_text("file,start,end,phone\nawb-valid-00,0,1,a\nawb-valid-00,1,x,b\n")
    with pytest.raises(EarwiseError, match="line 3"):
        read_phones(recordings)


def test_transcripts_come_from_a_table_or_from_kaldis_segments(tmp_path):
    for name in ("voice", "kaldi"):
        (tmp_path / name).mkdir()
    rows = [f"{path.parent.name}\t{path}\t{text}" for path, text in SENTENCES]
    (tmp_path / "voice/validated.tsv").write_text("\n".join(["client_id\tpath\tsentence", *rows]))
    sounds = [soundfile.read(path)[0] for path, _ in SENTENCES]
    soundfile.write(tmp_path / "kaldi/all.wav", np.concatenate(sounds), 16_000, "FLOAT")
    times = np.cumsum([0, *map(len, sounds)]) / 16_000
    lists = {
        "wav.scp": ["all all.wav"],
        "segments": [f"u{n} all {times[n]} {times[n + 1]}" for n in range(len(sounds))],
        "text": [f"u{n} {text}" for n, (_, text) in enumerate(SENTENCES)],
    }
    for name, lines in lists.items():
        (tmp_path / "kaldi" / name).write_text("\n".join(lines))
    by_table, by_kaldi = (with_labels(read_phones(tmp_path / n)) for n in ("voice", "kaldi"))
    assert frames_of(by_table) == frames_of(by_kaldi)
    truths = frames_of(read_phones(DEMO / "valid"))[::6]
    for aligned, truth in zip(frames_of(by_table), truths, strict=True):
        assert np.mean([a == b.upper() for a, b in zip(aligned, truth, strict=False)]) > 0.65
    assert earwise.inspect(tmp_path / "kaldi").parts["train"].utterances == 4
    data = [tmp_path / "kaldi", tmp_path / "voice"]
    trained_on = earwise.inspect(
        earwise.train("phones", data, tmp_path / "run", steps=1, settings=QUICK)
    ).trained_on
    assert trained_on.utterances + len(trained_on.held_out) == 8


def test_a_line_break_in_a_cell_parts_two_words(tmp_path):
    (tmp_path / "said.csv").write_text(f'path,text\n{SENTENCES[0][0]},"good\nmorning"\n')
    assert read_phones(tmp_path).utterances[0].text == "good morning"
