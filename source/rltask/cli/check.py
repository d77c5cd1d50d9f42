"""``rltask check``."""

from rltask.cli.options import Overrides, TaskArgument, Terms, console
from rltask.tasks.task import DeclaredTask
from rltask.workflows.selection import select


def check(task: TaskArgument, overrides: Overrides = None, _terms: Terms = None) -> None:
    """Check a task's files without a simulator. Exits with 2 and lists every problem."""
    selected = select(task, overrides or ()).task
    if not isinstance(selected, DeclaredTask):
        console.print(f"{selected.id} is written in Python, so it has no file to check.")
        return
    deployment = selected.deployment
    env, steps, dt = deployment.env, deployment.max_episode_steps, deployment.step_dt
    console.print(f"{deployment.id} is valid. Fingerprint {deployment.fingerprint}.")
    console.print(
        f"  control rate  {1 / dt:g} Hz: {env.sim_steps_per_control} x {deployment.physics_config.physics_dt:g} s"
    )
    console.print(f"  time limit    {steps} steps, {steps * dt:g} s")
    console.print(f"  joints        {', '.join(deployment.robot.description.joint_names)}")
    groups = {"actions": env.actions, "rewards": env.rewards, "events": env.events}
    groups |= {name: terms for name, terms in deployment.rl_task or () if isinstance(terms, dict)}
    for name, terms in groups.items():
        if terms:
            console.print(f"  {name:<12}  {', '.join(terms)}")
