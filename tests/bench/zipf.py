"""Made-up English and Chinese whose words follow Zipf's law."""

import random
from itertools import accumulate

dice = random.Random(1)
ZIPF = list(accumulate(1 / rank for rank in range(1, 30_001)))
HAN = [chr(0x4E00 + at) for at in range(3000)]
ENGLISH = [
    "".join(dice.choices("etaoinshrdlucmfwypvbgk", k=len(str(n)) + dice.randint(1, 4))) + " " for n in range(30_000)
]
CHINESE = ["".join(dice.choices(HAN, cum_weights=ZIPF[:3000], k=1 if n < 20 else 2)) for n in range(30_000)]


def words(language, count):
    return "".join(dice.choices(language, cum_weights=ZIPF, k=count)).strip()
