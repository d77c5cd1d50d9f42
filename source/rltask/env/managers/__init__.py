"""Isaac Lab's managers and term adapters, as the contract needs them. Safe to import before Kit starts."""
