"""``python -m rltask``, which is how torchrun starts it."""

from rltask.cli.app import main

if __name__ == "__main__":
    main()
