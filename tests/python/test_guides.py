"""The guides of the manual do what they show, with an installed Stria and no GPU."""

import os
import subprocess
from pathlib import Path

import pytest
from pages import DOCS, blocks_of, follow

GUIDES = sorted(path.name for path in (DOCS / "guides").glob("*.md"))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("prefix")
    for component in ("runtime", "development"):
        install = ["cmake", "--install", os.environ["STRIA_BUILD_DIR"], "--prefix", str(folder)]
        subprocess.run([*install, "--component", component], check=True, capture_output=True)
    return folder


@pytest.mark.skipif("STRIA_BUILD_DIR" not in os.environ, reason="it needs a build to install")
@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_prints_what_it_shows(
    guide: str, prefix: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=":")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(next(prefix.rglob("pkgconfig"))))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    follow(blocks_of(f"guides/{guide}"), c_file="stepper.c")
