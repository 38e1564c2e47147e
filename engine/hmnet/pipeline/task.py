"""One request's options, applied to a model."""

import weakref

from hmnet.lm.language_model import LanguageModel
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.pipeline.customising import acoustics_for, language_model_for
from hmnet.search.effort import TRADES
from hmnet.search.settings import SearchSettings
from hmnet.text import Writing
from hmnet.text.verbatim import Verbatim

# In a grammar or a transcript few paths compete, and the right one must not be lost to a misread word.
_CLOSED_SEARCH = {"beam": 50, "word_beam": 50, "word_cost": 0}


class Task:
    """What to search with, and how to write the words. Making one checks the options against the model.

    A grammar's language model grows as it is searched, so searches that run at the same time need a task each.
    """

    def __init__(self, model: Model, options: Options, language_model: LanguageModel | None = None) -> None:
        self.model = model
        self.options = options
        self.decoding = model.decoding(options.unit)
        self.language_model = language_model or language_model_for(model, options)
        self.front_end, self.scorer, self.voices = acoustics_for(model, options)
        self.search_settings = self._search_settings()
        self.writing = self._writing()
        self.label_phones = model.writing.ipa if options.phone_labels == "ipa" else list
        self.label_phones(())  # refuses now what it would refuse later
        if options.grammar is not None:
            weakref.finalize(self, self.language_model.release)

    def _search_settings(self) -> SearchSettings:
        settings = TRADES[self.options.effort].apply(self.decoding.search)
        if self.language_model.closed:
            settings = settings.model_copy(update=_CLOSED_SEARCH)
        if self.options.grammar is not None:
            for_grammars = {
                "duration_weight": settings.grammar_duration_weight,
                "worst_pause": self.model.card.noise_cost / self.model.frame_rate,
            }
            settings = settings.model_copy(update=for_grammars)
        return settings

    def _writing(self) -> Writing:
        if self.language_model.closed:
            return Verbatim(self.model.writing)
        if self.options.unit == "phones":
            return Writing()
        return self.model.writing
