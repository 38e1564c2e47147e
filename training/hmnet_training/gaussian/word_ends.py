"""Choosing the phones that get a second version for the ends of words."""

from collections import Counter
from pathlib import Path

from hmnet.lm.word_ends import WORD_END
from hmnet.model.card import MAX_PHONES
from hmnet_training.corpus.shards import Corpus, load_clips
from hmnet_training.jobs import each, total

_LEAST_USES = 10  # of each version


def with_word_ends(corpus: Corpus) -> Corpus:
    uses = total(each(_count_uses, corpus.shards))
    candidates = Counter[str]()
    for phone in corpus.phones:
        fewer_uses = min(uses[phone], uses[phone + WORD_END])
        if fewer_uses >= _LEAST_USES:
            candidates[phone + WORD_END] = fewer_uses
    room = MAX_PHONES - len(corpus.phones)
    chosen = sorted(phone for phone, _ in candidates.most_common(room))
    return corpus._replace(phones=(*corpus.phones, *chosen))


def _count_uses(shard: Path) -> Counter[str]:
    uses = Counter[str]()
    for clip in load_clips(shard):
        if not clip.utterance.text:  # phones alone do not show where words end
            continue
        for variants in clip.words:
            *inner, last = variants[0].phones
            uses.update(inner)
            uses[last + WORD_END] += 1
    return uses
