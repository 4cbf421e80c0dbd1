"""Why a sentence costs what it does, and why an utterance was decoded wrongly."""
