"""The rows of the Markdown tables in docs/performance.md."""


def heading(title):
    print(f"\n## {title}\n")
    row("Operation", "Baseline", "Result", "Target")
    print("|---|---|---|---|", flush=True)


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def duration(ms):
    return f"{figure(ms / 1000)} s" if ms >= 1000 else f"{figure(ms)} ms"


def judged(result, *, met):
    return result if met else f"**{result}**"


def as_fast(operation, ms, baseline, baseline_ms, *, at_least):
    ratio = baseline_ms / ms
    result = judged(f"{figure(ratio)}× as fast", met=ratio >= at_least)
    _compared(operation, ms, baseline, baseline_ms, result, f"≥ {at_least}×")


def as_long(operation, ms, baseline, baseline_ms, *, at_most):
    ratio = ms / baseline_ms
    result = judged(f"{figure(ratio)}× as long", met=ratio <= at_most)
    _compared(operation, ms, baseline, baseline_ms, result, f"≤ {at_most}×")


def within(operation, ms, *, limit_ms):
    row(operation, "", judged(duration(ms), met=ms <= limit_ms), f"≤ {limit_ms / 1000:g} s")


def share(operation, amount, baseline, fraction, *, at_most):
    result = judged(f"{figure(100 * fraction)}%", met=fraction <= at_most)
    row(operation, baseline, f"{amount}, {result}", f"≤ {at_most:.0%}")


def _compared(operation, ms, baseline, baseline_ms, result, target):
    row(operation, f"{baseline}: {duration(baseline_ms)}", f"{duration(ms)}, {result}", target)
