# Amounts of money in Chinese, for the tag <MONEY_SLOT>.
MONEY: {file: "shipped:zh/money.gram", optional: true}
