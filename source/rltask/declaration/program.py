"""The ``task_program`` block."""

from rltask.declaration.fields import Model


class TaskProgram(Model):
    """A scripted route through the scene."""
