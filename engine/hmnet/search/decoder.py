"""One search through one segment after another."""

from collections.abc import Sequence
from copy import copy
from itertools import islice

import numpy as np

from hmnet._util.arrays import Floats, Ints
from hmnet.lm.language_model import LanguageModel
from hmnet.search import beam, traceback
from hmnet.search.graph import Graph
from hmnet.search.lattice import Lattice
from hmnet.search.settings import SearchSettings
from hmnet.search.tokens import JOIN, PHONE, Workspace, allocate


class Decoder:
    def __init__(self, graph: Graph, language: LanguageModel, settings: SearchSettings, voices: Sequence[int]) -> None:
        self.graph, self.language_model, self.settings, self._all_voices = graph, language, settings, list(voices)
        self._work = allocate(settings)
        self._head = self._work.head[0]
        self.restart()

    def restart(self) -> None:
        language = self.language_model
        language.restart()
        self.frame, self.voices = 0, self._all_voices
        self._lattice_beam, self._forgiven = self.settings.lattice_beam, list[float]()
        beam.begin(self._work, language.shared, language.own, language.start, self.graph.starts[self.voices])
        self._expand()

    def advance(self, scores: Floats) -> None:
        """Search frames of log-likelihoods. Costs count from each frame's best state, so they stay small."""
        graph, language, peaks = self.graph, self.language_model, scores.max(axis=1)
        self.frame += len(scores)
        if self.settings.worst_pause is not None:
            scores = self._forgive_pauses(scores, peaks - self.settings.worst_pause * self.settings.lm_weight)
        while True:
            done = beam.advance(self._work, language.shared, language.own, graph.paths, graph.moves, scores, peaks)
            expanded = self._expand()
            if done == len(scores):
                break
            if not expanded:
                self._make_room()
            scores, peaks = scores[done:], peaks[done:]
        if len(self.voices) > 1 and self.frame:
            alive = traceback.live_voices(self._work, graph.paths_per_voice)
            self.voices = [voice for voice in self.voices if alive >> voice & 1]

    def advanced_copy(self, scores: Floats) -> "Decoder":
        """Return a copy that has gone on through more frames. This search stays where it is."""
        scout = copy(self)
        scout._work = Workspace(*(np.frombuffer(bytearray(part.data), part.dtype) for part in self._work))
        scout._head, scout._forgiven = scout._work.head[0], self._forgiven.copy()
        scout.advance(scores)
        return scout

    def is_pause(self, scores: Floats) -> bool:
        """Tell whether a pause is the best state in each of these frames."""
        return set(scores.argmax(axis=1).tolist()) <= set(self.graph.pause_columns.tolist())

    def partial_traceback(self, commit_before: int | None) -> tuple[list[int], int, int]:
        """Return the best path's word labels, how many are settled, and for how many frames it has been pausing.

        Words that ended before frame `commit_before` are made final by dropping their rivals.
        """
        if commit_before is not None:
            traceback.sweep(self._work, self._lattice_beam)  # committing visits every mark
        marks = self._work.marks
        path, last = traceback.best_token(self._work)
        words = traceback.trace(marks, last, True)
        settled = 0 if commit_before is None else traceback.commit(self._work, words, commit_before)
        pause = self.frame - int(marks["frame"][last]) if path % self.graph.paths_per_voice == self.graph.pause else 0
        if self.settings.worst_pause is not None:  # speech that a pause was let off for does not count as silence
            recent = enumerate(islice(reversed(self._forgiven), pause))
            pause = next((frames for frames, cost in recent if cost > self.settings.worst_pause), pause)
        return marks["label"][words].tolist(), settled, pause

    def speech_start(self) -> int:
        """Return the frame at which the best path first leaves the pause."""
        path = self._work.marks[traceback.trace(self._work.marks, traceback.best_token(self._work)[1], False)]
        spoken = (path["kind"] < JOIN) & (path["label"] % self.graph.paths_per_voice != self.graph.pause)
        return int(path["frame"][max(spoken.argmax() - 1, 0)])

    def finish(self) -> Lattice:
        """End the segment. If no path reaches the end of a sentence, the lattice holds the best path so far."""
        work, (marks, totals, final_costs) = self._work, self._ends()
        complete = bool(np.isfinite(totals).any())
        if not complete:
            path = traceback.trace(work.marks, traceback.best_token(work)[1], False)
            marks = path[work.marks["kind"][path] == JOIN][-1:]
            totals = final_costs = np.zeros(1, np.float32)
        slack = np.full(self._head["marks"], np.inf, np.float32)
        slack[marks] = totals - totals.min()
        near = np.flatnonzero(slack[marks] <= self._lattice_beam)
        near = near[np.argsort(totals[near], kind="stable")]
        places = traceback.compact(work, slack, self._lattice_beam)
        kept = work.marks[: self._head["marks"]].copy()
        return Lattice(
            kept, places[marks[near]], final_costs[near], self.frame, self.graph.delay, complete, self._forgiven
        )

    def voice_of(self, lattice: Lattice) -> int:
        """Return the voice set of the best path of a lattice that this search has just finished."""
        marks = lattice.marks[lattice.best_marks]
        paths = marks["label"][marks["kind"] == PHONE]
        return int(paths[0]) // self.graph.paths_per_voice if len(paths) else self.voices[0]

    @property
    def may_commit(self) -> bool:
        """Whether words can be final before the segment ends."""
        return not self.language_model.closed and not self.settings.second_weight

    def may_end(self) -> bool:
        """Tell whether the best path, or one about as good, has reached the end of a sentence."""
        best = self._work.boundaries["cost"][: self._head["boundaries"]].min(initial=np.inf)
        return bool((self._ends()[1] < best + self.settings.lattice_beam).any())

    def _forgive_pauses(self, scores: Floats, floors: Floats) -> Floats:
        """Raise the pause's scores to the floors, and note by how much, so that the result can show its true cost."""
        scores, columns = scores.copy(), self.graph.pause_columns
        columns = columns[columns < scores.shape[1]]  # a profile, or the least effort, scores one voice set
        self._forgiven += (np.maximum(floors - scores[:, columns].max(axis=1), 0) / self.settings.lm_weight).tolist()
        scores[:, columns] = np.maximum(scores[:, columns], floors[:, None])
        return scores

    def _ends(self) -> tuple[Ints, Floats, Floats]:
        """Return the joins at which a path could stop now, their total costs, and the part of those for stopping."""
        ends = self._work.boundaries[: self._head["boundaries"]]
        ends = ends[self.graph.final[ends["context"]] & (ends["may_pause"] > 0)]
        final_costs = np.array([self.language_model.final_cost(state) for state in ends["state"].tolist()], np.float32)
        return ends["trail"], ends["cost"] + final_costs, final_costs

    def _expand(self) -> bool:
        if not self._head["unexpanded"]:
            return False
        self.language_model.expand(self._work.boundaries["state"][: self._head["boundaries"]].tolist())
        self._head["unexpanded"] = 0
        return True

    def _make_room(self) -> None:
        """Sweep the trail. If it stays crowded, thin the lattice; only what the best paths need makes it grow."""
        work = self._work
        traceback.sweep(work, self._lattice_beam)
        if self._head["marks"] > len(work.marks) // 2:
            if len(work.marks) > 100_000 and self._lattice_beam > 0.1:
                self._lattice_beam *= 0.7
            else:
                self._work = work._replace(marks=np.concatenate([work.marks, np.empty_like(work.marks)]))
