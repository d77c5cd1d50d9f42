"""What the viewer and the Isaac Sim window show of a task, with no user interface of its own."""
