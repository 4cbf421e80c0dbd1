# Times of day in English, for the tag <TIME_SLOT>.
TIME: {file: "shipped:en/time.gram", match_case: true, optional: true}
