import re
import shlex
from pathlib import Path

import pytest

from opscope.base import load_settings, resource_path, settings_path, write_atomically

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def block(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.search(f"```{language}\n(.*?)```", text, re.S)[1]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_pictures_exist(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("command-line.md", [0, 0, 1, 1, 1, 0, 0]),
        ("ascendc.md", [0, 0, 1]),
        ("cube.md", [0, 0]),
    ],
)
def test_the_manuals_commands_run(cli, monkeypatch, page, expected):
    monkeypatch.chdir(resource_path("examples"))
    lines = block(page, "sh").splitlines()
    statuses = [cli(*shlex.split(line)[1:]).exit_code for line in lines]
    assert statuses == expected


def test_the_manuals_settings_are_format_version_1():
    write_atomically(settings_path(), block("window.md", "toml").encode())
    assert load_settings().devices["board"].host == "npu-host"
