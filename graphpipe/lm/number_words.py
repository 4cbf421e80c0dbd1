"""Writes numbers in words, by the rules of Unicode's CLDR."""

import re
from functools import cache

from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError, RbnfSpecialRule, TextRulePart

# Longer runs of digits are codes, and are read digit by digit.
_MOST_DIGITS = 12
_YEARS = range(1100, 2100)
# Elsewhere a year is said as any number, or CLDR's rule for it inflects.
_YEARS_IN_PAIRS = ("en", "de", "nl", "sv")
_CHINESE = ("zh", "yue")
# The others write a decimal comma. That decides only how 1,234 and 1.234 are read.
_DECIMAL_POINT = "am chr en fil ga he hi ja km ko ms mt my ne sw ta th yue zh cy ar de_CH es_419"
# CLDR's rules have no words for these. Each has a form for 1, and one for other amounts.
_SIGNS = {
    "en": {"%": "percent", "$": "dollar|dollars", "€": "euro|euros", "£": "pound|pounds", "&": "and"},
    "de": {"%": "Prozent", "$": "Dollar", "€": "Euro", "£": "Pfund", "&": "und"},
    "es": {"%": "por ciento", "$": "dólar|dólares", "€": "euro|euros", "£": "libra|libras", "&": "y"},
    "fr": {"%": "pour cent", "$": "dollar|dollars", "€": "euro|euros", "£": "livre|livres", "&": "et"},
}
# As speech corpora write them.
_USUAL_LETTERS = {"ro": str.maketrans("şţ", "șț")} | dict.fromkeys(
    (*_CHINESE, "ja"), str.maketrans("〇", "零")
)
_SEPARATOR = re.compile("[.,:]")
_NUMBER = re.compile(
    r"(?=[-−$€£%&.\d])(?:(?P<minus>(?<![^\s(])[-−])?(?P<currency>[$€£])?"
    r"(?P<digits>(?:\d+|(?<![^\s$])(?=\.\d))(?:[.,:]\d+|[\xa0\u202f]\d{3}(?!\d))*)"
    r"(?:(?P<sign>[%％$€£])|(?P<ending>(?i:st|nd|rd|th|'?s)\b|年))?|(?P<alone>[$€£%&]))"
)


def languages() -> list[str]:
    return [language for language in RbnfEngine.get_supported_languages() if language != "root"]


@cache
def number_writer(language: str) -> "NumberWriter":
    return NumberWriter(language)


class NumberWriter:
    def __init__(self, language: str) -> None:
        self._language = language.partition("_")[0]
        self._engine = RbnfEngine.for_language(self._language)
        if language != self._language:
            # A region's file holds only the rules in which it differs.
            self._engine.rulesets |= RbnfEngine.for_language(language).rulesets
        self._signs = _SIGNS.get(self._language, {})
        has_point = not {language, self._language}.isdisjoint(_DECIMAL_POINT.split())
        group, point = (",", r"\.") if has_point else (r"\.", ",")
        self._grouped = re.compile(rf"([1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})({point}\d+)?")
        self._spelled = cache(self._spell)
        # Left to itself, the engine would write each number in every gender and case.
        self._ruleset = cache(lambda purpose: self._engine.format_number(2, purpose).text_ruleset)

    def rewrite(self, text: str) -> str:
        return _NUMBER.sub(lambda match: f" {self._words_of(match)} ", text)

    def _words_of(self, match: re.Match[str]) -> str:
        if match["alone"]:
            return self._sign(match["alone"], "")
        digits, ending, is_negative = match["digits"], match["ending"] or "", bool(match["minus"])
        if sign := match["currency"] or match["sign"]:
            return f"{self._measure(digits, is_negative, sign.replace('％', '%'))} {ending}"
        is_whole = digits.isdecimal() and not is_negative
        is_year = is_whole and len(digits) == 4
        if is_year and self._language in _CHINESE and ending == "年":
            return self._each_digit(digits) + ending
        if is_year and self._language in _YEARS_IN_PAIRS and int(digits) in _YEARS:
            words = self._integer(digits, FormatPurpose.YEAR)
        else:
            words = self._amount(digits, is_negative)
        if is_whole and self._language == "en":
            if ending.lower() in ("st", "nd", "rd", "th"):
                return self._integer(digits, FormatPurpose.ORDINAL)
            if ending.lower().endswith("s") and digits.endswith("0"):
                return re.sub("y$", "ie", words) + "s"
        return self._joined([words, ending])

    def _measure(self, digits: str, is_negative: bool, sign: str) -> str:
        """A percentage or an amount of money."""
        if sign == "%" and self._language in _CHINESE:
            return "百分之" + self._amount(digits, is_negative)
        if (
            sign in "$€"
            and self._language == "en"
            and re.search(r"\d\.\d\d$", digits)
            and digits.count(".") == 1
        ):
            cents = int(digits[-2:])
            words = self._measure(digits[:-3], is_negative, sign)
            return f"{words} {self._spelled(cents)} cent{'s' * (cents > 1)}" if cents else words
        return f"{self._amount(digits, is_negative)} {self._sign(sign, digits)}"

    def _sign(self, sign: str, digits: str) -> str:
        return self._signs.get(sign, sign).split("|")[0 if digits == "1" else -1]

    def _amount(self, digits: str, is_negative: bool = False) -> str:
        digits = "".join(digits.split())
        if grouped := self._grouped.fullmatch(digits):
            digits = _SEPARATOR.sub("", grouped[1]) + (grouped[2] or "")
        whole, *others = _SEPARATOR.split(digits)
        words = self._integer(whole, is_negative=is_negative)
        if len(others) == 1 and ":" not in digits:
            if is_negative and not whole.strip("0"):
                words = self._spelled(-1).replace(self._spelled(1), self._spelled(0))
            return self._joined([words, self._point(), self._each_digit(others[0])])
        # A time, a date or a version. The 00 of a full hour is not said.
        return " ".join([words, *map(self._integer, [] if others == ["00"] else others)])

    def _integer(
        self, digits: str, purpose: FormatPurpose = FormatPurpose.CARDINAL, is_negative: bool = False
    ) -> str:
        if not digits or len(digits) > _MOST_DIGITS or not int(digits[0]):
            return self._each_digit(digits)
        return self._spelled(-int(digits) if is_negative else int(digits), purpose)

    def _each_digit(self, digits: str) -> str:
        return self._joined([self._spelled(int(digit)) for digit in digits])

    def _joined(self, words: list[str]) -> str:
        return ("" if self._language in (*_CHINESE, "ja") else " ").join(words)

    def _point(self) -> str:
        """The word alone, since the library gets the digits after it wrong in several languages."""
        rulesets = (
            rules for name, rules in self._engine.rulesets.items() if name.startswith("spellout-cardinal")
        )
        for rules in rulesets:
            if rule := rules.special_rules.get(RbnfSpecialRule.IMPROPER_FRACTION):
                return "".join(part.text for part in rule.parts if isinstance(part, TextRulePart))
        return "запятая" if self._language == "ru" else ""

    def _spell(self, number: int, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> str:
        try:
            words = "".join(self._engine.iter_format_number(number, self._ruleset(purpose)))
        except (RbnfError, RecursionError):  # The rules of some languages end early.
            words = ""
        return words.translate(_USUAL_LETTERS.get(self._language, {})) or str(number)
