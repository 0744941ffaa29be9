"""`python -m pip_assets` is the `pip-assets` command."""

from pip_assets.cli.main import main

if __name__ == "__main__":
    main()
