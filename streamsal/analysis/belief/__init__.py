"""The ordered stage's maps: from an observation and the past to saliency and object labels."""
