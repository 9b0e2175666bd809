"""English verbs, regular and irregular, in their five forms and American spelling."""

# ruff: noqa: SIM905 (word lists are more readable as whitespace-separated strings)

import re
from collections.abc import Iterator

from sopa.data.demo.entry import Entry, Span
from sopa.data.text import count_common_prefix

REGULAR = """
    accept accuse ache act adapt add admire adopt advise afford agree aim allow amaze amuse annoy
    answer appear apply argue arrange arrest arrive ask assist assume attach attack attend avoid
    back bake balance ban bang bark bathe battle beam beg behave belong blame blast blend bless
    blink block bloom blush boast boil bolt book boost bore borrow bother bounce bow box brake
    breathe brush bubble bump bury buzz call calm camp care carry carve cause change charge chase
    chat cheat check cheer chew chill choke chop claim clap clean clear click climb clip close
    coach coil collect color comb compare complain confess confuse connect contain cook cool copy
    correct cough count cover crack crash crawl create cross crush cry cure curl curve cycle damage
    dance dare decay decide declare defend delay delight deliver demand deny depend deserve design
    destroy detect develop die dip divide double doubt drag drain dress drift drill drip drop drown
    drum dry dump dust earn echo employ empty end enjoy enter envy erase escape excite excuse exist
    expand expect explain explode explore extend face fade fail fancy fasten fax fear fence fetch
    file fill film finish fire fish fix flap flash float flood flow fold follow fool force form
    frame free frown fry gain gather gaze glance glow glue grab grant grate greet grin grip groan
    guard guess guide hammer hand handle happen harm hate haunt head heal heap heat help hike hint
    hire hook hop hope hover hug hum hunt hurry ignore imagine impress improve include inform inject
    injure insist intend invent invite iron itch jail jam jog join joke judge juggle jump kick kill
    kiss knock knot label lack land last laugh launch leak lean learn level lick lift like limit
    limp link list listen live load lock long look love lower manage map march mark marry match
    matter measure melt mend mention milk mine miss mix moan mop mourn move mug nail name nap need
    nest nod note notice number nurse obey object observe obtain offend offer open order own pack
    paddle paint park part pass paste pat pause peck peel peep perform phone pick pile pin pinch
    pity place plan plant play please plot plug point poke polish pop post pour praise pray preach
    prepare present press pretend prevent print produce promise protect provide pull pump punch
    punish push puzzle race rain raise rank rate reach realize receive record reduce reflect refuse
    reject relax release rely remain remember remind remove rent repair repeat replace reply report
    rescue rest retire return rhyme rinse risk roar roast rob rock roll rot rub ruin rule rush sack
    sail save scan scare scatter scold scorch scrape scratch scream screw scrub seal search seem
    serve settle shade shape share shave shelter shift shiver shock shop shout shrug sigh sign sip
    skate sketch skip slap slice slip slow smash smell smile smoke snap snatch sneeze sniff snore
    snow soak solve soothe sort sound spare spark sparkle spell spill spoil spot spray sprout spy
    squash squeak squeeze stack stain stamp stare start state stay steer step stir stitch stop store
    storm strap stretch strip stroke study stuff suffer suggest suit supply support suppose surprise
    suspect swallow swap switch talk tame tap taste tax tease tempt test thank thaw tick tickle tidy
    tie time tip tire toast toss touch tour tow trace track trade train trap travel treat tremble
    trick trim trip trot trouble trust try tug tumble tune turn twist type unite unlock unpack urge
    use value vanish vary view visit vote wail wait walk wander want warm warn wash waste watch
    water wave weigh welcome whip whirl whisper whistle wink wipe wish wobble wonder work worry wrap
    wreck wrestle yawn yell zip zoom
""".split()

STRESSED_LAST = """
    admit commit compel control equip occur omit patrol permit prefer propel rebel refer regret
    submit begin forget forbid upset
""".split()
"""Longer verbs that double their last consonant, as one-syllable verbs do."""

IRREGULAR = """
    arise:arose:arisen beat:beat:beaten become:became:become begin:began:begun bend:bent bet:bet
    bind:bound bite:bit:bitten bleed:bled blow:blew:blown break:broke:broken breed:bred
    bring:brought build:built burst:burst buy:bought catch:caught choose:chose:chosen cling:clung
    come:came:come cost:cost creep:crept cut:cut deal:dealt dig:dug do:did:done draw:drew:drawn
    drink:drank:drunk drive:drove:driven eat:ate:eaten fall:fell:fallen feed:fed feel:felt
    fight:fought find:found flee:fled fling:flung fly:flew:flown forbid:forbade:forbidden
    forget:forgot:forgotten forgive:forgave:forgiven freeze:froze:frozen give:gave:given
    go:went:gone grind:ground grow:grew:grown hang:hung hear:heard hide:hid:hidden hit:hit
    hold:held hurt:hurt keep:kept know:knew:known lay:laid lead:led leave:left lend:lent let:let
    lose:lost make:made mean:meant meet:met pay:paid put:put read:read ride:rode:ridden
    ring:rang:rung rise:rose:risen run:ran:run say:said see:saw:seen seek:sought sell:sold
    send:sent set:set shake:shook:shaken shoot:shot shrink:shrank:shrunk shut:shut sing:sang:sung
    sink:sank:sunk sit:sat sleep:slept slide:slid speak:spoke:spoken spend:spent spin:spun
    split:split spread:spread stand:stood steal:stole:stolen stick:stuck sting:stung
    swear:swore:sworn sweep:swept swim:swam:swum swing:swung take:took:taken teach:taught
    tear:tore:torn tell:told think:thought throw:threw:thrown upset:upset wake:woke:woken
    wear:wore:worn weep:wept win:won write:wrote:written
""".split()
"""The verb, its past, and its past participle where that differs."""

_FormWithSpan = tuple[str, Span | None]


def _append_suffix(stem: str, suffix: str) -> _FormWithSpan:
    return stem + suffix, (len(stem), len(stem) + len(suffix))


def _double_final_consonant(verb: str) -> str:
    if verb in STRESSED_LAST or re.fullmatch("[^aeiou]*[aeiou][^aeiouwxy]", verb):
        return verb + verb[-1]
    return verb


def _replace_final_y(verb: str) -> str:
    return re.sub("(?<=[^aeiou])y$", "i", verb)


def _inflect_third_person(verb: str) -> _FormWithSpan:
    if re.search("([sxz]|[cs]h|[^aeiou][oy])$", verb):
        return _append_suffix(_replace_final_y(verb), "es")
    return _append_suffix(verb, "s")


def _inflect_present_participle(verb: str) -> _FormWithSpan:
    if verb.endswith("ie"):
        return _append_suffix(verb[:-2] + "y", "ing")
    return _append_suffix(re.sub("(?<!e)e$", "", _double_final_consonant(verb)), "ing")


def _inflect_regular_past(verb: str) -> _FormWithSpan:
    return _append_suffix(_replace_final_y(_double_final_consonant(verb)).removesuffix("e"), "ed")


def _mark_irregular_span(verb: str, form: str) -> _FormWithSpan:
    """Return `form` and the span that differs from `verb`: s[a]ng, f[e]d, [went]; None for put."""
    if form == verb:
        return form, None
    start = count_common_prefix(verb, form)
    end = len(form) - count_common_prefix(verb[start:][::-1], form[start:][::-1])
    return form, (min(start, end - 1), end)


def generate_entries() -> Iterator[Entry]:
    past_forms = {verb: [_inflect_regular_past(verb)] for verb in REGULAR + STRESSED_LAST}
    for verb, *forms in (parts.split(":") for parts in IRREGULAR):
        past_forms[verb] = [_mark_irregular_span(verb, form) for form in forms]
    for verb, past in sorted(past_forms.items()):
        yield Entry(verb, verb, "V;NFIN", {})
        for tags, (form, span) in (
            ("V;3;SG;PRS", _inflect_third_person(verb)),
            ("V;V.PTCP;PRS", _inflect_present_participle(verb)),
            ("V;PST", past[0]),
            ("V;V.PTCP;PST", past[-1]),
        ):
            yield Entry(verb, form, tags, dict.fromkeys(tags.split(";")[1:], span) if span else {})
