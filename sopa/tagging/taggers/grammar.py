"""The rule tagger's grammar: agreement, government and word order, as weighted rules."""

from functools import partial

from sopa.tagging.taggers.constraints import Rule, match_attribute

NOUN = match_attribute("Category", "Noun")
PROPER_NOUN = NOUN & match_attribute("Type", "proper")
COMMON_NOUN = NOUN & ~PROPER_NOUN
ADJECTIVE = match_attribute("Category", "Adjective")
ADVERB = match_attribute("Category", "Adverb")
PRONOUN = match_attribute("Category", "Pronoun")
NUMERAL = match_attribute("Category", "Numeral")
PREPOSITION = match_attribute("Category", "Adposition")
PUNCTUATION = match_attribute("Category", "Punctuation")
FOREIGN = match_attribute("Type", "foreign")
COORDINATOR = match_attribute("Category", "Conjunction") & match_attribute("Type", "coordinating")
SUBORDINATOR = match_attribute("Category", "Conjunction") & match_attribute("Type", "subordinating")

VERB = match_attribute("Category", "Verb")
MAIN_VERB = VERB & match_attribute("Type", "main")
AUXILIARY = (
    VERB
    & match_attribute("Type", "auxiliary")
    & ~match_attribute("VForm", "participle", "infinitive")
)
FINITE = VERB & match_attribute("VForm", "present", "future", "conditional", "imperative")
PARTICIPLE = VERB & match_attribute("VForm", "participle")
NEGATED = match_attribute("Negative", "yes")

DECLINED = match_attribute("Case") & ~PREPOSITION
NOMINATIVE = DECLINED & match_attribute("Case", "nominative")
GENITIVE = DECLINED & match_attribute("Case", "genitive")
ACCUSATIVE = DECLINED & match_attribute("Case", "accusative")
PREPOSITIONAL = DECLINED & match_attribute("Case", "locative", "instrumental")

PERSONAL = PRONOUN & match_attribute("Type", "personal")
CLITIC = PRONOUN & match_attribute("Clitic", "yes")
REFLEXIVE = CLITIC & match_attribute("Type", "reflexive") & ~match_attribute("Case")
DETERMINER = PRONOUN & match_attribute("Gender") & ~PERSONAL
DIGITS = NUMERAL & match_attribute("Form", "digit") & match_attribute("Type", "cardinal")
FIVE_OR_MORE = (
    NUMERAL
    & match_attribute("Type", "cardinal")
    & match_attribute("Case")
    & ~match_attribute("Gender")
)
MODIFIER = ADJECTIVE | DETERMINER | (NUMERAL & match_attribute("Gender"))
SUBJECT = (NOUN | PRONOUN) & NOMINATIVE

TRANSPARENT = (
    ADVERB
    | match_attribute("Category", "Particle", "Abbreviation")
    | (NUMERAL & ~match_attribute("Case"))
)
"""Words that confidently match this, and quotes, are skipped when finding the previous word."""
CLAUSE_BOUNDARY = PUNCTUATION | SUBORDINATOR

CASE = ("Case",)
GENDER_NUMBER = ("Gender", "Number")
GENDER_NUMBER_CASE = ("Gender", "Number", "Case")

make_slovene_rule = partial(Rule, slovene_only=True)

RULES = (
    # Prepositions
    Rule("A preposition governs the next word's case", DECLINED, PREPOSITION, 1.5, CASE, -4),
    Rule("No verb or clitic follows a preposition", VERB | CLITIC, PREPOSITION, -4),
    Rule(
        "No adverb or conjunction follows a preposition",
        ADVERB | COORDINATOR | PUNCTUATION,
        PREPOSITION,
        -1,
    ),
    make_slovene_rule(
        "Locative and instrumental need a preposition",
        PREPOSITIONAL,
        ~(PREPOSITION | MODIFIER | COORDINATOR | NOUN | PUNCTUATION),
        -4,
    ),
    make_slovene_rule(
        "Locative and instrumental seldom follow a noun or a comma",
        PREPOSITIONAL,
        NOUN | PUNCTUATION,
        -2.5,
    ),
    make_slovene_rule(
        "Locative and instrumental have a preposition in the same clause",
        PREPOSITIONAL,
        PREPOSITION,
        -1.5,
        CASE,
        scope="absent",
    ),
    # Noun phrases
    Rule("A noun agrees with the modifier before it", NOUN, MODIFIER, 2, GENDER_NUMBER_CASE, -2),
    Rule("Consecutive modifiers agree", MODIFIER, MODIFIER, 1.5, GENDER_NUMBER_CASE, -1.5),
    Rule(
        "A modifier is seldom left without its noun",
        ~(NOUN | MODIFIER | COORDINATOR),
        MODIFIER & ~NOMINATIVE,
        -1,
    ),
    make_slovene_rule(
        "A definite adjective has a noun after it",
        ~(NOUN | MODIFIER | COORDINATOR),
        match_attribute("Definiteness", "yes"),
        -1,
    ),
    make_slovene_rule("A noun takes a genitive attribute", GENITIVE & ~CLITIC, COMMON_NOUN, 1.5),
    Rule("Other common nouns seldom follow a noun", COMMON_NOUN & ~GENITIVE, NOUN, -0.5),
    Rule("The parts of a name agree", PROPER_NOUN, PROPER_NOUN, 2, GENDER_NUMBER_CASE, -0.5),
    Rule("A name agrees with the title before it", PROPER_NOUN, COMMON_NOUN, 1, GENDER_NUMBER_CASE),
    make_slovene_rule("A name after a noun may stay nominative", PROPER_NOUN & NOMINATIVE, NOUN, 1),
    make_slovene_rule(
        "A numeral from five up takes the genitive plural",
        GENITIVE & match_attribute("Number", "plural"),
        FIVE_OR_MORE & (NOMINATIVE | ACCUSATIVE),
        3,
    ),
    make_slovene_rule(
        "In other cases a numeral from five up agrees with the next word",
        DECLINED,
        FIVE_OR_MORE,
        1.5,
        ("Number", "Case"),
    ),
    make_slovene_rule(
        "Digits mostly take the genitive plural",
        GENITIVE & match_attribute("Number", "plural"),
        DIGITS,
        3,
        scope=(),
    ),
    make_slovene_rule(
        "An adverb of quantity may take the genitive", GENITIVE, ADVERB, 0.5, scope=()
    ),
    Rule("Foreign words tend to be adjacent", FOREIGN, FOREIGN, 2),
    # Coordination
    Rule(
        "Coordinated words share their case", DECLINED, NOUN, 1.5, CASE, -0.5, scope=(COORDINATOR,)
    ),
    Rule(
        "Coordinated phrases share their case",
        NOUN,
        NOUN,
        1,
        CASE,
        -0.5,
        scope=(COORDINATOR, MODIFIER),
    ),
    Rule(
        "Coordinated adjectives agree",
        ADJECTIVE,
        ADJECTIVE,
        2,
        GENDER_NUMBER_CASE,
        -1,
        scope=(COORDINATOR,),
    ),
    Rule(
        "Items of a list share their case",
        NOUN | ADJECTIVE,
        NOUN | ADJECTIVE,
        1,
        CASE,
        scope=(PUNCTUATION,),
    ),
    make_slovene_rule(
        "A pronoun after ki agrees with the noun before",
        PERSONAL,
        NOUN,
        2,
        GENDER_NUMBER,
        -1,
        scope=(PUNCTUATION, SUBORDINATOR),
    ),
    make_slovene_rule(
        "A determiner after a comma and a preposition agrees with the noun before",
        DETERMINER,
        NOUN,
        2,
        GENDER_NUMBER,
        -1,
        scope=(PUNCTUATION, PREPOSITION),
    ),
    # Verbs
    Rule(
        "A participle agrees with its auxiliary",
        PARTICIPLE,
        AUXILIARY,
        1,
        ("Number",),
        -2,
        scope="clause",
    ),
    make_slovene_rule("A participle needs an auxiliary", PARTICIPLE, AUXILIARY, -1, scope="absent"),
    Rule("A clause has one finite verb", FINITE, FINITE, -2, scope="clause"),
    Rule("A clause mostly has a finite verb", FINITE, FINITE, 0.5, scope="absent"),
    Rule(
        "Participles of one clause agree",
        PARTICIPLE,
        PARTICIPLE,
        1,
        GENDER_NUMBER,
        -1,
        scope="clause",
    ),
    Rule(
        "A participle agrees with the subject",
        PARTICIPLE,
        SUBJECT,
        1,
        GENDER_NUMBER,
        -0.5,
        scope="clause",
    ),
    # Subjects and objects
    Rule(
        "A subject agrees with the finite verb",
        NOMINATIVE,
        FINITE,
        0.3,
        ("Number",),
        -2,
        scope="clause",
    ),
    Rule(
        "A subject agrees with the participle",
        NOMINATIVE,
        PARTICIPLE,
        0.5,
        GENDER_NUMBER,
        -2,
        scope="clause",
    ),
    Rule(
        "A noun is not the subject of a verb in the first or second person",
        NOUN & NOMINATIVE,
        FINITE & match_attribute("Person", "first", "second"),
        -2,
        scope="clause",
    ),
    Rule("A clause has one subject", NOUN & NOMINATIVE, SUBJECT, -0.5, scope="clause"),
    Rule(
        "A clause has one direct object", NOUN & ACCUSATIVE, CLITIC & ACCUSATIVE, -1, scope="clause"
    ),
    make_slovene_rule(
        "A reflexive verb has no direct object",
        ACCUSATIVE & ~PRONOUN,
        REFLEXIVE,
        -1,
        scope="clause",
    ),
    Rule("An object needs a main verb", ACCUSATIVE, MAIN_VERB, -1, scope="absent"),
    Rule("An object follows its verb", ACCUSATIVE, MAIN_VERB, 0.7),
    Rule(
        "An infinitive is not followed by a subject",
        NOMINATIVE,
        match_attribute("VForm", "infinitive"),
        -1,
    ),
    Rule("A subject opens its clause", NOMINATIVE, PUNCTUATION | SUBORDINATOR, 0.5),
    Rule("A subject or predicate follows the auxiliary", NOMINATIVE, AUXILIARY, 0.7),
    make_slovene_rule(
        "Negation puts the object in the genitive", GENITIVE, NEGATED, 1, scope="clause"
    ),
    make_slovene_rule(
        "A genitive seldom follows a verb or opens a clause",
        GENITIVE,
        VERB | CLITIC | PUNCTUATION | SUBORDINATOR,
        -1,
    ),
    make_slovene_rule(
        "The dual is rare without another dual",
        match_attribute("Number", "dual") & ~NUMERAL & ~AUXILIARY,
        match_attribute("Number", "dual"),
        -1,
        scope="absent",
    ),
    make_slovene_rule(
        "A predicate adjective needs a clause without a main verb",
        ADVERB,
        MAIN_VERB,
        0.5,
        scope="clause",
    ),
)
