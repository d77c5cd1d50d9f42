import gc

import pytest

# Starting a simulator makes millions of long-lived objects, and the default threshold scans them again and again.
gc.set_threshold(200_000, 50, 100)
pytest.register_assert_rewrite("support", "sim.contract.scenarios")
