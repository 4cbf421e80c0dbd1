# Dates in Chinese, for the tag <DATE_SLOT>.
DATE: {file: "shipped:zh/date.gram", optional: true}
