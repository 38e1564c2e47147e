"""An evaluation as one HTML page that needs no other file."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np

from hmnet.errors import InputError
from hmnet.model.model import Model
from hmnet.pipeline.customising import reader_for
from hmnet_training.evaluation import statistics
from hmnet_training.evaluation.evaluate import Evaluation, reference_units
from hmnet_training.evaluation.scoring import align
from hmnet_training.evaluation.statistics import Group

_LEAST_SPEAKERS = 3  # with fewer, each recording is a point
_SHOWN = 20


class Plot(NamedTuple):
    """A scatter plot of accuracy against a likely cause of errors."""

    title: str
    points: list[tuple[float, float, Group]]  # the cause, the accuracy, and whose they are

    @property
    def correlation(self) -> float | None:
        values = np.array([point[:2] for point in self.points])
        return float(np.corrcoef(values.T)[0, 1]) if values.std(axis=0).all() else None

    def extent(self, axis: int) -> tuple[float, float]:
        values = np.array([point[:2] for point in self.points])[:, axis]
        margin = 0.08 * np.ptp(values) or 1
        return values.min() - margin, values.max() + margin


def report(title: str, evaluation: Evaluation, model: Model, rival: Evaluation | None = None) -> str:
    model = model.in_language(evaluation.language)
    outcomes = evaluation.outcomes
    speakers = statistics.grouped(outcomes, lambda outcome: outcome.utterance.speaker)
    points = speakers
    if len(speakers) < _LEAST_SPEAKERS:
        points = [Group(outcome.utterance.id, [outcome]) for outcome in outcomes]
    worst = [outcome for outcome in outcomes if outcome.errors.total]
    worst.sort(key=lambda outcome: (-outcome.errors.percent, -outcome.errors.total))
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.get_template("report.html").render(
        title=title,
        evaluation=evaluation,
        language=model.card.language,
        totals=[Group(each.model, each.outcomes) for each in (evaluation, rival) if each],
        comparison=rival and statistics.compare(outcomes, rival.outcomes),
        genders=statistics.grouped(outcomes, lambda outcome: outcome.utterance.gender),
        speakers=speakers,
        plots=[plot for plot in _plots(points, model) if plot.points],
        confusions=statistics.confusions(outcomes).most_common(_SHOWN),
        worst=[(outcome, align(outcome.reference, outcome.hypothesis)) for outcome in worst[:_SHOWN]],
    )


def _plots(groups: Sequence[Group], model: Model) -> list[Plot]:
    reader = reader_for(model)
    rate_unit = "phones" if model.writing.separator else model.writing.syllable_tier
    plots = [Plot(f"{rate_unit.capitalize()} per second", []), Plot("Triphones unseen in training, %", [])]
    for group in groups:
        phones = []
        outcomes = []
        for outcome in group.outcomes:
            with suppress(InputError):  # a word that the model cannot read
                phones.append(reference_units(outcome.utterance, "phones", model.writing, reader))
                outcomes.append(outcome)
        causes = statistics.speaking_rate(phones, outcomes, model), statistics.unseen_triphones(phones, model)
        for plot, cause in zip(plots, causes, strict=True):
            if np.isfinite(cause):
                plot.points.append((cause, 100 - group.errors.percent, group))
    return plots
