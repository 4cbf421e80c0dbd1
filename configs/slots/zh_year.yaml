# Years in Chinese, for the tag <YEAR_SLOT>.
YEAR: {file: "shipped:zh/year.gram", optional: true}
