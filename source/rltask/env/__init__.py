"""Registration with Gym, and the environment class. Isaac Lab imports this as an ``isaaclab.tasks`` entry point."""

from rltask.env.registry import register_defaults

register_defaults()
