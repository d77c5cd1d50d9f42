"""Registration with Gym, and the environment class. Isaac Lab imports this through its ``isaaclab.tasks`` entry point."""

from rltask.tasks.registry import register_defaults

register_defaults()
