import gc
import signal

import pytest

# Starting a simulator makes millions of long-lived objects, and the default threshold scans them again and again.
gc.set_threshold(200_000, 50, 100)
# Started in the background by a script, this process and its children would ignore the Ctrl+C that some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)
pytest.register_assert_rewrite("support", "sim.contract.scenarios")
