"""What holds for the package as a whole."""

import ast
import graphlib
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner
from threadpoolctl import threadpool_info, threadpool_limits

import kafedge
from kafedge.cli import main

ROOT = Path(kafedge.__file__).parent


def imports_on_load(node):
    """The names that a module imports as it loads: not in functions, nor only for types."""
    match node:
        case ast.Import():
            yield from ((alias.name,) for alias in node.names)
        case ast.ImportFrom():
            yield from ((f"{node.module}.{alias.name}", node.module) for alias in node.names)
        case ast.FunctionDef() | ast.If(test=ast.Name(id="TYPE_CHECKING")):
            return
        case _:
            for child in ast.iter_child_nodes(node):
                yield from imports_on_load(child)


def test_no_circle_of_imports():
    sources = {
        ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in ROOT.rglob("*.py")
    }
    graph = {
        module: {
            next((name for name in names if name in sources), None)
            for names in imports_on_load(ast.parse(path.read_text("utf-8")))
        }
        for module, path in sources.items()
    }
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("kafedge.errors") < order.index("kafedge.rul.model")


def test_every_public_name_loads():
    assert {"export", "replay", "tune", "RulModel"} <= set(kafedge.__all__)
    assert all(callable(getattr(kafedge, name)) for name in [*kafedge.__all__, "report"])


def test_report_stays_callable_once_its_modules_are_imported(tmp_path):
    import_module("kafedge.report.backtest")
    fleet = kafedge.simulate_fleet(6, life=40)
    page = kafedge.report(kafedge.RulModel().fit(fleet), fleet, tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8") == page


def test_a_model_shows_its_settings_and_what_it_learned():
    model = kafedge.RulModel("qklms", features="health", cap=20)
    assert repr(model) == "RulModel(filter='qklms', features='health', cap=20)"
    assert "health recipe, 6 units" in repr(model.fit(kafedge.simulate_fleet(6, life=40)))


@pytest.mark.parametrize("kind", [ValueError, kafedge.DataError])
def test_only_a_named_error_is_a_refusal(kind, monkeypatch, tmp_path):
    def fail(*_, **__):
        raise kind("no good")

    monkeypatch.setattr("kafedge.cli.inputs.read_fleet", fail)
    result = CliRunner().invoke(main, ["backtest", str(tmp_path)])
    assert issubclass(kind, ValueError)
    if kind is ValueError:
        assert type(result.exception) is ValueError
    else:
        assert (result.exit_code, result.stderr) == (1, "Error: no good\n")


def test_overlapping_fits_leave_blas_as_it_was():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    fleet = kafedge.simulate_fleet(6, life=40)
    first_in, second_in, first_out = (threading.Event() for _ in range(3))

    def fit(entered, awaited):
        def advance(_):
            entered.set()
            assert awaited.wait(60)

        kafedge.RulModel().fit(fleet, advance=advance)

    # The first in is the first out: the order in which each would restore the other's limit.
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(2) as pool:
        before, first = threads(), pool.submit(fit, first_in, second_in)
        assert first_in.wait(60)
        second = pool.submit(fit, second_in, first_out)
        first.result()
        first_out.set()
        second.result()
        assert threads() == before
