"""Turns a checked deployment into Isaac Lab's configurations. Safe to import before Kit starts."""
