"""Made-up names for people, places, groups and works."""

_words = str.split

_ONSETS = _words("""
    b br c d dr f g gr h j k l m n p qu r s st t th v w z
""")
_VOWELS = _words("""
    a e i o u a e o ia ou
""")
_ENDINGS = _words("""
    n r l s th x nd rt m ck
""")
_FIRST_NAMES = _words("""
    Ada Amir Bea Boris Carmen Chen Dara Diego Elif Emil Farah Femi Greta Hana Hugo Ines Ivan
    Jonas Kavya Kenji Lena Luis Maya Milo Nadia Noor Olga Omar Paul Priya Rosa Ravi Sara Sven
    Tariq Tess Uma Victor Wanda Yusuf Zoe
""")
_ADJECTIVES = _words("""
    Silent Golden Broken Hidden Northern Crimson Hollow Wild Gentle Frozen Bright Quiet Bitter
    Velvet Restless Pale Burning Lucky Iron Secret Wandering Blue
""")
_NOUNS = _words("""
    Harvest Mirror Lantern Horizon Garden Echo Compass Feather Orchard Tide Promise Ember Meadow
    Arrow Thunder Shadow Crown Whisper Anchor Winter Falcon Dream
""")
_PLACES = ("{}", "{}", "{}ton", "{}ville", "{}burg", "San {}", "{} Heights", "East {}")
_GROUPS = ("{}", "{} {noun}", "{} Union", "{} & Sons", "{} International", "Royal {}")
_TITLES = ("{adjective} {noun}", "The {adjective} {noun}", "{noun} of {}", "{adjective} {}")


def made_up(naming, rng):
    """Return a name.

    Args:
        naming: "person", "place", "group", "title", "code" or "word".
        rng: The source of every choice.
    """
    syllables = (rng.choice(_ONSETS) + rng.choice(_VOWELS) for _ in range(2))
    word = ("".join(syllables) + rng.choice(_ENDINGS)).title()
    if naming == "person":
        return f"{rng.choice(_FIRST_NAMES)} {word}"
    if naming == "code":
        return f"{word[:3].upper()}{rng.choice(('-', ''))}{rng.randrange(10, 999)}"
    forms = {"place": _PLACES, "group": _GROUPS, "title": _TITLES}.get(naming, ("{}",))
    return rng.choice(forms).format(
        word, adjective=rng.choice(_ADJECTIVES), noun=rng.choice(_NOUNS)
    )
