"""The product, timed beside what a team would use without it. See docs/performance.md."""
