"""PPO with rsl_rl, in one process or many."""
