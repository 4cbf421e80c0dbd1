# Dates in English, for the tag <DATE_SLOT>.
DATE: {file: "shipped:en/date.gram", match_case: true, optional: true}
