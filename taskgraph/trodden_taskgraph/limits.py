"""Sizes past which Trodden refuses. docs/limits.md lists them for users."""

FILE_BYTES = 20_000_000
STEPS = 1_000
VARIANTS_PER_STEP = 20
PARAMETERS = 500
VALUE_CHARACTERS = 100_000
PAGE_ELEMENTS = 200_000
LIST_PAGES = 50
