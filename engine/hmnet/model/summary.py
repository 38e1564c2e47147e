"""Summarising a model's folder for a list of models."""

from pathlib import Path

from hmnet.errors import ModelError
from hmnet.model.loading import read_card
from hmnet.summary import Summary


def summarize(folder: Path, default_model: str) -> Summary:
    summary = Summary(name=folder.name, default=folder.name == default_model)
    try:
        card = read_card(folder)
    except ModelError as error:
        return summary.model_copy(update={"error": str(error)})
    needed = card.scorer.pretrained if card.scorer.kind == "network" else None
    fields = card.model_dump(include={"description", "language", "accuracy"})
    fields |= {"version": card.version, "units": list(card.units), "voices": list(card.voices)}
    return summary.model_copy(update=fields | {"download": needed and needed.repository})
