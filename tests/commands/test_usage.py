"""Every command's help and usage errors. They lean on typer, so CI also runs them on its lowest release."""

from collections.abc import Sequence
from typing import Annotated

import pytest
import typer
from annotated_types import Ge
from typer.testing import CliRunner

from nerkit.commands.declaring import command as declared
from nerkit.commands.main import app
from tests.cli import output_of, refusal_of, run


def leaves(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from leaves(command, (*path, name))
        else:
            yield pytest.param((*path, name), command, id=" ".join((*path, name)))


@pytest.mark.parametrize(("words", "command"), list(leaves(typer.main.get_command(app))))
def test_help_and_usage_errors(words, command):
    shown = output_of(*words, "--help")
    assert shown.startswith(f"Usage: nerkit {' '.join(words)}")
    assert all(name in shown for parameter in command.params for name in parameter.opts if name[0] == "-")
    assert all(parameter.help.removesuffix(" Repeatable.") for parameter in command.params)
    assert "No such option" in refusal_of(*words, "--no-such-option")
    if any(parameter.required for parameter in command.params):
        assert "Missing" in refusal_of(*words)


def test_no_command_an_unknown_one_and_a_bad_value():
    bare = run()
    assert "Commands:" in bare.out + bare.err
    assert "No such command" in refusal_of("trian")
    assert "Invalid value" in refusal_of("serve", "model", "--port", "many")


def test_a_command_gets_what_its_signature_and_its_decorator_name():
    calls = []

    @declared("overrides", "force")
    def tidy(data: str, *, rounds: Annotated[int, Ge(1)] = 3, tags: Sequence[str] = (), reading, **shared):
        """Tidy the data.

        Args:
            tags (TAG): Leave this
                as it is.
        """
        calls.append((data, rounds, tags, reading.labels.rename, shared))

    own_app = typer.Typer(rich_markup_mode=None)
    own_app.command()(tidy)
    runner = CliRunner()
    runner.invoke(own_app, ["in"])
    runner.invoke(own_app, ["in", "--tag", "a", "--tag", "b", "--rename", "A=B", "-o", "x=1", "--force"])
    assert runner.invoke(own_app, ["in", "--rounds", "0"]).exit_code == 2
    assert calls == [
        ("in", 3, (), {}, {"overrides": {}, "force": False}),
        ("in", 3, ["a", "b"], {"A": "B"}, {"overrides": {"x": 1}, "force": True}),
    ]
    shown = " ".join(runner.invoke(own_app, ["--help"]).output.split())
    assert "--tag TAG Leave this as it is. Repeatable." in shown
    assert "Args:" not in shown
