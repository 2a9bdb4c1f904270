"""Pieces of English that messages, findings and documents share."""


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith("s") else "s")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"
