"""The ways in which English speakers read a written number aloud."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
).split()
_TENS = dict(enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2))
_SCALES = {10**12: "trillion", 10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_MOST_DIGITS = 15
_ORDINALS = dict(
    pair.split("=")
    for pair in "one=first two=second three=third five=fifth eight=eighth nine=ninth "
    "twelve=twelfth".split()
)
_CURRENCIES = {"$": ("dollar", "cents"), "£": ("pound", "pence"), "€": ("euro", "cents")}

NUMBER = re.compile(
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?![0-9])|"
    r"(?P<currency>[$£€])?(?P<whole>[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+|(?=\.[0-9]))"
    r"(?:\.(?P<fraction>[0-9]+))?(?:(?P<ending>st|nd|rd|th|'?s)(?![a-z]))?"
)


def readings(number: re.Match[str]) -> list[str]:
    """For a match of NUMBER. The recording decides among them."""
    if number["hour"]:
        hour, minute = _cardinal(int(number["hour"])), int(number["minute"])
        return [f"{hour} {_second_pair(minute)}"] if minute else [hour, f"{hour} o'clock"]
    digits, fraction = number["whole"].replace(",", ""), number["fraction"]
    wholes = _whole(digits, is_grouped=digits != number["whole"])
    if number["currency"]:
        unit, coins = _CURRENCIES[number["currency"]]
        units = unit if digits == "1" else f"{unit}s"
        if fraction and len(fraction) == 2:
            whole, part = wholes[0], _cardinal(int(fraction))
            forms = f"{units} and {part} {coins}", f"{units} {part}", part, units
            return [*(f"{whole} {form}" for form in forms), f"{part} {coins}"]
        # The unit is said later in "$5 million", so it may be left out.
        return [f"{said} {end}" for said in _decimal(wholes, fraction) for end in (units, "")]
    if ending := number["ending"]:
        inflect = _plural if ending.lstrip("'") == "s" else _ordinal
        return [inflect(said) for said in _decimal(wholes, fraction)]
    return _decimal(wholes, fraction)


def _whole(digits: str, *, is_grouped: bool) -> list[str]:
    one_by_one = [] if is_grouped else _digit_by_digit(digits)
    if not 0 < len(digits) <= _MOST_DIGITS:
        return one_by_one or _digit_by_digit(digits)
    value = int(digits)
    said = [_cardinal(value), _cardinal(value, "and ")]
    said += [re.sub("^one ", "a ", each) for each in said]
    if 100 < value < 10_000:  # years and room numbers
        said.append(f"{_cardinal(value // 100)} {_second_pair(value % 100)}")
    return list(dict.fromkeys(said + one_by_one))


def _decimal(wholes: list[str], fraction: str | None) -> list[str]:
    if not fraction:
        return wholes
    return [f"{whole} point {part}" for whole in wholes for part in _digit_by_digit(fraction)]


def _digit_by_digit(digits: str) -> list[str]:
    said = " ".join(_SMALL[int(digit)] for digit in digits)
    return list(dict.fromkeys([said, said.replace("zero", "oh")]))


def _second_pair(value: int) -> str:
    return "hundred" if not value else f"oh {_SMALL[value]}" if value < 10 else _cardinal(value)


def _cardinal(value: int, before_tens: str = "") -> str:
    for scale, name in _SCALES.items():
        if value >= scale:
            count, rest = divmod(value, scale)
            head = f"{_cardinal(count, before_tens)} {name}"
            joint = before_tens if rest < 100 else ""
            return f"{head} {joint}{_cardinal(rest, before_tens)}" if rest else head
    if value < len(_SMALL):
        return _SMALL[value]
    return f"{_TENS[value // 10]} {_SMALL[value % 10]}".removesuffix(" zero")


def _ordinal(said: str) -> str:
    head, space, last = said.rpartition(" ")
    return head + space + _ORDINALS.get(last, re.sub("y$", "ie", last) + "th")


def _plural(said: str) -> str:
    return re.sub("x$", "xe", re.sub("y$", "ie", said)) + "s"
