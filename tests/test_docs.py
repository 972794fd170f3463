"""Runs the manual's commands and Python, with budgets of two steps and a made-up microphone."""

import re
import shlex
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import DEMO, ROOT, demo_sentences, make_libriphone

import earwise.training.train
import earwise.workflows.serve
from earwise.audio.live import LiveAudio

PAGES = "courses timelines alignment speakers keywords commands data recipes"
PAGES = [ROOT / "README.md", *(ROOT / f"docs/{name}.md" for name in PAGES.split())]
SYNOPSIS = re.compile(r"\b(DATA|AUDIO|MODEL|RUN|MICROPHONE)\b")
SPEECH, SAID = next(demo_sentences("test"))


def blocks_of(page):
    text = re.sub(r"Hello there\.|She paid \$12\.50\.", SAID, page.read_text(encoding="utf-8"))
    return re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL)


@pytest.fixture(scope="module")
def desk(tmp_path_factory, words):
    """What the pages call their files."""
    top = tmp_path_factory.mktemp("desk")
    for name in "speech.wav hello.wav clip.wav a.wav b.wav meeting.flac tape.flac".split():
        soundfile.write(top / name, *soundfile.read(SPEECH))
    folders = {"people/Ann": "slt", "people/Bob": "awb", "newcomers/Cy": "rms"}
    for name, voice in (folders | {"corpus": "rms", "podcasts": "awb"}).items():
        shutil.copytree(DEMO / "valid" / voice, top / name)
    shutil.copytree(DEMO / "valid", top / "recordings")
    for name in ("hey nabu", "hey computer"):
        shutil.copytree(words / "test/thursday", top / "clips" / name)
    shutil.copytree(DEMO / "test/slt", top / "demo/corpus/test/slt")
    make_libriphone(top / "libriphone")
    return top


@pytest.fixture
def stand_ins(desk, words, monkeypatch):
    train, serve = earwise.training.train.train, earwise.workflows.serve.serve
    latest = {}
    takes = [soundfile.read(path)[0] / 2 for path in sorted(words.glob("train/thursday/*"))]

    def briefly(task, data, out, **options):
        """A run that several pages ask for is trained once."""
        key = task, Path(*data if isinstance(data, list) else [data])
        key += (options.get("recipe"), *(options.get("settings") or {}))
        if latest.get(Path(out), (None,))[0] != key:
            brief = {"minutes": None, "steps": 2, "force": True}
            latest[Path(out)] = key, train(task, data, out, **options | brief)
        return latest[Path(out)][1]

    def press_ctrl_c(port):
        raise KeyboardInterrupt

    def microphone(*_):
        return nullcontext(LiveAudio(16_000, (take[:, None] for take in (2 * takes)[:23])))

    monkeypatch.chdir(desk)
    monkeypatch.setattr("earwise.training.train.train", briefly)
    monkeypatch.setattr("earwise.audio.live.microphone", microphone)
    monkeypatch.setattr("earwise.audio.live.microphones", lambda: {0: "USB"})
    monkeypatch.setattr(
        "earwise.workflows.serve.serve", lambda m, *_: serve(m, "tcp://127.0.0.1:0", press_ctrl_c)
    )


def make_way_for(name):
    if Path(name).is_file():
        Path(name).unlink()


def test_every_example_runs(cli, stand_ins):
    """In one folder, as later pages use what earlier ones made."""
    samples, count = np.repeat(soundfile.read(SPEECH)[0], 3), 0
    for kind, block in (block for page in PAGES for block in blocks_of(page)):
        if kind == "python":
            if "enroll(" in block:
                make_way_for("people.onnx")
            exec(block, {"samples": samples, "chunks": np.array_split(samples, 9)})
            continue
        for line in block.splitlines():
            if not line.startswith("earwise ") or SYNOPSIS.search(line):
                continue
            _, *arguments = shlex.split(line, comments=True)
            if "--out" in arguments and not {"--add", "--remove"} & set(arguments):
                make_way_for(arguments[arguments.index("--out") + 1])
            finished, count = cli(*arguments), count + 1
            assert finished.code == 0, (line, finished.err)
    assert count > 40


@pytest.mark.parametrize("page", [PAGES[0], *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
