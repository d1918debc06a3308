class BenchError(Exception):
    """A measurement failed or cannot be trusted."""


class MissingPeerError(Exception):
    """Something to compare with is not on this machine. Its rows are skipped."""
