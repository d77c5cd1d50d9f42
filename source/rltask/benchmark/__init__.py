"""Times tasks, and the reference task against the same one on stock Isaac Lab."""
