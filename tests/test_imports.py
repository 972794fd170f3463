"""The shape that docs/architecture.md states."""

import ast
import re

import pytest
from support import ROOT

PACKAGE = ROOT / "src/earwise"
PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
FOLDERS = re.findall(r"^\| `(\w+)/`", PAGE, re.MULTILINE)
MODULES = {
    path.relative_to(PACKAGE): ast.parse(path.read_text(encoding="utf-8"))
    for path in PACKAGE.rglob("*.py")
}
POSIX_ONLY = re.compile(
    r"(fcntl|resource|pwd|grp|termios|tty|pty)\b|signal\.(SIG(?!INT|TERM|_)|alarm|setitimer)|"
    r"os\.(fork|wait|kill|get[eup]?[ug]id|sched_|mkfifo|chown|uname|statvfs|setsid|nice|pread)"
)


def imported(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def place_of(name):
    return FOLDERS.index(name) if name in FOLDERS else -1


def test_the_page_lists_every_folder():
    assert set(FOLDERS) == {path.parts[0] for path in MODULES if path.parts[1:]}


@pytest.mark.parametrize("folder", [None, *FOLDERS])
def test_a_folder_imports_only_from_those_above_it(folder):
    upward = [
        f"{path} imports {name}"
        for path, tree in MODULES.items()
        if place_of(path.parts[0]) == place_of(folder) and not path.parts[0].startswith("__")
        for name in imported(ast.walk(tree))
        for package, below in [[*name.split("."), "cli"][:2]]
        if package == "earwise" and place_of(below) > place_of(folder)
    ]
    assert not upward


def test_only_networks_and_training_import_pytorch_when_they_load():
    folders = {
        path.parts[0]
        for path, tree in MODULES.items()
        if any(name.split(".")[0] == "torch" for name in imported(tree.body))
    }
    assert folders == {"networks", "training"}


def test_nothing_calls_what_only_posix_has():
    for path, tree in MODULES.items():
        used = [
            f"{node.value.id}.{node.attr}"
            for node in ast.walk(tree)
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
        ]
        assert not list(filter(POSIX_ONLY.match, [*used, *imported(ast.walk(tree))])), path
