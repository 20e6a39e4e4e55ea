"""The manual shows what the plugin prints today. `python -m tests.support.manual` brings it up to date."""

import re

import pytest

from kubectl_units.containers.lint import RULES
from kubectl_units.reservations.providers import PROVIDERS
from tests.support import manual
from tests.support.programs import ROOT


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)
def test_examples_and_links_are_current(page):
    assert page.read_text() == manual.renewed(page)
    for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()


def test_the_picture_is_real_output():
    assert manual.PICTURE.read_text() == manual.picture()


def test_every_lint_rule_and_provider_is_described():
    commands, providers = ((ROOT / "docs" / f"{name}.md").read_text() for name in ("commands", "providers"))
    assert [rule for rule, severity in RULES.items() if f"| {severity} | `{rule}` |" not in commands] == []
    assert [name for name in PROVIDERS if f"`{name}`" not in providers] == []
