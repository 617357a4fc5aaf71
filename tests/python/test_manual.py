"""The guides to Python do what they show, and the reference has every public name."""

import re
from pathlib import Path

import pytest
import stria
from pages import DOCS, blocks_of, follow, outputs_agree
from systems import TORCH_DEVICES, torch_for


@pytest.mark.parametrize("page", ["python.md", "scipy.md"])
def test_the_snippets_print_what_is_shown(
    page: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    follow(blocks_of(page))


@pytest.mark.parametrize("device", TORCH_DEVICES)
def test_the_snippets_for_pytorch_run(device: str) -> None:
    torch_for(device).manual_seed(0)
    follow(blocks_of("pytorch.md"))


def test_the_reference_has_every_public_name() -> None:
    listed = re.findall(r"\w+", (DOCS / "site/python/stria.rst").read_text())
    assert set(stria.__all__) - set(listed) == {"__version__"}


def test_only_what_depends_on_the_machine_may_differ_from_a_page() -> None:
    shown = "ok in 0.5 s\nbackward error 1e-16\nrank 3, rcond 0.105\n"
    for old, new in [("0.5 s", "12 s"), ("1e-16", "4e-16"), ("0.105", "0.104")]:
        assert outputs_agree(shown, shown.replace(old, new))
    for old, new in [("ok", "no"), ("1e-16", "1e-12"), ("3", "4"), ("0.105", "0.11"), ("3", "nan")]:
        assert not outputs_agree(shown, shown.replace(old, new))
