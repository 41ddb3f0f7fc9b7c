"""The wording of questionnaires and case report forms, around what a question asks for."""

import re

_PERSON = r"(?:you|s?he|they|(?:the |this )?(?:patient|participant|subject|respondent))"
_PROFESSIONAL = r"(?:doctor|physician|nurse|(?:health|medical)(?: ?care)? (?:professional|provider|worker))"
_TELLER = rf"(?:an? |any |your )?{_PROFESSIONAL}(?:,? (?:or )?(?:an|any )?(?:other )?{_PROFESSIONAL}){{0,3}}"
_TREATED = (
    r"(?:prescri\w+ )?(?:medicines?|medications?|tablets|pills|drugs)"
    r" (?:for|to (?:lower|control|treat)) (?:your )?"
)
_START = (
    r"(?:study )?(?:randomi[sz]ation|enroll?ment|entry|baseline|diagnosis|surgery|registration|inclusion)"
)
_LAST_SEEN = r"(?:death|last (?:contact|follow[- ]?up)|censoring|end of (?:follow[- ]?up|study))"
_FOLLOWED = rf"(?:from|between) {_START} (?:to|until|and) {_LAST_SEEN}(?: or {_LAST_SEEN})?"
_HOW_LONG = r"how (?:long|many years)"
_RELATIVE = r"(?:mother|father|parent|sister|brother|sibling|daughter|son)s?"

# Each is replaced in turn. None takes out a word that could change what is asked.
_WORDINGS = [
    (r"\{([^{}/]{1,30})/[^{}]{1,60}\}", r"\1"),  # an interviewer's choices: "{you/he/she}"
    (r"^if (?:yes|so|done|available)\b[,:]? ", ""),
    (r"^(?:please )?(?:enter|record|specify|indicate|give|provide|select) ", ""),
    (r"^(?:on average|in general|about|approximately),? ", ""),
    (r"^(?:an? )?(?:binary )?(?:flag|indicator|variable) (?:indicating|showing|denoting|that \w+s) ", ""),
    (r"^R (?=ever|has|had)", ""),  # the respondent
    (rf"^(?:has|have|did) {_TELLER} (?:ever )?(?:told|tell|said|say|diagnosed?)(?: that)?\b", "told"),
    (rf"\b(told|diagnosed) by {_TELLER}", r"\1"),
    (rf"\bhow much (?:do|does) {_PERSON} weigh\b", "weight"),
    (rf"\bhow tall (?:are|is) {_PERSON}", "height"),
    (r",? (?:without|with no) (?:shoes|clothes)(?: (?:or|and) (?:shoes|clothes))?", ""),
    (r"^(?:would you say|how would you (?:rate|describe)) (?:that )?(?:in general,? )?your health\b"
     r"(?:,? in general)?(?: is\b.*)?(?=\W*$)", "general health"),
    (rf"^how many (\w+(?: of \w+)?) (?:do|does) {_PERSON} (?:usually )?(?:smoke|get|have)\b", r"\1"),
    (r"(?<=sleep) (?:(?:at|per|each|(?:on )?a) (?:week)?night|in a 24[- ]hour period)\b", ""),
    (rf"^(?:is|are) {_PERSON} (?:an? )?(?:male|boy|man) or (?:an? )?(?:female|girl|woman)\b", "sex"),
    (rf"^(?:(?:are|is) {_PERSON} )?(?:now |currently )?(?:taking|on) {_TREATED}(?:high )?([\w ]+)\W*$",
     r"\1 medication"),
    (r"\b(sex) (?:assigned |recorded )?at birth\b", r"\1"),
    (r"\bat (?:the )?time of (?=enrol|randomi|admission|screening|entry)", "at "),
    (r"\b(?:suffered from|undergo(?:ne|ing)|underwent|(?:known )?case of|(?:trouble|problems) with)\b",
     "had"),
    (r"\b(?:(?:reports?|reported) having|known to (?:have|be(?: living with)?)|been ill with)\b", "had"),
    (r"\b(?:being )?treated with\b", "taking"),
    (rf"^how old (?:were|was) {_PERSON} when {_PERSON} (?:had|got) (?:your |her |his |their )?", "age at "),
    (rf"^did {_PERSON} die\b", "death"),
    (r"\b(?:death|died) (?:before (?:hospital )?discharge|during (?:the |this )?hospital\w*(?: stay)?)\b",
     "death in hospital"),
    (r"^(?:number of )?days (?:from|between) (?:hospital )?admission (?:to|and) discharge\b",
     "length of stay (days)"),
    (r"^(?:last|latest) ([^,;(]+ (?:before|prior to) )", r"\1"),  # which is the baseline, and no last value
    (r"\b(?:closest|nearest) to(?= [a-z])", "at"),
    (r"\bafter (?:an? |at least )?(?:overnight|\d+[- ]?h\w*(?: of)?) fast(?:ing)?\b", "fasting"),
    (r"\b(?:counted )?(?:for|over) (?:\d\d seconds|(?:one|a|1) (?:full )?minute)\b", ""),
    (r"\binformed\b", "told"),
    (r" \(?(?:(?:of )?any (?:kind|type)(?! of)|in (?:your |their )?lifetime)\b", ""),
    (r"^(?:physical|clinical) exam\w*(?::| -) ", ""),
    (r"\b(?:at|on|during) (?:the |this |time of |baseline |first ){0,4}"
     r"(?:interview|visit|survey|consent)\b(?! ?\d)", ""),
    (rf"\b(?:{_PROFESSIONAL}|interviewer|self)[- ](?:measured|assessed|diagnosed|reported)\b", ""),
    (r"\b(?:in )?(?:mm|millimet\w+) of mercury\b", "mmHg"),
    (r"\b(?:4th|5th|fourth|fifth) korotkoff(?: sound| phase)?", ""),  # which is no repeat
    (r"\byes or no\b", ""),
    (r"\bafter (?:an? |at least )?\w{1,4}[- ]?min\w*(?: of)? (?:(?:seated )?rest\w*|sitting)", ""),
    (r"\(?\b(?:sum|total) of (?:the |all )?(?:\w+ )?items(?: 1 ?(?:-|to) ?\d+)?\)?", "total"),
    (r"(?:(?<=total)|(?<=score)),? out of \d+\b", ""),
    (r"[,(] ?(?:to )?(?:\d|one|two) decimals?(?: places?)?\)?(?=\W*$)", ""),
    (r"^(?:[\w-]+ ){1,2}(?:shows?|showed|showing) ", ""),  # "Chest X-ray shows"
    (r"\b(?:(?:central|local) lab(?:oratory)?|point[- ]of[- ]care|in order|at any time)\b", ""),
    (r"\b(?:in|on) an? (?:typical|usual|average|normal) (day|week)\b", r"per \1"),
    (rf"^(?:for )?{_HOW_LONG} (?:ha(?:ve|s) {_PERSON}|{_PERSON} ha(?:ve|s)) had\b", "duration of"),
    (rf"^(?:for )?how many years (?:have|has|did) {_PERSON} smoked?\b", "years smoked"),
    (rf"^(days|weeks|months|years) {_FOLLOWED}$", r"follow-up time (\1)"),
    (rf"^time {_FOLLOWED}(?= \(|$)", "follow-up time"),
    (rf"\b{_RELATIVE}(?:(?:,| or|, or) {_RELATIVE})+", "family"),
    (r"\b(?:first[- ]degree|blood|close) relatives?\b", "family"),
]  # fmt: skip
_PATTERNS = [(re.compile(pattern, re.I), plain) for pattern, plain in _WORDINGS]

_FINDING = re.compile(r"(?i)\b(?:positive|result|detected|confirmed|diagnosed|status)\b")
_LOOKED_FOR = re.compile(
    r"(?i)\b(?:test(?:s|ed|ing)?|screen(?:ed)?|measured|measurement|evaluat\w+|assess\w+|examined)\b"
    r"|(?<=\w )screening\b(?! visit)"
)
_FORM_NAME = re.compile(r"(?i)^(?!.* for\b)[^:]{1,40}(?::| -) ")  # "Baseline assessment: cough"
_OCCASION = re.compile(
    r"(?i)\b(?:at|on|during|by|from) (?:\w+ ){0,2}"
    r"(?:screening|evaluation|assessment|exam\w*|test)\b"
)
_SOMETHING_ELSE = re.compile(
    r"(?i)\b(?:rul(?:e|ed) out|negative for|absence of|free (?:of|from)|resolved|vaccin\w+|immuni[sz]\w+"
    r"|prevent\w*|worr\w+|afraid|heard|knows?|knowledge|advi[cs]\w+|educat\w+|information (?:on|about)"
    r"|eligible|willing|plan(?:s|ned|ning)?|contraindicat\w+|stopped|discontinued|questionnaire completed"
    r"|available|performed|limits?|died|friend|neighbou?r|son|daughter|grand(?:mother|father|parent)s?)\b"
)


def without_wording(question: str) -> str:
    """What a question asks for.

    >>> without_wording("About how much do you weigh without shoes?")
    'weight?'
    """
    for pattern, plain in _PATTERNS:
        question = pattern.sub(plain, question)
    return " ".join(question.split())


def is_about_a_condition(question: str) -> bool:
    """Whether a yes may not mean that the patient has what it names: "Ever had a test for HIV"."""
    if _SOMETHING_ELSE.search(question):
        return True
    item = _OCCASION.sub("", _FORM_NAME.sub("", question))
    return bool(_LOOKED_FOR.search(item)) and not _FINDING.search(question)
