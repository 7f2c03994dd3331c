"""No page writes except through `niceai.web.actions`.

A function of `niceai.study` is a write if it can reach the audit log or start a job. Recording an
exposure does not count, nor does the check for lettering, since looking is what causes them.
"""

import ast
import importlib
import inspect
from collections import defaultdict
from functools import reduce

import pytest

from tests.needs import ROOT

WRITING = {"niceai.study.unchecked.audit.record", "niceai.study.jobs.start"}
LOOKING = {
    "niceai.study.unchecked.exposures.expose",
    "niceai.study.evaluation.locks.note_sight",
    "niceai.study.unchecked.lettering_check.check_now",
}
NOT_PAGES = {
    "niceai.web.sign_in",
    "niceai.web.gate",
    "niceai.web.upkeep",
    "niceai.web.downloads",
    "niceai.web.exporting",
    # A component's write checks its revision in the study's own transaction.
    "niceai.web.reading.routes",
    "niceai.web.boxing.routes",
    "niceai.web.meeting.screen",
    "niceai.web.meeting.link",
}
HARMLESS_TWICE = {
    # These only log that something was handed out.
    "niceai.study.exporting.exports.prepare",
    "niceai.study.explaining.presentations.for_download",
    "niceai.study.modelling.exchange.export_model",
    "niceai.study.reporting.contents.gather",
    # And these are upkeep, which nobody decides on.
    "niceai.study.evaluation.comparators.add_quick_ones",
    "niceai.study.lettering.start",
    "niceai.study.assisted.trials.standing",
}


def sources(*folders):
    for path in sorted(path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        yield name, ast.parse(path.read_text("utf-8"))


def mentions(module, tree):
    """Each node that names a function or class of niceai, with its full name."""
    scope = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("niceai"):
            for each in node.names:
                source = importlib.__import__(node.module, fromlist=[each.name])
                scope[each.asname or each.name] = getattr(source, each.name)
    if module.startswith("niceai.study"):
        scope |= vars(importlib.import_module(module))
    for node in ast.walk(tree):
        if isinstance(node, ast.Name | ast.Attribute):
            first, *rest = ast.unparse(node).split(".")
            found = reduce(lambda of, name: getattr(of, name, None), rest, scope.get(first))
            if inspect.isclass(found) or inspect.isfunction(inspect.unwrap(found)):
                yield node, f"{found.__module__}.{found.__name__}"


def writes():
    callers = defaultdict(set)
    for module, tree in sources("niceai/study"):
        named = dict(mentions(module, tree))
        for top in tree.body:
            if isinstance(top, ast.FunctionDef | ast.ClassDef):
                for node in named.keys() & set(ast.walk(top)):
                    callers[named[node]].add(f"{module}.{top.name}")
    found = set(WRITING)
    while more := set().union(*(callers[name] for name in found)) - found - LOOKING:
        found |= more
    return found


def controls(tree):
    """Each call that draws an action."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            name = ast.unparse(node.func)
            if name == "actions.button" or name.endswith(".submit"):
                yield node


def places_of_write(trees):
    """By name, each function that takes an action's `write`, and its place among the arguments."""
    found = {}
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.FunctionDef):
            names = [each.arg for each in node.args.args if each.arg != "self"]
            if "write" in names:
                found[node.name] = names.index("write")
    return found


def outside_actions(module, tree, writing, takers):
    """A write may be in a `write` argument, in a dry run, or in a name that is used only there."""
    inside, definitions = set(), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            place = takers.get(ast.unparse(node.func).split(".")[-1], len(node.args))
            inside.update(part for write in node.args[place:][:1] for part in ast.walk(write))
            if "dry_run=True" in map(ast.unparse, node.keywords):
                inside.update(ast.walk(node))
        elif isinstance(node, ast.FunctionDef):
            definitions.append((node.name, node))
        elif isinstance(node, ast.Assign) and ast.unparse(node.value).startswith("partial("):
            definitions.append((ast.unparse(node.targets[0]), node.value))
    scopes = {
        node: top
        for top in tree.body
        if isinstance(top, ast.FunctionDef)
        for node in ast.walk(top)
        if node is not top
    }
    uses = {
        definition: {
            node
            for node in ast.walk(scopes.get(definition, tree))
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load)
        }
        for name, definition in definitions
    }
    for _ in definitions:
        for definition, places in uses.items():
            if places and places <= inside:
                inside.update(ast.walk(definition))
    return sorted(
        f"{module}:{node.lineno} {name}"
        for node, name in mentions(module, tree)
        if name in writing and node not in inside
    )


@pytest.fixture(scope="module")
def writing():
    return writes() - HARMLESS_TWICE


def test_no_page_writes_outside_an_action(writing):
    pages = dict(sources("pages", "niceai/web"))
    takers = places_of_write(pages.values())
    found = [
        place
        for module in pages.keys() - NOT_PAGES
        for place in outside_actions(module, pages[module], writing, takers)
    ]
    assert not found, "\n".join(found)


def test_it_would_notice(writing):
    page = ast.parse(
        "from niceai.study import accounts\n"
        "def save(): accounts.update()\n"
        "actions.button('Save', target, save)\n"
        "if st.button('Add'): accounts.add(accounts.listed())\n"
        "actions.button('Disable', target, print, done=accounts.set_disabled)\n"
    )
    assert outside_actions("page", page, writing, {"button": 2}) == [
        "page:4 niceai.study.accounts.add",
        "page:5 niceai.study.accounts.set_disabled",
    ]
