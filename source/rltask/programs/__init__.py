"""Scripted task programs."""
