"""Lets ``python -m graphdyn`` stand for the ``graphdyn`` command."""

from .commands import main

if __name__ == "__main__":
    main()
