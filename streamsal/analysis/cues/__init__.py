"""The cues whose weighted sum is the log-odds of saliency, one a file."""

from streamsal.analysis.cues import (
    bayes,
    bias,
    chosen,
    contrast,
    memory,
    motion,
    network,
    people,
    regions,
    second_look,
    stillness,
)

# Within a stage, cues are measured in this order, and each may read those before it.
CUES = (
    contrast.CUE,
    bias.CUE,
    motion.CUE,
    stillness.CUE,
    people.CUE,
    network.CUE,
    regions.CUE,
    memory.CUE,
    second_look.CUE,
    chosen.CUE,
    bayes.CUE,
)
