import pytest

from earwise import EarwiseError
from earwise.corpora.clips import class_of
from earwise.corpora.split import split_words
from earwise.corpora.words import read_words, words_to_learn


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    return root


def found(root):
    corpus = read_words(root)
    return {c.source.path.name: (class_of(c, corpus), c.speaker, c.part) for c in corpus.utterances}


def test_speech_commands_gives_words_speakers_and_its_split(tmp_path):
    clips = "go/a_nohash_0.wav", "go/b_nohash_0.wav", "Up/c_nohash_1.wav"
    root = make(tmp_path / "v2", *clips, "_background_noise_/tap.wav", "_UNKNOWN_/cat/x.wav")
    (root / "validation_list.txt").write_bytes(b"\xef\xbb\xbfgo\\b_nohash_0.wav\r\n\r\n")
    (root / "testing_list.txt").write_text("Up/c_nohash_1.wav\ngone/d_nohash_0.wav")
    assert found(tmp_path) == {
        "a_nohash_0.wav": ("go", "a", "train"),
        "b_nohash_0.wav": ("go", "b", "valid"),
        "c_nohash_1.wav": ("Up", "c", "test"),
        "tap.wav": ("_silence_", None, "train"),
        "x.wav": ("_unknown_", None, "train"),
    }


@pytest.mark.parametrize(
    "names",
    [["1.wav"], ["train/1.wav"], ["a/hey you/1.wav"], ["1.wav", "_unknown_/2.wav"]],
)
def test_one_phrase_is_named_after_its_folder(tmp_path, names):
    assert found(make(tmp_path / "hey you", *names))["1.wav"][0] == "hey you"


def test_a_table_and_kaldi_give_both_word_and_speaker(tmp_path):
    make(tmp_path, "t/1.wav", "k/1.wav")
    (tmp_path / "t/list.csv").write_text("My clips\n\nFile;Speaker;Label\n1.wav;ann;lights on\n")
    for name, line in {"wav.scp": "1.wav", "utt2spk": "ann", "text": "lights on"}.items():
        (tmp_path / "k" / name).write_text(f"u1 {line}\n")
    assert (
        found(tmp_path / "t") == found(tmp_path / "k") == {"1.wav": ("lights on", "ann", "train")}
    )


def test_the_split_is_by_speaker_unless_the_takes_are_few(tmp_path):
    make(tmp_path, *(f"{word}/s{n}_nohash_0.wav" for word in ("go", "up") for n in range(30)))
    split = split_words(words_to_learn([read_words(tmp_path)]))
    assert split.valid and not {c.speaker for c in split.valid} & {c.speaker for c in split.train}
    split = split_words(words_to_learn([read_words(tmp_path / "go")] * 2))
    assert (len(split.train), len(split.valid)) == (30, 0)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["notes.txt"], "holds no recordings"),
        (["go/1.wav"], "fewer than 3"),
        (["_unknown_/1.wav"], "no word"),
        ([f"test/go/{n}.wav" for n in range(5)], "no word"),
    ],
)
def test_too_little_gets_a_message(tmp_path, names, cause):
    with pytest.raises(EarwiseError, match=cause):
        words_to_learn([read_words(make(tmp_path, *names))])
