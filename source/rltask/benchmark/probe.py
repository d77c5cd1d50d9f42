"""One process under measurement. It opens an environment once, and then times what it is asked to."""

import contextlib
import os
import resource
import time
import traceback
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any, Literal

from rltask.benchmark.camera import add_to_stock
from rltask.errors import UserError
from rltask.mdp.user_modules import users_mistake

WARM_UP_STEPS, COUNTED_STEPS = 25, 20
Stock = Literal["plain", "with camera"] | None


class PhysicsClock:
    """Adds up the time inside ovphysx's step calls."""

    def __init__(self, env: Any) -> None:
        self.seconds = 0.0
        physx = getattr(env.sim.physics_manager, "get_physx_instance", lambda: None)()
        self.is_available = physx is not None
        for name in ("step_sync", "step_n_sync") if self.is_available else ():
            setattr(physx, name, self._timed(getattr(physx, name)))

    def _timed(self, step: Callable[..., None]) -> Callable[..., None]:
        def timed(*args: Any, **kwargs: Any) -> None:
            start = time.perf_counter()
            step(*args, **kwargs)
            self.seconds += time.perf_counter() - start

        return timed


def count_operations(work: Callable[[], None]) -> int:
    """Those of torch that compute or copy, each of which is a kernel launch on a GPU. A view is none."""
    from torch.utils._python_dispatch import TorchDispatchMode

    class Counter(TorchDispatchMode):
        count = 0

        def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            self.count += not func.is_view
            return func(*args, **(kwargs or {}))

    with Counter() as counter:
        work()
    return counter.count


def serve(pipe: Connection, plan: Any, stock: Stock, variables: dict[str, str], init_method: str) -> None:
    """Answers ``("step", count)`` and ``("train", updates)`` with timings, until the pipe closes."""
    os.environ.update(variables)
    if stock:
        os.environ.pop("OMP_WAIT_POLICY", None)
    try:
        from rltask.quiet import quiet
        from rltask.training.launcher import die_with_parent

        die_with_parent()
        with quiet(), _open(plan, stock, init_method) as (env, train):
            _answer(pipe, env, train)
    except (EOFError, KeyboardInterrupt):
        pass
    except Exception as error:
        pipe.send(UserError(mistake) if (mistake := users_mistake(error)) else RuntimeError(traceback.format_exc()))


@contextlib.contextmanager
def _open(plan: Any, stock: Stock, init_method: str) -> Iterator[tuple[Any, Callable[[int], None]]]:
    from rltask.training.worker import join_workers, open_runner

    if not stock:
        with open_runner(plan, join_workers(plan.device, init_method)) as runner:
            yield runner.env.unwrapped, runner.train
        return
    from isaaclab_rl.rsl_rl import RslRlVecEnvWrapper
    from rsl_rl.runners import OnPolicyRunner

    from rltask.env import registry
    from rltask.env.agent_cfg import runner_settings
    from rltask.env.task import open_env

    task = registry.find(plan.task)
    cfg = task.env_cfg(plan.device)
    if stock == "with camera":
        add_to_stock(cfg)
    with open_env(task, cfg, plan.num_envs, 0) as env:
        # The baseline is timed without the adapter.
        env = env.unwrapped
        settings = runner_settings(plan.agent, task.id, ["policy"], plan.device)
        runner = OnPolicyRunner(
            RslRlVecEnvWrapper(env, settings["clip_actions"]), settings, str(plan.folder), plan.device
        )
        env.episode_length_buf.random_(env.max_episode_length)
        yield env, runner.learn


def _answer(pipe: Connection, env: Any, train: Callable[[int], None]) -> None:
    import torch

    clock = PhysicsClock(env)
    shape = (env.num_envs, env.single_action_space.shape[0])

    def step(count: int) -> None:
        with torch.inference_mode():
            for _ in range(count):
                env.step(torch.rand(shape, device=env.device) * 2 - 1)

    pipe.send({})
    step(WARM_UP_STEPS)
    operations = count_operations(lambda: step(COUNTED_STEPS)) / COUNTED_STEPS
    while True:
        job, count = pipe.recv()
        clock.seconds, start = 0.0, time.perf_counter()
        (step if job == "step" else train)(count)
        if env.device != "cpu":
            torch.cuda.synchronize()
        pipe.send(
            {
                "seconds": time.perf_counter() - start,
                "physics_seconds": clock.seconds if clock.is_available else None,
                "operations": operations,
                "peak_bytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
            }
        )
