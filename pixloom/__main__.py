"""`python -m pixloom` is the `pixloom` command."""

from pixloom.app.cli import main

if __name__ == "__main__":
    main()
