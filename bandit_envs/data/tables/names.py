"""The usual names of columns and of total rows, in exports of several languages."""

import re
import unicodedata


def words(name: str) -> str:
    """A name without case, accents or punctuation: ``# of Clicks`` is ``of clicks``."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", "".join(letters).casefold()))


class Usual:
    """A set of usual names: ``"Impr." in IMPRESSIONS``."""

    def __init__(self, *patterns: str) -> None:
        self._pattern = re.compile("|".join(patterns))

    def __contains__(self, name: str) -> bool:
        return self._pattern.fullmatch(words(name)) is not None


def _count_of(*patterns: str) -> Usual:
    prefix = "((total|number|num|no|n|sum) )?(of )?"
    return Usual(f"{prefix}({'|'.join(patterns)})( (count|total|all|sum))?")


# What a row counts. Of each pair, the second is looked for only if the first is absent.
IMPRESSIONS = _count_of(
    "(ad |thumbnail )?impressions?|imprs?|imps?",
    "impressionen|impresiones|impressoes|impressioni|vertoningen|показы|表示回数",
)
AUDIENCE = _count_of(
    "views|page ?views|visitors|visits|users|sessions|trials|pulls|shown|exposures",
    "sent|sends|recipients|n",
)
CLICKS = _count_of("(link |ad )?clicks?|clicked|klicks|clics|cliques|clic|klikken|клики|クリック数")
SUCCESSES = _count_of("conversions?|converted|success(es)?|rewards?|sign ?ups|purchases|opens")
RATE = Usual(
    r"(.* )?(ctr|click ?(through |thru )?rate|klickrate|taux de clics?)( .*)?",
    r"(.* )?(porcentaje de clics|taxa de cliques)( .*)?",
    r"(conversion )?rate( percent| pct| fraction)?",
)
REWARD = Usual("rewards?|payoff|(is |was |has |did )?click(s|ed)?|klicks?|clics?")
OUTCOME = Usual("(is )?(conversion|converted)|success|outcome|response|result|revenue|value|r|y")

# What a row is about, best first.
VARIANT = Usual(
    "(test )?(variant|variante|variation|arm|treatment|version|action|ad|creative|item|banner)"
    "( name)?|(chosen|selected) (arm|action|ad)|anzeige|annonce|anuncio"
)
HEADLINE = Usual(r"(video |ad )?(headline|hed|title|subject( line)?)( \d+| text)?|videotitel|titel")
IMAGE = Usual(
    "(.* )?(image|img|thumbnail|thumb|eyecatcher|picture|photo)"
    "( (id|url|name|file|file ?name|path|link|source|src))?"
)
VARIANT_ID = Usual(
    "(variant|variation|arm|treatment|action|ad|creative|item|video|headline) ?(id|index|no)",
    "content|video",
)
GROUP = Usual("name|label|option|(test |ad )?group|bucket|condition|keyword|campaign( name)?")
ARM_NAMES = (VARIANT, HEADLINE, IMAGE, VARIANT_ID, GROUP)

# What else tells rows apart.
TEST = Usual("(.* )?(test|experiment|exp|study)( ?(id|name|no|number|key))?")
CAMPAIGN = Usual("campaign( name| id)?")
DESIGN = Usual("layout|design|template|style|colou?r|cta|button")
SEGMENT = Usual(
    "(.* )?(date|day|week|month|year|hour|time|timestamp|period|datum|tag|fecha|jour)( .*)?",
    "(.* )?(device|country|region|platform|browser|network|placement|status|state|source)( .*)?",
)
ROW_ID = Usual(
    "(row|user|visitor|customer|patient|subject|session|impression|sample)? ?(id|index|idx)",
    "row|user|visitor|round|step|no|nr|date|time|timestamp|datetime|level 0",
)
LABEL = Usual("label|class|target|y")

_TOTAL = (
    "(grand |sub ?)?totals?|total general|totale|totaal|sum|summe|gesamt(ergebnis|summe)?"
    "|insgesamt|suma|razem|итого|всего|合計|総計|总计|合计"
)
TOTAL = Usual(_TOTAL)
MAYBE_TOTAL = Usual(f"(.* )?({_TOTAL}|all|overall|combined)( .*)?", "results from .*", "")
AVERAGE = Usual("average|avg|mean|durchschnitt|mittelwert|moyenne|promedio|media")
CALENDAR = Usual(
    "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?",
    "(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?",
    "[tzqw]|st|nd|rd|th|[ap]m|utc|gmt|[cemp][sd]?t|week|to",
)


def is_total(cell: str) -> bool:
    """Whether a cell reads ``Total`` or ``Total: Account``, but not ``Total Recall``."""
    return re.split(r"[:：(]| [-–—] ", cell)[0] in TOTAL


def is_figure(name: str) -> bool:
    figures = (IMPRESSIONS, AUDIENCE, CLICKS, SUCCESSES, RATE, REWARD, OUTCOME)
    return any(name in usual for usual in figures)


def is_arm(name: str) -> bool:
    return any(name in usual for usual in ARM_NAMES)
