"""`python -m wordkiln`."""

from wordkiln.cli import main

if __name__ == "__main__":
    main()
