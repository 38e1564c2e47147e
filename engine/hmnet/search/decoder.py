"""The search as the pipeline uses it: one segment after another."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from hmnet._util.arrays import Floats, Ints, Records
from hmnet.lm.language_model import LanguageModel
from hmnet.lm.transcript import Transcript
from hmnet.search import beam, traceback
from hmnet.search.graph import Graph
from hmnet.search.lattice import NO_WORD, Lattice
from hmnet.search.memory import JOIN, PAUSE, PHONE, WORD, SearchMemory
from hmnet.search.settings import SearchSettings

# A back-pointer table that is crowded at this size thins its lattice before it grows again.
_LARGE_TABLE = 100_000
_LATTICE_THINNING = 0.7
_LEAST_LATTICE_BEAM = 0.1


class PartialPath(NamedTuple):
    """The best path so far."""

    labels: list[int]  # of its words
    stable_count: int  # how many of them every live path shares
    pause_frames: int  # for how long it has been pausing


class _Ends(NamedTuple):
    """The joins at which a path could stop now."""

    joins: Ints
    costs: Floats  # of the whole path
    final_costs: Floats  # the part of those that is for stopping


class _ShortAnswer(NamedTuple):
    """A segment's scores, for as long as it holds little speech."""

    speech_frames_left: int
    blocks: tuple[Floats, ...] = ()

    def extended(self, scores: Floats, speech_frames: int) -> "_ShortAnswer":
        left = self.speech_frames_left - speech_frames
        if left <= 0:
            return _ShortAnswer(0)
        return _ShortAnswer(left, (*self.blocks, scores.copy()))


class Decoder:
    """A beam search over one segment at a time, in one or more voice sets."""

    def __init__(
        self, graph: Graph, language_model: LanguageModel, settings: SearchSettings, voices: Sequence[int]
    ) -> None:
        self.graph = graph
        self.language_model = language_model
        self.settings = settings
        self._all_voices = list(voices)
        self._memory = SearchMemory.allocate(settings)
        self._header = self._memory.header[0]
        self._header["restart_cost"] = self._restart_cost()
        self.restart()

    def restart(self) -> None:
        """Begin a new segment."""
        self.frame = 0
        self.voices = self._all_voices  # those that still have a token
        self._lattice_beam = self.settings.lattice_beam
        self._pause_discounts: list[float] = []
        self._pause_costs: list[float] = []
        self._short_answer = _ShortAnswer(self.settings.short_answer_frames)
        self.language_model.restart()
        beam.begin(self._memory, self.language_model.trees, self.language_model.start, self.graph.starts[self.voices])
        self._expand_states()

    def advance(self, scores: Floats) -> None:
        """Search log-likelihoods, shaped (frames, states)."""
        peaks = scores.max(axis=1)
        self.frame += len(scores)
        if self.settings.worst_pause is not None:
            scores = self._floor_pause_scores(scores, peaks - self.settings.worst_pause * self.settings.lm_weight)
        elif self.language_model.closed:
            pause_scores = scores[:, self._pause_columns(scores)].max(axis=1)
            self._pause_costs += ((peaks - pause_scores) / self.settings.lm_weight).tolist()
        while True:
            searched = beam.advance(self._memory, self.language_model.trees, self.graph, scores, peaks)
            expanded = self._expand_states()
            if searched == len(scores):
                break
            if not expanded:
                self._make_room()
            scores = scores[searched:]
            peaks = peaks[searched:]
        if len(self.voices) > 1 and self.frame:
            live_bits = traceback.live_voices(self._memory, self.graph.paths_per_voice)
            self.voices = [voice for voice in self.voices if live_bits & (1 << voice)]

    def advanced_copy(self, scores: Floats) -> Self:
        """Return a copy that has gone on through more frames. This search stays where it is."""
        other = copy(self)
        other._memory = self._memory.copy()
        other._header = other._memory.header[0]
        other._pause_discounts = self._pause_discounts.copy()
        other._pause_costs = self._pause_costs.copy()
        other.advance(scores)
        return other

    def is_pause(self, scores: Floats) -> bool:
        """Tell whether a pause is the best state in each of these frames."""
        best_states = set(scores.argmax(axis=1).tolist())
        return best_states <= set(self.graph.pause_columns.tolist())

    def partial_traceback(self, commit_before: int | None) -> PartialPath:
        """Return the best path. Its words that ended before frame `commit_before` are made final: their rivals go."""
        if commit_before is not None:
            traceback.collect_garbage(self._memory, self._lattice_beam)  # committing visits every back-pointer
        backpointers = self._memory.backpointers
        path, last = traceback.best_token(self._memory)
        words = traceback.trace_words(backpointers, last)
        stable_count = 0 if commit_before is None else traceback.commit(self._memory, words, commit_before)
        pause_frames = 0
        if path % self.graph.paths_per_voice == self.graph.pause:
            pause_frames = self._silent_frames(self.frame - int(backpointers["frame"][last]))
        return PartialPath(backpointers["label"][words].tolist(), stable_count, pause_frames)

    def pauses_before_words(self) -> list[int]:
        """Return the frames of pause before each word of the best path, timed as a lattice would time them."""
        path = self._memory.backpointers[self._best_backpointers()]
        kinds = path["kind"]
        delay = self.graph.delay
        phone_ends = np.concatenate([[0], path["frame"][kinds == PHONE], np.full(delay, self.frame)])[delay:]
        durations = np.diff(phone_ends, prepend=phone_ends[0])  # by the number of phones read; 0 for none
        paused = np.where(kinds == PAUSE, durations[np.cumsum(kinds == PHONE)], 0)
        frames: list[int] = np.diff(np.cumsum(paused)[kinds == WORD], prepend=0).tolist()
        return frames

    def speech_start(self) -> int:
        """Return the frame at which the best path first leaves the pause."""
        path = self._memory.backpointers[self._best_backpointers()]
        is_pause = path["label"] % self.graph.paths_per_voice == self.graph.pause
        first_spoken = ((path["kind"] == PHONE) & ~is_pause).argmax()
        return int(path["frame"][max(first_spoken - 1, 0)])

    @property
    def may_commit(self) -> bool:
        """Whether words can be final before the segment ends."""
        return not self.language_model.closed and not self.settings.second_weight

    @property
    def floored_frames(self) -> int:
        """In how many frames a grammar's pause has fitted no better than it fits speech."""
        return int(np.count_nonzero(self._pause_discounts))

    def may_end(self) -> bool:
        """Tell whether the best path, or one about as good, has reached the end of a sentence."""
        best = self._boundaries["cost"].min(initial=np.inf)
        return bool((self._sentence_ends().costs < best + self.settings.lattice_beam).any())

    def finish(self) -> Lattice:
        """End the segment. If no path reaches the end of a sentence, the lattice holds the best path so far."""
        ends = self._sentence_ends()
        complete = bool(np.isfinite(ends.costs).any())
        if not complete:
            ends = self._last_join_of_best_path()

        extra_costs = np.full(self._header["backpointer_count"], np.inf, np.float32)
        extra_costs[ends.joins] = ends.costs - ends.costs.min()
        kept = np.flatnonzero(extra_costs[ends.joins] <= self._lattice_beam)
        kept = kept[np.argsort(ends.costs[kept], kind="stable")]
        new_numbers = traceback.prune_backpointers(self._memory, extra_costs, self._lattice_beam)
        return Lattice(
            backpointers=self._memory.backpointers[: self._header["backpointer_count"]].copy(),
            ends=new_numbers[ends.joins[kept]],
            final_costs=ends.final_costs[kept],
            frames=self.frame,
            delay=self.graph.delay,
            complete=complete,
            pause_discounts=self._pause_discounts,
            pause_costs=self._pause_costs,
        )

    def with_unfloored_cost(self, lattice: Lattice) -> Lattice:
        """Align the sentence that was just finished again, with no floor under pauses, if it was a short answer.

        The floor lets a path skip the sounds that fit badly, and in a short word those may be most of them.
        """
        words = [[self.language_model.entry(step.label)] for step in lattice.best_path() if step.label != NO_WORD]
        if not (words and lattice.complete and self._short_answer.blocks):
            return lattice
        settings = self.settings.model_copy(update={"worst_pause": None})
        aligner = Decoder(self.graph, Transcript(words, self.language_model.phone_set), settings, self.voices)
        for scores in self._short_answer.blocks:
            aligner.advance(scores)
        aligned = aligner.finish()
        if not aligned.complete:
            return lattice
        path = [*aligned.leading_pause(), *aligned.best_path()]
        return replace(lattice, unfloored_cost=sum(sum(step.costs) for step in path))

    def voice_of(self, lattice: Lattice) -> int:
        """Return the voice set of the best path of a lattice that this search has just finished."""
        best = lattice.backpointers[lattice.best_backpointers]
        paths = best["label"][best["kind"] == PHONE]
        return int(paths[0]) // self.graph.paths_per_voice if len(paths) else self.voices[0]

    @property
    def _boundaries(self) -> Records:
        return self._memory.boundaries[: self._header["boundary_count"]]

    def _restart_cost(self) -> float:
        """A grammar or a transcript is one sentence, however many pauses it has."""
        if self.language_model.closed or self.settings.sentence_pause_cost is None:
            return np.inf
        return self.settings.sentence_pause_cost - self.settings.pause_cost

    def _best_backpointers(self) -> Ints:
        _, last = traceback.best_token(self._memory)
        return traceback.trace_back(self._memory.backpointers, last)

    def _sentence_ends(self) -> _Ends:
        boundaries = self._boundaries
        boundaries = boundaries[self.graph.final[boundaries["context"]] & (boundaries["may_pause"] > 0)]
        states = boundaries["state"].tolist()
        final_costs = np.array([self.language_model.final_cost(state) for state in states], np.float32)
        return _Ends(boundaries["backpointer"], boundaries["cost"] + final_costs, final_costs)

    def _last_join_of_best_path(self) -> _Ends:
        path = self._best_backpointers()
        joins = path[self._memory.backpointers["kind"][path] == JOIN]
        no_cost = np.zeros(1, np.float32)
        return _Ends(joins[-1:], no_cost, no_cost)

    def _pause_columns(self, scores: Floats) -> Ints:
        columns = self.graph.pause_columns
        scored = columns < scores.shape[1]  # a profile, or the least effort, scores one voice set
        return np.asarray(columns[scored])

    def _floor_pause_scores(self, scores: Floats, floors: Floats) -> Floats:
        """Raise the pause's scores to the floors, and note by how much, so that the result can show its true cost."""
        columns = self._pause_columns(scores)
        shortfalls = np.maximum(floors - scores[:, columns].max(axis=1), 0)
        self._pause_discounts += (shortfalls / self.settings.lm_weight).tolist()
        self._short_answer = self._short_answer.extended(scores, int(np.count_nonzero(shortfalls)))
        floored = scores.copy()
        floored[:, columns] = np.maximum(scores[:, columns], floors[:, None])
        return floored

    def _silent_frames(self, pause_frames: int) -> int:
        """Return how many of the last frames of a pause are silence, and not speech that the floor let through."""
        if self.settings.worst_pause is not None:
            for frames, discount in enumerate(islice(reversed(self._pause_discounts), pause_frames)):
                if discount > self.settings.worst_pause:
                    return frames
        return pause_frames

    def _expand_states(self) -> bool:
        """Have the language model build the trees that the next frame needs. Tell whether there were any."""
        if not self._header["needs_expansion"]:
            return False
        self.language_model.expand(self._boundaries["state"].tolist())
        self._header["needs_expansion"] = False
        return True

    def _make_room(self) -> None:
        """Drop dead back-pointers. If the table stays crowded, thin the lattice or let the table grow."""
        traceback.collect_garbage(self._memory, self._lattice_beam)
        table = self._memory.backpointers
        if self._header["backpointer_count"] <= len(table) // 2:
            return
        if len(table) > _LARGE_TABLE and self._lattice_beam > _LEAST_LATTICE_BEAM:
            self._lattice_beam *= _LATTICE_THINNING
        else:
            self._memory = self._memory._replace(backpointers=np.concatenate([table, np.empty_like(table)]))
