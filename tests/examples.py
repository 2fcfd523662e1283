"""Made-up examples for the predictor."""

import random

from trodden_taskgraph.store.library.experience import Example


def made_up(count, seed=1, sites=5, fails_on="changed"):
    """A fifth of the steps have the sign, and just those fail."""
    chance, made = random.Random(seed), []
    for n in range(count):
        marked, run = chance.random() < 0.2, n // 5
        signs = {"late": n % 5 / 4, **({fails_on: 1} if marked else {})}
        outcome = "failed" if marked else "worked"
        words = {"action": ["Click 'Ottoline Vane'"]}
        made.append(
            Example(f"{seed}-{run}", f"https://site{run % sites}.example", n % 5 + 1, signs, words, outcome=outcome)
        )
    return made
