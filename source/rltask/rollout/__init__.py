"""Policies, the one loop that steps their episodes, and the scores of those episodes."""
