import signal

import matplotlib
from hypothesis import settings

# A shell starts background jobs with Ctrl-C ignored, and their children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_xdist_setupnodes():
    """QuantEcon fills Numba's cache as it is imported. Workers that do so at once corrupt it."""
    import quantecon  # noqa: F401
