"""`python -m sopa_morph`, the same as `sopa-morph`."""

from sopa_morph.cli.main import main

if __name__ == "__main__":
    main()
