"""Park and Yu's windowed Bayesian saliency, with the other cues as its prior. In log-odds."""

from streamsal.analysis.cues.cue import Cue, Stage
from streamsal.analysis.measure import MeasuredFrame, Measurer
from streamsal.analysis.pixels.bayes import bayes
from streamsal.analysis.pixels.odds import log_odds, probability
from streamsal.analysis.shot import Shot
from streamsal.core.arrays import Map

_DOUBT = 0.01  # Colour alone is never surer than this.


def measure(frame: MeasuredFrame, shot: Shot, measurer: Measurer) -> Map | float:
    settings = measurer.config.bayes
    if not settings.enabled:
        return 0.0
    prior, fixed = probability(shot.cues.odds(without="bayes")), settings.fixed_prior
    posterior = bayes(frame.palette, prior, settings.step, weighted=True, fixed_prior=fixed)
    return log_odds(posterior, _DOUBT)


CUE = Cue("bayes", Stage.POSTERIOR, measure)
