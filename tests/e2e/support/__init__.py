"""What the end-to-end tests share."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]

# Only a test that is failing waits this long, so it can be generous to a loaded machine.
PATIENCE_SECONDS = 120
