"""``python -m nerkit``, which is what launchers such as torchrun start."""

from nerkit.commands.main import main

if __name__ == "__main__":
    main()
