"""Counts the torch operations of a block, and finds those that would make the host wait for a GPU."""

import contextlib
import traceback
from collections import Counter

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

# The first group returns a value to Python. The size of the second's result depends on the data.
WAITING = {"_local_scalar_dense", "is_nonzero", "equal", "allclose", "item"} | {
    *("nonzero", "masked_select", "_unique", "_unique2", "unique_dim", "unique_consecutive", "bincount")
}


class Tally:
    def __init__(self):
        self.operations = Counter()
        self.waits = []

    def wait(self, name):
        frames = [frame for frame in traceback.extract_stack() if "torch" not in frame.filename.split("/")]
        caller = next(frame for frame in reversed(frames) if frame.filename != __file__)
        self.waits.append(f"{name} at {caller.filename}:{caller.lineno}")


class _Kernels(TorchDispatchMode):
    def __init__(self, tally):
        super().__init__()
        self.tally = tally

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        name = func.overloadpacket.__name__
        self.tally.operations[name] += 1
        if name in WAITING:
            self.tally.wait(name)
        elif name in ("index", "index_put", "index_put_"):
            by_mask = any(index is not None and index.dtype == torch.bool for index in args[1])
            # A number written through one mask becomes masked_fill.
            if by_mask and (name == "index" or args[2].numel() > 1):
                self.tally.wait("boolean mask")
        return func(*args, **(kwargs or {}))


class _Transfers(TorchFunctionMode):
    """On the CPU a transfer is no operation at all, so it shows only as a call."""

    def __init__(self, tally):
        super().__init__()
        self.tally, self.on_host = tally, None

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        if name in ("cpu", "tolist") or (name in ("numpy", "__array__") and args[0] is not self.on_host):
            self.tally.wait(name)
        elif name in ("tensor", "as_tensor") and "device" in kwargs and not isinstance(args[0], torch.Tensor):
            self.tally.wait("blocking upload")
        elif name in ("__getitem__", "__setitem__"):
            indices = args[1] if isinstance(args[1], tuple) else (args[1],)
            by_rows = any(torch.is_tensor(index) and index.dtype != torch.bool for index in indices)
            if any(isinstance(index, list) for index in indices):
                self.tally.wait("upload of an index list")
            elif name == "__setitem__" and by_rows and not torch.is_tensor(args[2]):
                self.tally.wait("upload of a number")
        result = func(*args, **kwargs)
        if name == "cpu":
            self.on_host = result
        return result


@contextlib.contextmanager
def counting():
    tally = Tally()
    with _Transfers(tally), _Kernels(tally):
        yield tally
