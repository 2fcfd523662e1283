"""A benchmark's figures can be repeated only if everything that it installs has an exact version."""

import ast
import re
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
# The applications of first_contact have a list of versions for each release.
SKIPPED = {"first_contact", "__pycache__", "node_modules"}
FILES = [one for one in (ROOT / "bench").rglob("*") if one.is_file() and SKIPPED.isdisjoint(one.parts)]
PINS = dict(re.findall(r"^([\w.-]+)==(.+)", (ROOT / "constraints.txt").read_text(), re.M))

INSTALL = re.compile(
    r"\b(?:pip3? (?:install|download)|npm (?:install|i|pack)|(?:conda|(?:micro)?mamba) (?:install|create)) (.*)"
)
EXACT = re.compile(r"[\w.\[\],-]+==?\d+(\.\w+)+|(@[\w.-]+/)?[\w.-]+@\d+\.\d+\.\d+")
WITH_VALUE = {"--prefix", "--python", "--target", "-p", "-n", "-c", "-r", "--requirement"}


def commands_in(text, is_python):
    """Returns the lines of a script. In Python, a call or a list is a line too, with a `?` for each computed word."""
    lines = text.replace("\\\n", " ").splitlines()
    for node in ast.walk(ast.parse(text)) if is_python else ():
        parts = node.args if isinstance(node, ast.Call) else getattr(node, "elts", ())
        ends = (one.right if isinstance(one, ast.BinOp) else one for one in parts)  # folder / "pip"
        lines.append(" ".join(str(one.value) if isinstance(one, ast.Constant) else "?" for one in ends))
    return lines


def unpinned(text, is_python=False):
    found = []
    for match in filter(None, map(INSTALL.search, commands_in(text, is_python))):
        words = [word.strip("'\"`") for word in re.split(r"[;|&]", match[1])[0].split()]
        if match[0].startswith("pip") and {"-c", "--constraint"} & set(words):
            continue
        named = (word for before, word in zip(["", *words], words, strict=False) if before not in WITH_VALUE)
        found += [word for word in named if not word.startswith("-") and not EXACT.fullmatch(word)]
    return found


@pytest.mark.parametrize(
    ("text", "is_python", "expected"),
    [
        ("uv pip install -q --python $venv django==5.2.1 'flask>=3' rich && echo done", False, ["flask>=3", "rich"]),
        ("npm install --prefix . left@1.2.3 @a/b@1.2.3 \\\n @a/c@1.2 d@^1.2.3", False, ["@a/c@1.2", "d@^1.2.3"]),
        ("micromamba create -y -p tools -c conda-forge etcd=3.5.1 redis-server", False, ["redis-server"]),
        ("call('npm', 'install', f'a@{minor}')", True, ["?"]),
        ("run([folder / 'bin' / 'pip', 'install', 'django'])", True, ["django"]),
        ("run([folder / 'pip', 'install', '--constraint', pins, wheel])", True, []),
    ],
)
def test_an_install_without_an_exact_version_is_found(text, is_python, expected):
    assert unpinned(text, is_python) == expected


def test_every_install_in_a_benchmark_is_pinned():
    found = {path: unpinned(path.read_text(errors="replace"), path.suffix == ".py") for path in FILES}
    for path in (one for one in FILES if re.fullmatch(r"requirements.*\.txt", one.name)):
        found[path] += [line for line in re.findall(r"^[^#\s]+", path.read_text(), re.M) if not EXACT.fullmatch(line)]
    for path in (one for one in FILES if one.name == "package.json"):
        found[path] += [] if path.with_name("package-lock.json") in FILES else ["no package-lock.json"]
    assert {path: names for path, names in found.items() if names} == {}


def test_every_library_that_a_benchmark_imports_is_pinned():
    imported = {
        name.partition(".")[0]
        for path in FILES
        if path.suffix == ".py"
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in ([one.name for one in node.names] if isinstance(node, ast.Import) else [node.module])
    }
    libraries = {one for one in imported - sys.stdlib_module_names if not one.startswith(("trodden", "bench", "tests"))}
    libraries -= {"django", "home", "shop"}  # for scripts that run inside an application under test
    with_pytorch = re.findall(r"^\w+", (ROOT / "tests/real_model.txt").read_text(), re.M)
    assert {canonicalize_name(one.replace("PIL", "pillow")) for one in libraries} - {*PINS, *with_pytorch} == set()


def test_the_extra_for_benchmarks_is_pinned():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["bench"]
    assert all(PINS[one.name] in one.specifier for one in map(Requirement, listed) if one.name != "trodden")


def test_the_suite_is_traced_by_the_playwright_that_trodden_is_tested_with():
    (version,) = re.findall(r"@playwright/test@(\d+\.\d+)", (ROOT / "bench/suite/__main__.py").read_text())
    assert PINS["playwright"].startswith(f"{version}.")
