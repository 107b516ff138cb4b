"""The usual names of columns and of total rows, in exports of several languages."""

import functools
import re
import unicodedata


@functools.lru_cache(maxsize=4096)
def words(name: str) -> str:
    """A name without case, accents or punctuation: ``# of Clicks`` is ``of clicks``."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    if not name.isascii():
        parts = unicodedata.normalize("NFKD", name)
        name = "".join(part for part in parts if not unicodedata.combining(part))
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


class Usual:
    """A set of usual names: ``"Impr." in IMPRESSIONS``."""

    def __init__(self, *patterns: str) -> None:
        self.pattern = re.compile("|".join(patterns))

    def __or__(self, other: "Usual") -> "Usual":
        return _either(self, other)

    def __contains__(self, name: str) -> bool:
        return self.pattern.fullmatch(words(name)) is not None

    def places(self, names_in_words: list[str]) -> list[int]:
        """Where the usual ones are, among names that have been through `words`."""
        matches = map(self.pattern.fullmatch, names_in_words)
        return [place for place, match in enumerate(matches) if match]


@functools.cache
def _either(one: Usual, other: Usual) -> Usual:
    return Usual(one.pattern.pattern, other.pattern.pattern)


def _count_of(*patterns: str) -> Usual:
    prefix = "((total|number|num|no|n|sum) )?(of )?"
    return Usual(f"{prefix}({'|'.join(patterns)})( (count|total|all|sum))?")


def _so_far(counts: Usual) -> Usual:
    pattern, word = f"({counts.pattern.pattern})", "(cum|cumulative|running)"
    return Usual(f"{word} {pattern}", f"{pattern} {word}")


# What a report's row counts.
_IMPRESSIONS = "impressionen|impresiones|impressoes|impressioni|vertoningen|показы|表示回数"
_CLICKS = "klicks|clics|cliques|clic|klikken|клики|クリック数"
#: Up to three words that say which kind, as in "unique outbound clicks", and not "cost per click".
_KIND_OF = (
    r"(?!.*\b(cost|per|from|total|avg|average|invalid|rate|share|lost|top|cum|cumulative|conv\w*)\b)"
    r"(\w+ ){0,3}"
)
IMPRESSIONS = _count_of("(ad |thumbnail )?impressions?|imprs?|imps?", _IMPRESSIONS)
OTHER_IMPRESSIONS = _count_of(f"{_KIND_OF}(impressions|{_IMPRESSIONS})")
_PEOPLE = "(unique )?(visitors|users|people)|uniques|trials|sent|sends|recipients|n"
_OTHER_PEOPLE = "(emails? )?(sent|deliver(ed|ies))|sample size|participants|customers|subscribers"
_OTHER_PEOPLE += "|(active|exposed|assigned|enrolled) (visitors|users)"
AUDIENCE = _count_of("views|page ?views|visits|sessions|pulls|shown|exposures", _PEOPLE)
OTHER_AUDIENCE = _count_of(_OTHER_PEOPLE)
PEOPLE = _count_of(_PEOPLE, _OTHER_PEOPLE)
CLICKS = _count_of("(link |ad )?clicks?|clicked", _CLICKS)
OTHER_CLICKS = _count_of(
    "((unique|website|web|site|outbound|inline|link|destination|ad|banner|button|cta|url|email) )*"
    rf"(clicks|click ?(throughs|thrus)|(link|website)?({_CLICKS})|taps|swipes|swipe ups)",
    rf"(clicks|{_CLICKS}) (destination|link|unique|alle|tous|todos|(sur le|en el|no|sul) \w+)",
)
#: Such as "profile clicks" or "unsubscribe clicks", which may or may not be what is wanted.
ANY_CLICKS = _count_of(rf"{_KIND_OF}(clicks|\w*({_CLICKS}))")
CTR = Usual(
    r"(.* )?(ctr|click ?(through |thru )?rate|klickrate|taux de clics?)( .*)?",
    r"(.* )?(porcentaje de clics|taxa de cliques)( .*)?",
)
INTERACTIONS = _count_of("interactions|interaktionen|interacciones|interacoes")
INTERACTION_RATE = Usual("(interaction|engagement) rate")
SUCCESSES = _count_of("conversions?|converted|success(es)?|rewards?|sign ?ups|purchases|opens")
SUCCESS_RATE = Usual("(conversion )?rate( percent| pct| fraction)?")
RATE = CTR | INTERACTION_RATE | SUCCESS_RATE
#: Each kind is looked for only if those before it are absent.
SHOWN = (IMPRESSIONS, AUDIENCE, OTHER_IMPRESSIONS, OTHER_AUDIENCE, _so_far(IMPRESSIONS | AUDIENCE))
CLICKED = (
    *(CLICKS, CTR, OTHER_CLICKS, INTERACTIONS, SUCCESSES, INTERACTION_RATE, SUCCESS_RATE),
    *(ANY_CLICKS | _count_of("engagements"), _so_far(CLICKS), _so_far(SUCCESSES)),
)
_WHO = "(people|users|visitors|recipients)"
CLICKED_BY_PEOPLE = (
    _count_of(
        "(unique|uniq|distinct) (link )?click(s|ed)|clicks unique",
        f"(unique )?clickers|{_WHO} (who )?clicked",
    ),
    *CLICKED[:4],
    Usual(
        f"unique (conversions|purchases|sign ?ups|opens)|converted {_WHO}|{_WHO} (who )?converted"
    ),
    *CLICKED[4:],
)
FAILURES = Usual("failures?|misses|(not|non|no) ?(convert|conversion|click|purchase).*|false|0")
#: Other figures that a report may give for each variant.
STATISTIC = Usual("count|mean|avg|average|sum|std|sd|size|conv|cvr|cr|orders|sales|total")
#: The words beside a figure that say which kind it is, and not whose.
KIND_OF_FIGURE = Usual(
    "(.* )?(total|unique|all|link|cum|cumulative|avg|average|cost|per|rate|organic|paid)( .*)?"
)
#: Steps between an impression and a conversion, which may stand for the click.
VISITS = _count_of(f"{_KIND_OF}(views|visits|sessions|plays|results|engagements)")
RUNNING_TOTAL = Usual("(.* )?(cum|cumul|cumulative|cumulated|running|to date|kumuliert)( .*)?")

# What a log's row earned.
REWARD = Usual(
    "rewards?|payoff|(is |was |has |did )?click(s|ed)?|klicks?|clics?",
    "clicked (on )?ad|ad clicked",
)
CONVERTED = Usual("(is )?(conversion|converted)")
OUTCOME = CONVERTED | Usual("success|outcome|response|result|r|y")
#: An outcome only if it is 0 or 1.
DEED = Usual(
    "(is |was |has |did |made )?(convert(ed)?|purchased?|bought|buy|order(ed)?|paid|subscribed?"
    "|sign(ed)? ?up|enrolled|booked|donated|opened)"
)
#: A column of 0 and 1 that says what happened to a visitor, and so is hardly a variant's name.
FLAG = Usual(r"(is|has|was|did|got|saw) .*", r"(.* )?(\w{3,}ed|seen|saw|shown|sent|flag)( .*)?")
AMOUNT = Usual("revenue|value")
RATING = Usual("(user |star |book |movie )?ratings?|stars")
_DEED = "click(ed)?|conver(sion|ted)|purchased?|order(ed)?"
DEED_TIME = Usual(
    f"(first )?({_DEED}) (at|on|time|ts|date|timestamp|datetime)( utc| ms)?",
    f"(time|date) of (first )?({_DEED})",
)

# What the rows of an event log are.
EVENT = Usual("event( ?(name|type))?")
ACTION = Usual("action|activity|interaction|type")
_OF_WHAT = r"(?!no |not |non )(\w+ ){0,2}"
#: Each kind is looked for only if those before it are absent.
VIEW_EVENTS = (
    Usual(f"{_OF_WHAT}(impressions?|imp|exposure|exposed)"),
    Usual(f"{_OF_WHAT}(view(ed)?|pageview|show(n|ed)?|seen|display(ed)?)"),
    Usual(f"{_OF_WHAT}(served|delivered)"),
    Usual(f"{_OF_WHAT}(visit|sent)"),
)
CLICK_EVENT = Usual(f"{_OF_WHAT}(click(ed)?|clk|klick|clic|tap(ped)?)( \\w+)?")
GOAL_EVENT = Usual("conversion|convert(ed)?|purchased?|order|sign(ed)? ?up|subscribed?|open(ed)?")
ANY_EVENT = functools.reduce(_either, VIEW_EVENTS, CLICK_EVENT | GOAL_EVENT)
EVENT_COUNT = Usual(
    "(.* )?(count|cnt|events|users|visitors|sessions)",
    "n|size|total|number|freq(uency)?|count( of)? .*",
)
IMPRESSION_ID = Usual("(impression|imp|auction|view|request) ?(id|key|ref)")
_ID = " ?(id|key|ref|no|number|hash|uuid|guid)"
PERSON_ID = Usual(
    r"(\w+ )?(user|visitor|customer|cust|client|member|player|subscriber|person|participant|patient"
    rf"|subject|recipient|contact|account|lead|student"
    rf"|distinct|user pseudo){_ID}",
    "user|user ?name|visitor|customer|participant|uid",
)
_OTHER_PERSON_ID = Usual(f"(cookie|anonymous|anon|device|browser|unit){_ID}|cookie|uuid")
#: A column that may name the visitors, if its values come back to one variant.
MAYBE_VISITOR = Usual(
    "(.* )?(e ?mail|user|visitor|customer|client|member|player|shopper|account|login|ip)( .*)?"
)
PLAIN_ID = Usual("id|uuid|e ?mail( address)?")
#: Each kind is looked for only if those before it are absent.
VISITOR_IDS = (PERSON_ID, _OTHER_PERSON_ID, Usual(f"(session|visit){_ID}|session"), PLAIN_ID)
ANY_VISITOR_ID = functools.reduce(_either, VISITOR_IDS[:-1])

# What a row is about, best first.
#: The headings that leave no doubt.
SURE_ARM = Usual(
    "(test )?(variant|variante|variation|arm|treatment)( name)?|(chosen|selected) (arm|action|ad)"
)
VARIANT = SURE_ARM | Usual(
    "(test )?(version|action|ad|creative|item|banner)( name)?|anzeige|annonce|anuncio"
)
#: The headings that a test gives to its groups.
ASSIGNMENT = Usual(
    "(.* )?(variant|variation|treatment|assignment)( (key|name|label|group))?",
    "((test|ab|a b|exp|experiment) )?(group|bucket|condition)|is (test|control|treated)",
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
GROUP = Usual(
    "name|label|option|choice|(test |ab |exp |experiment )?group|bucket|condition|keyword",
    "(campaign|ad ?group|ad ?set)( name)?",
)
ITEM_ID = Usual(
    "(movie|film|book|song|track|joke|article|product|offer|banner|button|design|campaign|group)"
    " ?id|movie|film|book|song|joke|isbn|asin|sku"
)
ARM_NAMES = (VARIANT, HEADLINE, IMAGE, VARIANT_ID, GROUP, ITEM_ID)
#: Headings of columns that are never the arm unasked, unless they are among the usual ones above.
ANY_ID = PERSON_ID | Usual("(.* )?(id|ids|ref|key|uuid|guid|hash|token|index|idx|ip)", "session")
MEASURE = Usual(
    "(.* )?(duration|length|dwell|seconds?|secs?|minutes?|hours|ms|cost|spend|spent|reach|frequency"
    "|cpc|cpm|cpa|roas|avg|average|mean|score|time)( .*)?"
)
GENDER = Usual("sex|gender")
#: Such as "Ad 3" and "visitor 17", as the names of rows or of columns.
AN_AD = Usual(
    r"(ad|arm|variant|variation|banner|creative|headline|thumbnail|machine)( \w{1,6}|\d+)"
)
OLD_OR_NEW = Usual("old|new")
A_VISITOR = Usual(r"(user|visitor|customer|person|round|step|trial|impression|u) ?\d+")

# What else tells rows apart.
TEST = Usual("(.* )?(test|experiment|exp|study)( ?(id|name|no|number|key))?")
AD_GROUP = Usual(
    "(ad ?group|ad ?set|ad squad|asset group|line item)( ?(name|id))?",
    "anzeigengruppe|(nombre del )?(grupo|conjunto) de anuncios|groupe d annonces",
)
CAMPAIGN = Usual("campaign( name| id)?")
DESIGN = Usual("layout|design|template|style|colou?r|cta|button")
#: A column that never names the variants.
CONTEXT = Usual(
    "(.* )?(date|day|week|month|year|hour|time|timestamp|period|datum|tag|fecha|jour)( .*)?",
    "(.* )?(device|country|region|platform|browser|network|placement|status|state|source)( .*)?",
)
_PADDING = r"(\w{1,2}|\d+|group|variant|version|arm|headline|title|thumbnail|page|test|the)"
CONTROL = Usual(f"({_PADDING} )*(control|ctrl|original|baseline)( {_PADDING})*")
HOLDOUT = Usual(
    f"({_PADDING} |global |universal )*(hold ?(out|back)|held out)( {_PADDING})*",
    "none( group)?|no (treatment|e ?mail|message|offer|discount|coupon|ad)",
)
BASELINE = CONTROL | HOLDOUT
MAYBE_LEFTOVER = Usual(
    "(multiple|several)( (variant|variation|group)s)?|mixed|both|unknown|undefined|other|null|nan"
)
#: Headings that name the arms only if nothing else could.
WEAK_ARM = CAMPAIGN | AD_GROUP | ITEM_ID | Usual("name|label|keyword")
ROW_ID = Usual(
    "(row|user|visitor|customer|patient|subject|session|impression|sample)? ?(id|index|idx)",
    "row|user|visitor|round|step|no|nr|date|time|timestamp|datetime|level 0",
)
LABEL = Usual("label|class|target|y")

# When and to whom a variant was shown.
_OF_THE_VISIT = (
    "((report(ing)?|event|activity|visit|impression|exposure|log|session|calendar|iso|local) )?"
)
_OF_THE_VISITOR = "((user|visitor|customer|client|traffic|ad|impression|publisher) )?"
_KIND = "( (type|category|name|code|group|range|territory|id))?"
TIMESTAMP = Usual(f"{_OF_THE_VISIT}(time ?stamp|ts)( utc| ms| micros)?|(created|occurred|sent) at")
PERIOD = Usual(
    f"{_OF_THE_VISIT}(date|day|weekday|week|month|quarter|year|hour|period|time ?stamp|date ?time)"
    "( of( the)? (day|week|month|year)| utc| ms| id| index| number| no| start(ing)?| range)?",
    "reporting starts|round|batch|wave|phase",
    "datum|woche|monat|stunde|fecha|dia|semana|mes|jour|semaine|mois|дата|день|日付|日",
)
HOUR = Usual("(.* )?(hour|stunde)( .*)?")
#: A period that comes round again, so that its number does not tell what came first.
CYCLE = HOUR | Usual("(.* )?weekday( .*)?", ".* of .*")
#: A period only if its cells tell the time.
CLOCK = Usual(f"{_OF_THE_VISIT}time( of day| utc| ms)?|t|ts|dt|ds|step|zeit|uhrzeit|tag|data")
STEP = Usual("t|ts|step")
TIME_WORD = Usual(
    "(.* )?(date|day|time|timestamp|datetime|epoch|unix|ts|dt|t|at|on|datum|zeit)( .*)?"
)
#: What may depend on the variant shown.
AFTER_THE_VISIT = Usual(
    "(.* )?(click|conver|purchas|order|paid|open|cancel|checkout|cart|exit|modif|edit|updat).*",
    "(.* )?(last|end|ends|ended)( .*)?",
)
SEGMENT = Usual(
    f"{_OF_THE_VISITOR}(device|country|region|platform|browser|network|placement|segment){_KIND}",
    "gerat|land|pays|pais|dispositivo|appareil",
)
#: A segment only if it differs within a variant, since it may also describe the variant.
VISITOR = Usual(
    "(.* )?(device|country|region|platform|browser|network|placement|segment|audience|source|medium"
    "|channel|os|operating system|gender|sex|age|language|locale|city|market|geo|position|slot"
    f"|cohort|context){_KIND}",
    "state|referrer|traffic type",
    "(user|visitor|customer) type|(is )?(mobile|new user|returning)",
)
STATUS = Usual("(.* )?(status|delivery)( .*)?|(ad|ad group|campaign) state")

_OF_THE_CHOICE = "(action|arm|variant|treatment|logging|logged|selection|assignment|choice|chosen)"
PROPENSITY = Usual(
    f"({_OF_THE_CHOICE} )?(propensity|propensities|pscore|p score)( score)?",
    f"{_OF_THE_CHOICE} prob(ability)?",
)
MONEY = Usual("(.* )?(revenue|sales|amount|spend|spent|profit|order value|purchase value)( .*)?")
PROBABILITY = Usual("prob(ability)?")

_LEFTOVER = re.compile(
    r"[$_(\[<]+(multiple|mixed|not set|other|unknown)[_)\]>]*"
    r"|\W*(un|not[ _-]?)(assigned|bucketed)\W*"
)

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

#: The usual names of a log's reward.
EARNED = REWARD | OUTCOME | AMOUNT | RATING
FIGURE = functools.reduce(_either, [*SHOWN, *CLICKED, EARNED])
ARM = functools.reduce(_either, ARM_NAMES)
HEADING = FIGURE | ARM | LABEL
#: Columns that hold names, even if those look like numbers.
NAME = ARM | TEST | AD_GROUP
#: A variant's rows may differ in these columns, and still be one variant.
CIRCUMSTANCE = CONTEXT | PERIOD | SEGMENT | VISITOR


def is_leftover(cell: str) -> bool:
    """Whether a cell is a platform's name for the visitors who had no variant, or several."""
    return bool(_LEFTOVER.fullmatch(cell.casefold()))


def is_total(cell: str) -> bool:
    """Whether a cell reads ``Total`` or ``Total: Account``, but not ``Total Recall``."""
    return without_remark(cell) in TOTAL


def without_remark(cell: str) -> str:
    """The ``Control`` of ``Control (no email)`` or ``Control: current page``."""
    return re.split(r"[:：(]| [-–—] ", cell)[0]
