"""What an episode's conditions add up to. Tensors only: nothing here knows a simulator or a single condition."""
