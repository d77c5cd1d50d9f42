"""The built-in terms, and the table that finds a term by name. Importing this does not import torch."""
