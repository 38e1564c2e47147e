from typing import Literal

import typer
from pydantic import create_model
from typer.testing import CliRunner

from hmnet.options import Settings
from hmnet_cli import settings_flags


def test_a_new_setting_becomes_a_flag(monkeypatch):
    extended = create_model(
        "Extended", __base__=Settings, group_size=(Literal["auto"] | int | None, None), loud=(bool, True)
    )
    monkeypatch.setattr(settings_flags, "Settings", extended)
    found = []

    @settings_flags.settings_flags()
    def command(**settings):
        found.append(extended(**{name: value for name, value in settings.items() if value is not None}))

    app = typer.Typer()
    app.command()(command)
    for arguments in ("--group-size 3 --no-loud --max-segment 9", "--group-size auto --effort fast", ""):
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert found == [
        extended(group_size=3, loud=False, max_segment=9),
        extended(group_size="auto", effort="fast"),
        extended(),
    ]
