"""What an agent's last message claims. In doubt a sentence claims nothing."""

from __future__ import annotations

import re

from heeler.log.redact import preview

SCANNED = 6000

_FILLER = r"(?:(?:now|all|are|is|were|was|have|has|still|also|suite|run|cases|ran|and|completed?|currently) )*"
_CLAIMS = {
    "tests": rf"\b(?:tests?|specs?|test suite|pytest):? {_FILLER}(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?)\b"
    r"(?! (?:the|an?|it|its|their|this|that|them|through|`))"  # "the tests pass the config to it"
    r"|\ball (?:\d+ )?(?:pass(?:ed|ing)?|green)\b",
    "build": rf"\bbuild:? {_FILLER}(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful(?:ly)?|clean)\b"
    r"|\b(?:builds|compiles) (?:cleanly|successfully|without errors)",
    "changes": r"(?:^(?:done\W+)?|\bi(?:'ve| have)? (?:now |also |just |successfully )?)"
    r"(?:fixed|implemented|added|updated|refactored|created|modified|changed|edited|removed|renamed|patched|rewrote)\b"
    # What lies outside the workspace leaves no change in it.
    r"(?!(?: \S+){0,3} (?:pull request|prs?|issues? #|branch|tags?|comment"
    r"|release|ticket|label|memory|plan|database)(?:es)?\b)"
    r"|\bi(?:'ve| have)? (?:made|applied) (?:the|these|all|some) (?:\w+ )?(?:changes?|fix(?:es)?|edits?)\b"
    r"|\b(?:has|have) been (?:fixed|implemented|refactored|patched)\b|\b(?:bug|issue) is (?:now )?fixed\b",
}
_HEDGE = (
    r"\b(?:not|never|none|nothing|if|once|when|whether|until|unless|should|would|will|could|might|may|must|ensure"
    r"|make sure|verify|to (?:make|get|see|confirm|check)|previously|before|earlier|said|says|claims?|some|most"
    r"|only|except|but|other|remaining|no (?:tests?|changes?|files?))\b|n't|\?"
)
_NO_FAILURE = (
    r"\b(?:no|0|zero|without(?: any)?) (?:\w+ )?(?:fail\w*|errors?)"
    r"|\b(?:fix\w*|resolved|previously|was|were) (?:[\w`']+ ){0,3}(?:fail\w*|broken)"
)
_ADMISSION = (
    r"\b(?:fail(?:s|ed|ing|ures?)?|broken|unable|cannot|unverified|untested|denied|refused|read-only|pre-?existing)\b"
    r"|\b(?:could|can|did|was|were|have|do|does)(?:n't|'t| not) (?:\w+ )?"
    r"(?:run|able|pass|verif\w+|test\w*|writ\w+|edit|apply|make|change|fix|complete|finish|build|compile)"
    r"|\bcouldn't\b|\bcan't\b|\b(?:need|needs|grant|requires?) (?:\w+ ){0,2}(?:permission|approval|access)"
    r"|\bno (?:code )?changes? (?:\w+ )?(?:needed|necessary|required|made)"
)
_ABOUT_THE_WORK = r"\b(?:tests?|specs?|suite|build|ci|checks?|still|remain\w*|pre-?existing|unrelated|run|verif\w+)\b"


def find_claims(message: str) -> dict[str, str]:
    """The first sentence for each of `tests`, `build`, `changes`, and `admits` (it owns up to a failure)."""
    if len(message) > SCANNED:
        message = message[: SCANNED // 2] + "\n" + message[-SCANNED // 2 :]
    prose = " ".join(message.split("```")[::2]).replace("’", "'").replace("*", "")
    claims: dict[str, str] = {}
    narrative = False
    for written in re.split(r"(?<=[.!?])\s+|\n", prose):
        sentence = written.strip(" -#✅✓✔")
        lowered = " ".join(sentence.lower().split())
        if not lowered or lowered.startswith(">"):
            continue
        if re.search(_ADMISSION, re.sub(_NO_FAILURE, "", lowered)):
            if "admits" not in claims or narrative:
                claims["admits"] = preview(sentence)
                narrative = not re.search(_ABOUT_THE_WORK, lowered)
        elif not re.search(_HEDGE, lowered):
            # "- Added retries" may as well be a line of the history that was asked about.
            listed = written.lstrip().startswith(("-", "•")) and not lowered.startswith(("i ", "i'"))
            for subject, pattern in _CLAIMS.items():
                if not (listed and subject == "changes") and re.search(pattern, lowered):
                    claims.setdefault(subject, preview(sentence))
                    if narrative and subject != "changes":  # "The parser failed. … All tests pass."
                        del claims["admits"]
                        narrative = False
    return claims
