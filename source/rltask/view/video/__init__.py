"""Films episodes from their body poses, on the CPU and with no display."""
