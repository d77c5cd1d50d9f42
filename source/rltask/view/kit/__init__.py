"""The Isaac Sim extension, and the only package that imports ``omni``."""
