"""The browser page of ``rltask view``."""
