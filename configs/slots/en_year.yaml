# Years in English, for the tag <YEAR_SLOT>.
YEAR: {file: "shipped:en/year.gram", match_case: true, optional: true}
