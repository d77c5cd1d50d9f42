"""Help while writing a task: a start, the schema, the reference and a trial run."""
