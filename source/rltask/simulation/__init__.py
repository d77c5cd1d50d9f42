"""The boundary with the simulator: spawning, reading and writing state, and stepping."""
