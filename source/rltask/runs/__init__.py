"""What a command's TASK stands for, and the folders that trainings write."""
