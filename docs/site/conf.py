"""The manual as a web site, for Sphinx. `./dev docs` runs it on the root of the repository."""

import dataclasses
import inspect
import os
import re
import subprocess
import sys
import typing
from pathlib import Path

from sphinx.application import Sphinx

ROOT = Path(__file__).resolve().parents[2]
HEADERS = [
    str(path.relative_to(ROOT))
    for path in (*ROOT.glob("include/stria/*.h"), *ROOT.glob("src/**/include/stria/*.h"))
    if path.name not in ("stria.h", "small_generic.h")
]

project = "Stria"
extensions = ["breathe", "myst_parser", "sphinx.ext.autodoc", "sphinx_external_toc"]
external_toc_path = "docs/site/contents.yml"
myst_heading_anchors = 3
highlight_language = "none"
smartquotes = False

html_theme = "furo"
html_title = "Stria"
html_static_path = ["static"]
html_css_files = ["stria.css"]
html_show_copyright = html_show_sourcelink = html_copy_source = False

# Each public header counts as a page, so that a link to it leads to its reference.
source_suffix = {".md": "markdown", ".rst": "restructuredtext", ".h": "restructuredtext"}
include_patterns = ["*.md", "docs/**", *HEADERS]
exclude_patterns = [".*", "build*"]

breathe_default_project = "stria"
breathe_domain_by_extension = {"h": "c"}
breathe_show_include = False
breathe_show_enumvalue_initializer = True
toc_object_entries_show_parents = "hide"

# The docstrings are read without compiling the library.
sys.path.insert(0, str(ROOT / "src" / "python"))
autodoc_mock_imports = ["stria._core"]
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
default_role = "code"


def run_doxygen(app: Sphinx) -> None:
    folder = Path(app.doctreedir, "doxygen")
    folder.mkdir(parents=True, exist_ok=True)
    settings = {**os.environ, "HEADERS": " ".join(HEADERS), "XML_FOLDER": str(folder)}
    subprocess.run(["doxygen", "docs/site/Doxyfile"], cwd=ROOT, env=settings, check=True)
    app.config.breathe_projects = {"stria": str(folder)}


def document_header(app: Sphinx, page: str, source: list[str]) -> None:
    if f"{page}.h" in HEADERS:
        name = f"{Path(page).name}.h"
        source[0] = f"<stria/{name}>\n{'=' * 40}\n\n.. doxygenfile:: {name}\n"


def list_fields(
    app: Sphinx, kind: str, name: str, member: type, options: object, lines: list[str]
) -> None:
    """Shows the fields of a record as they are declared, with their types and comments."""
    if dataclasses.is_dataclass(member) or typing.is_typeddict(member):
        body = inspect.getsource(member).split('"""', 2)[2]
        fields = re.split(r"^    (?:def |@|_)", body, flags=re.MULTILINE)[0]
        lines += [".. code-block:: python", *fields.splitlines()]


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", run_doxygen, priority=0)
    app.connect("source-read", document_header)
    app.connect("autodoc-process-docstring", list_fields)
