"""Why a sentence costs what it does."""

STAGES = ()
