"""Files to checked, frozen models. Nothing here imports torch or a simulator."""
