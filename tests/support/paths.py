"""Locations in the checkout."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = [sys.executable, "-m", "sopa_morph"]
"""`sopa-morph`, whether or not it is on the PATH."""
