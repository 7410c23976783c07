"""Every public name is in the API reference, in scikit-learn's form, with an example that runs."""

import ast
import doctest
import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest
from numpydoc.validate import validate

import kafedge

ROOT = Path(__file__).parents[1]
NAMES = [
    name
    for page in sorted(ROOT.glob("docs/api/*.md"))
    for name in re.findall(r"^::: (\S+)", page.read_text("utf-8"), re.MULTILINE)
]
INTERNAL = re.compile("|".join(re.findall(r'- "!(.+)"', (ROOT / "mkdocs.yml").read_text())))
# The bases are there for their methods. Users construct neither them nor the results.
BASES = {name for name in NAMES if name.endswith("Filter")}
RESULTS = {
    "Answer",
    "Backtest",
    "Command",
    "Export",
    "Fleet",
    "Monitor",
    "Replay",
    "Trial",
    "Tuned",
}
# numpydoc's codes for a missing docstring, a stray section, and a parameter or result left out.
SECTIONS = {"GL06", "GL07", "GL08", "SS01"}
PARAMETERS = {"PR01", "PR02", "PR03", "PR07", "PR10"}
RETURNS = {"RT01", "RT03", "YD01"}
DEFAULT = re.compile(r"^(\w+) : .*, default=(.+)$", re.MULTILINE)


def faults(name, codes):
    found = [text for code, text in validate(name)["errors"] if code in codes]
    named = resolve_name(name)
    for parameter, text in DEFAULT.findall(inspect.getdoc(named) or ""):
        default = inspect.signature(named).parameters[parameter].default
        if not callable(default) and ast.literal_eval(text) != default:
            found.append(f"the default of {parameter} is not {text}")
    return [f"{name}: {text}" for text in found]


def members(cls, kind):
    """The public ones that kafedge defines, by the class that defines each."""
    return {
        f"{base.__module__}.{base.__name__}.{name}"
        for base in cls.__mro__
        if base.__module__.startswith("kafedge")
        for name, member in vars(base).items()
        if isinstance(member, kind) and not INTERNAL.match(name)
    }


def test_the_reference_has_every_exported_name():
    listed = [resolve_name(name) for name in NAMES]
    exported = [(module, name) for module in (kafedge, kafedge.edge) for name in module.__all__]
    assert [name for module, name in exported if getattr(module, name) not in listed] == []


def test_the_reference_has_every_name_that_the_manual_imports():
    text = "\n".join(page.read_text("utf-8") for page in ROOT.glob("docs/**/*.md"))
    imported = {
        f"{module}.{name}"
        for module, names in re.findall(r"from (kafedge\S*) import ([\w, ]+)", text)
        for name in names.split(", ")
    }
    listed = [resolve_name(name) for name in NAMES]
    assert imported
    assert [name for name in imported if resolve_name(name) not in listed] == []


@pytest.mark.parametrize("name", NAMES)
def test_every_parameter_and_attribute_is_documented(name):
    named = resolve_name(name)
    if named.__name__ in RESULTS or name in BASES:
        assert faults(name, SECTIONS) == []
        fields = [field for field in inspect.get_annotations(named) if not INTERNAL.match(field)]
        entries = ", ".join(re.findall(r"^(\w.*) : ", inspect.getdoc(named), re.MULTILINE))
        assert name in BASES or set(fields) <= set(entries.split(", "))
    else:
        assert faults(name, SECTIONS | PARAMETERS | RETURNS) == []


def test_every_method_and_property_is_documented():
    classes = [named for named in map(resolve_name, NAMES) if inspect.isclass(named)]
    methods = set().union(*(members(cls, (type(faults), classmethod)) for cls in classes))
    properties = set().union(*(members(cls, property) for cls in classes))
    assert "kafedge.filters.base.AdaptiveFilter.adapt" in methods
    assert [
        fault for name in methods for fault in faults(name, SECTIONS | PARAMETERS | RETURNS)
    ] == []
    # A kernel filter's coef_ only says why there is none.
    undocumented = [name for name in properties if not resolve_name(name).__doc__]
    assert undocumented == ["kafedge.filters.base.KernelFilter.coef_"]


@pytest.mark.parametrize("name", [name for name in NAMES if name not in BASES])
def test_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(resolve_name(name).__doc__, {}, name, None, 0)
    result = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(example)
    assert result.attempted and not result.failed
