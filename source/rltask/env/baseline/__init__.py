"""``PushCubeRL``: the reference task as an Isaac Lab user would write it, on a stock environment and stock managers."""
