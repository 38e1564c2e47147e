"""Importing this module registers the package's methods, by the names that recipes use."""

from hmnet_training.classic.criteria import DecisionTree, OriginalSss
from hmnet_training.classic.fuzzy_vq import train_fuzzy_vq
from hmnet_training.classic.half_syllables import half_syllable_hmnet
from hmnet_training.classic.hybrid import train_hybrid
from hmnet_training.classic.settings import FuzzyVqSettings, HybridSettings
from hmnet_training.classic.splitting import grow_by_splitting
from hmnet_training.registry import FIXED_TOPOLOGIES, MIXTURE_GROWTH, SCORERS, SPLIT_CRITERIA, ScorerFamily

SCORERS.register("fuzzy_vq", ScorerFamily(FuzzyVqSettings, train_fuzzy_vq))
SCORERS.register("hybrid", ScorerFamily(HybridSettings, train_hybrid))
FIXED_TOPOLOGIES.register("half-syllables", half_syllable_hmnet)
SPLIT_CRITERIA.register("sss", lambda shards, model, distances: OriginalSss(shards, model))
SPLIT_CRITERIA.register("tree", lambda shards, model, distances: DecisionTree(distances))
MIXTURE_GROWTH.register("splitting", grow_by_splitting)
MIXTURE_GROWTH.register("variance", grow_by_splitting)
