"""For bots: the only package that imports Pipecat."""
