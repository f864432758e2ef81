"""Stands in for Pipecat 1.19's native audio resampler, which calls without audio never use."""


class Resampler: ...


class StreamResampler: ...
