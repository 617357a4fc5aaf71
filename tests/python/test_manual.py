"""The snippets of docs/python.md, run in order."""

import re
from pathlib import Path
from typing import Any

import pytest
from systems import TORCH_DEVICES, torch_for

PAGE = Path(__file__).parents[2] / "docs" / "python.md"
SNIPPETS = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE)


def run(snippets: list[str]) -> None:
    assert len(snippets) > 1
    names: dict[str, Any] = {}
    for snippet in snippets:
        exec(compile(snippet, PAGE, "exec"), names)


def test_the_snippets_run(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    run([snippet for snippet in SNIPPETS if "import torch" not in snippet])


@pytest.mark.parametrize("device", TORCH_DEVICES)
def test_the_snippets_for_pytorch_run(device: str) -> None:
    torch_for(device).manual_seed(0)
    run([SNIPPETS[0], *(snippet for snippet in SNIPPETS if "import torch" in snippet)])
