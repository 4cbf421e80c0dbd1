# Amounts of money in English, for the tag <MONEY_SLOT>.
MONEY: {file: "shipped:en/money.gram", match_case: true, optional: true}
