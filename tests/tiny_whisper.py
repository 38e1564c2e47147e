"""A two-pass model small enough for tests: a bundled model, and then openai/whisper-tiny."""

import json

STAGE = {
    "kind": "attention",
    "repository": "openai/whisper-tiny",
    "checksum": "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
    "max_cost": 100,  # as turbo allows
}


def write_two_pass_model(models, name="two-pass", base="ja-neural", **stage):
    folder = models / name
    folder.mkdir(parents=True)
    card = {"name": name, "base": base, "stages": [STAGE | stage, {"kind": "written-form"}]}
    (folder / "model.json").write_text(json.dumps(card))
    return folder
