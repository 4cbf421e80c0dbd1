"""From a user's config to validated stages, and back to a saved config."""
