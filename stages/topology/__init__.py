"""TLG: LG with blanks and repeats."""

STAGES = ()
