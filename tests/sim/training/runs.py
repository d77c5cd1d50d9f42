"""Starts, watches and kills trainings."""

import subprocess
import sys
import time

import psutil
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def scalars(folder, tag):
    """A curve as TensorBoard shows it: pairs of update and value."""
    return [(event.step, event.value) for event in EventAccumulator(str(folder)).Reload().Scalars(tag)]


def start(*arguments, prefix=()):
    words = [*prefix, sys.executable, "-m", *map(str, arguments)]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def wait_until(holds, process, pause=0.1):
    while not holds():
        assert process.poll() is None, process.stdout.read()
        time.sleep(pause)


def kill_and_await_children(process):
    """``kill -9`` of the parent alone. Returns the children that it had."""
    assert process.poll() is None, process.stdout.read()
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    try:
        # The output ends only when no child is left to hold it open.
        process.communicate(timeout=60)
    except subprocess.TimeoutExpired:
        for child in filter(psutil.Process.is_running, children):
            child.kill()
        raise
    return children
