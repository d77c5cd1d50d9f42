"""Starts a training's workers on this machine, through torchrun's Python interface."""

import contextlib
import ctypes
import logging
import multiprocessing
import os
import signal
import tempfile
import traceback
from pathlib import Path
from unittest import mock

import torch
import torch.distributed as dist
from torch.distributed.elastic.multiprocessing import DefaultLogsSpecs, SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
from torch.distributed.launcher.api import LaunchConfig, elastic_launch

from rltask.errors import UserError, WorkerError
from rltask.mdp.user_modules import users_mistake
from rltask.training.stopping import STOP_SIGNALS, Interrupted
from rltask.training.worker import Plan, join_workers, work

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo", "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1"}
"""With these and a file store, nothing listens beyond loopback. torch's TCP store binds every interface."""
PR_SET_PDEATHSIG = 1
EXIT_INTERRUPTED = 130


def launch_workers(plan: Plan, workers: int) -> None:
    """Returns when all have finished. If one dies, torchrun stops the rest."""
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, LOOPBACK):
        config = LaunchConfig(
            min_nodes=1,
            max_nodes=1,
            nproc_per_node=workers,
            run_id="rltask",
            rdzv_backend="c10d",
            rdzv_endpoint=f"{scratch}/rendezvous",
            rdzv_configs={"store_type": "file"},
            local_addr="127.0.0.1",
            max_restarts=0,
            # A forked worker need not import torch again, but CUDA does not survive a fork.
            start_method="spawn" if torch.cuda.is_available() else "fork",
            logs_specs=DefaultLogsSpecs(log_dir=f"{scratch}/logs"),
            # By default it also takes over SIGHUP, which would undo `nohup`.
            signals_to_handle=",".join(number.name for number in STOP_SIGNALS),
        )
        handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}
        # torchrun logs pages about a failure, which is explained here in one line.
        for name in list(logging.root.manager.loggerDict):
            if name.startswith(("torch.distributed.elastic", "torch.distributed.launcher", "torch.multiprocessing")):
                logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            elastic_launch(config, _run_worker)(plan, Path(scratch))
        except SignalException:
            raise Interrupted from None
        except ChildFailedError as error:
            raise _explain(error, Path(scratch)) from None
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)


def die_with_parent() -> None:
    """For a child of ``multiprocessing``. As an orphan it would keep its memory and the run folder's lock for ever."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if (parent := multiprocessing.parent_process()) and parent.pid != os.getppid():
        signal.raise_signal(signal.SIGKILL)


def _run_worker(plan: Plan, scratch: Path) -> None:
    """Exits unless the training ends. A worker that returns waits for a word which a stopping torchrun never gives."""
    die_with_parent()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        work(plan, join_workers(plan.device, f"file://{scratch}/workers"))
    except KeyboardInterrupt:
        raise SystemExit(EXIT_INTERRUPTED) from None
    except Exception as error:
        mistake = users_mistake(error)
        account = mistake or (str(error) if isinstance(error, OSError) else traceback.format_exc())
        # The disk may be full.
        with contextlib.suppress(OSError):
            (scratch / f"{'mistake' if mistake else 'crash'}_{os.environ['RANK']}").write_text(account)
        raise SystemExit(1) from None
    finally:
        # A late signal must not break into the exit.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
    dist.destroy_process_group()


def _explain(error: ChildFailedError, scratch: Path) -> BaseException:
    if mistakes := sorted(scratch.glob("mistake_*")):
        return UserError(mistakes[0].read_text())
    rank, failure = error.get_first_failure()
    if failure.exitcode == EXIT_INTERRUPTED:
        return Interrupted()
    crash = scratch / f"crash_{rank}"
    how = f"was killed by {failure.signal_name()}" if failure.exitcode < 0 else "failed"
    detail = f"\n{crash.read_text()}" if failure.exitcode > 0 and crash.exists() else ""
    return WorkerError(f"Worker {rank} {how}, so the other workers were stopped.{detail}")
