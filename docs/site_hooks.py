"""Lets MkDocs build pages written for GitHub, and docstrings that are completed on import."""

import posixpath
import re
from pathlib import Path
from pkgutil import resolve_name

import griffe
from latex2mathml.converter import convert
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
FROM_ROOT = {"README.md": "index.md", "CHANGELOG.md": "CHANGELOG.md"}
LINK = re.compile(r"\[([^\[\]]*)\]\((?!https?:|#)([^)#]+)(#[^)]*)?\)")
CHOICES = re.compile(r"(?<= : )\{(.+)\}")
MATH = re.compile(r"^```math\n(.*?)^```", re.MULTILINE | re.DOTALL)


def on_files(files, config):
    for name, page in FROM_ROOT.items():
        files.append(File.generated(config, page, abs_src_path=str(ROOT / name)))


def on_page_markdown(markdown, page, **_):
    def relink(link):
        text, target, anchor = link.groups("")
        path = (Path(page.file.abs_src_path).parent / target).resolve().relative_to(ROOT).as_posix()
        if not path.startswith("docs/") and path not in FROM_ROOT:
            return text  # The site has no source files.
        place = FROM_ROOT.get(path, path.removeprefix("docs/"))
        return f"[{text}]({posixpath.relpath(place, posixpath.dirname(page.file.src_uri))}{anchor})"

    def equation(block):
        # Browsers draw MathML themselves, with no script to fetch.
        return f'<div class="equation">{convert(block[1], display="block")}</div>'

    return MATH.sub(equation, LINK.sub(relink, markdown))


class Docstrings(griffe.Extension):
    def on_object(self, *, obj, **_):
        if not obj.docstring:
            return
        # A filter's source has only its own part of its docstring.
        if obj.is_class and obj.path.startswith("kafedge.filters.") and "name" in obj.members:
            obj.docstring.value = resolve_name(obj.path).__doc__
        # griffe would give the first choice in braces as the default, whatever the default is.
        obj.docstring.value = CHOICES.sub(
            lambda choices: choices[1].replace(", ", " | "), obj.docstring.value
        )
