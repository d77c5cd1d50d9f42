"""The ``rltask`` command. Heavy imports wait inside each command, so that ``check`` and ``--help`` are quick."""
