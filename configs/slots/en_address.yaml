# Addresses in English, for the tag <ADDRESS_SLOT>. Add your lists: +slots.STREET=FILE +slots.CITY=FILE
ADDRESS: {file: "shipped:en/address.gram", match_case: true, optional: true}
