"""The papers' other front-ends, scorers and ways to adapt, registered under their names in `model.json`."""

# By `analysis.kind`. See `hmnet.frontend.spectra.BandProcessor`.
FRONT_ENDS = dict.fromkeys(("plp", "rasta", "msg", "plp+rasta+msg"), "hmnet.classic.auditory:Auditory")

# By `scorer.kind`. See `hmnet.model.card.RegisteredScorer`.
SCORERS = {
    "fuzzy-vq": "hmnet.classic.fuzzy_vq:FuzzyVq",
    "hybrid": "hmnet.classic.hybrid:Hybrid",
}

# By `scorer.kind`. See `hmnet.adaptation.fitting.Adapter`.
ADAPTERS = {
    "fuzzy-vq": "hmnet.classic.codebook_mapping:ADAPTER",
    "hybrid": "hmnet.classic.segment_mapping:ADAPTER",
}
