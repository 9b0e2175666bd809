"""The same as `sopa-morph analyze`."""

import sys

from sopa_morph.cli.main import main

if __name__ == "__main__":
    main(["analyze", *sys.argv[1:]])
