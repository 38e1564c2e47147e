"""One request's options, applied to a model."""

import weakref

from hmnet.acoustic.neural.languages import OTHER_LANGUAGE
from hmnet.lm.language_model import LanguageModel
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.pipeline.customising import acoustics_for, language_model_for
from hmnet.pipeline.request import Request
from hmnet.search.effort import TRADES
from hmnet.search.lattice import Lattice
from hmnet.search.rejection import is_outside_grammar, is_silence
from hmnet.search.settings import SearchSettings
from hmnet.text import Writing
from hmnet.text.verbatim import Verbatim

# In a grammar or a transcript few paths compete, and the right one must not be lost to a misread word.
_CLOSED_SEARCH = {"beam": 50, "word_beam": 50, "word_cost": 0}
# A rejected short answer is aligned again, for a more lenient test. Each choice that a grammar offers is another
# chance for other speech to pass it, so only grammars with few have it.
_SHORT_ANSWER_SECONDS = 0.8
_FEW_FIRST_WORDS = 10


class Task:
    """What to search with in one language, and how to write the words. Making one checks the options against the model.

    A grammar's language model grows as it is searched, so searches that run at the same time need a task each.
    """

    def __init__(
        self, model: Model, options: Options, language_model: LanguageModel | None = None, language: str | None = None
    ) -> None:
        """Without a `language`, the task is in the one that the request starts with."""
        self.requested = Request(model, options)
        self.identifies_language = language_model is None and self.requested.languages_compete
        model, options = self.requested.in_language(language or self.requested.first_language)
        self.model = model
        self.options = options
        self._in_other_languages: dict[str, Task] = {}
        self.decoding = model.decoding(options.unit)
        self.language_model = language_model or language_model_for(model, options)
        self.front_end, self.scorer, self.voices = acoustics_for(model, options)
        self.search_settings = self._search_settings()
        self.writing = self._writing()
        self.label_phones = model.writing.ipa if options.phone_labels == "ipa" else list
        self.label_phones(())  # refuses now what it would refuse later
        if options.grammar is not None:
            weakref.finalize(self, self.language_model.release)

    def in_language(self, language: str) -> "Task":
        """Return the request's task for a language. Speech in one that the model lacks is searched with this one."""
        if language in (self.model.card.language, OTHER_LANGUAGE):
            return self
        if language not in self._in_other_languages:
            self._in_other_languages[language] = Task(*self.requested, language=language)
        return self._in_other_languages[language]

    def rejects(self, lattice: Lattice) -> bool:
        """Tell whether a segment is no sentence of the grammar."""
        card = self.model.card
        return self.language_model.closed and is_outside_grammar(lattice, card.rejection_threshold, card.noise_cost)

    def is_silence(self, lattice: Lattice) -> bool:
        return is_silence(lattice, self.model.card.noise_cost)

    def _search_settings(self) -> SearchSettings:
        settings = TRADES[self.options.effort].apply(self.decoding.search)
        if self.language_model.closed:
            settings = settings.model_copy(update=_CLOSED_SEARCH)
        if self.options.grammar is not None:
            for_grammars = {
                "duration_weight": settings.grammar_duration_weight,
                "worst_pause": self.model.card.noise_cost / self.model.frame_rate,
            }
            if self.language_model.first_word_count <= _FEW_FIRST_WORDS:
                for_grammars["short_answer_frames"] = round(_SHORT_ANSWER_SECONDS * self.model.frame_rate)
            settings = settings.model_copy(update=for_grammars)
        return settings

    def _writing(self) -> Writing:
        if self.language_model.closed:
            return Verbatim(self.model.writing)
        if self.options.unit == "phones":
            return Writing()
        return self.model.writing
