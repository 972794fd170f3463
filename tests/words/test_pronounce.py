import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwise import EarwiseError
from earwise.timeline.arpabet import arpabet
from earwise.words.dictionaries import cmudict, in_cmudict, read_dictionary
from earwise.words.guess import guess
from earwise.words.lexicon import Lexicon
from earwise.words.pronounce import Pronouncer, words_of

ENGLISH = Pronouncer({})


def said(text):
    return tuple(phone for word in text.split() for phone in in_cmudict(word)[0])


def test_words_lose_the_punctuation_around_them():
    text = "“Well—it’s $1,250.50,” (she said)...[laughs] twenty-one,or 5%; R&D/x -- .5 !"
    assert words_of(text) == [
        *("Well", "it’s", "$1,250.50", "she", "said", "twenty-one", "or", "5%", "R&D", "x", ".5")
    ]


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("0", "zero"),
        ("40", "forty"),
        ("105", "a hundred and five"),
        ("1984", "nineteen eighty four"),
        ("1905", "nineteen oh five"),
        ("2007", "two thousand and seven"),
        ("1,200,017", "one million two hundred thousand seventeen"),
        ("007", "oh oh seven"),
        ("3.14", "three point one four"),
        (".5", "point five"),
        ("21st", "twenty first"),
        ("30th", "thirtieth"),
        ("1960s", "nineteen sixties"),
        ("$1", "one dollar"),
        ("£2.50", "two pounds fifty"),
        ("10:05", "ten oh five"),
        ("9:00", "nine o'clock"),
        ("50%", "fifty percent"),
        ("B52", "b fifty two"),
        ("Café", "cafe"),
        ("DON’T", "don't"),
        ("moon-blue", "moon blue"),
        ("XQZ", "x. q. z."),
    ],
)
def test_what_is_written_can_be_said(written, spoken):
    assert said(spoken) in ENGLISH.ways(written)


@given(st.text() | st.text("0123456789.,:$'-sthé%"))
def test_any_text_gives_only_english_phones(text):
    ways = [way for word in words_of(text) for way in ENGLISH.ways(word)]
    assert all(way and all(map(arpabet, way)) for way in ways)


def test_guesses_match_words_that_the_rules_never_saw():
    held_out = [word for word in cmudict() if word.isalpha() and word.isascii()][::20][::10]

    def plain(phones):
        return [arpabet(phone) for phone in phones]

    right = [plain(guess(word)) in map(plain, in_cmudict(word)) for word in held_out]
    assert sum(right) > 0.5 * len(right)


@pytest.mark.parametrize(
    "text",
    [
        "zork Z AO1 R K\nzork(2) Z ER K # rare\n",
        "\ufeff;;; names\r\n\r\nZORK\t0.9\t0.1\t1.0\tZ AO1 R K\r\nZork  Z ER K",
        '"zork","Z AO1 R K"\n;\nzork;Z ER K\n',
    ],
)
def test_a_dictionary_reads_as_people_save_it(text, tmp_path):
    (tmp_path / "words.dict").write_text(text, encoding="utf-8")
    own = read_dictionary(tmp_path / "words.dict", arpabet)
    assert own == {"zork": [("Z", "AO1", "R", "K"), ("Z", "ER", "K")]}
    assert Pronouncer(own).ways("Zork's")[1] == ("Z", "ER", "K", "S")


def test_a_dictionary_spells_words_in_any_inventory(tmp_path):
    labels, path = ["SIL", "m", "a1", "a3"], tmp_path / "words.dict"
    with pytest.raises(EarwiseError, match="--dictionary"):
        Lexicon(labels, "SIL", None)
    path.write_text("马 m a3\n", encoding="utf-8")
    lexicon = Lexicon(labels, "SIL", path)
    assert (lexicon.ways("马"), lexicon.ways("me")) == ([(1, 3)], [])
    path.write_text("马 m a3\n骂 m a4\n", encoding="utf-8")
    with pytest.raises(EarwiseError, match="line 2: the model has no phone 'a4'"):
        Lexicon(labels, "SIL", path)
