"""The same as `sopa-morph train`."""

import sys

from sopa_morph.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
