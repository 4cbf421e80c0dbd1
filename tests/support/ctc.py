"""What each topology makes of a string of frames, from its definition."""

from itertools import groupby, product

from .builders import BLANK

TOPOLOGIES = ("standard", "compact", "eesen", "minimal", "selfless")


def token_strings(topology, frames):
    runs = [(token, len(list(run))) for token, run in groupby(frames) if token != BLANK]
    if topology == "selfless" and any(length > 1 for _, length in runs):
        return set()
    if topology == "eesen" and frames and not runs:
        return set()
    counts = {
        "minimal": lambda length: [length],
        "compact": lambda length: range(1, length + 1),
        "eesen": lambda length: range(1, length + 1),
    }.get(topology, lambda length: [1])
    choices = [[(token,) * count for count in counts(length)] for token, length in runs]
    return {sum(choice, ()) for choice in product(*choices)}


def draw_frames(rng, task):
    """Mostly a sentence with random repeats and blanks, where a needed blank may be missing."""
    if rng.random() < 0.25:
        return rng.choices(task.tokens, k=rng.randint(0, 5))
    tokens = [token for _, spelling in rng.choices(task.lexicon, k=rng.randint(1, 3)) for token in spelling]
    repeats = rng.choice([[1], [1, 1, 2]])
    frames = []
    for token in tokens[:6]:
        frames += [BLANK] * rng.choice([0, 0, 1, 1, 2]) + [token] * rng.choice(repeats)
    return frames + [BLANK] * rng.randint(0, 1)


def expected_readings(task, topology, frames):
    sentences = {
        words for tokens in token_strings(topology, frames) for words in task.sentences_spelled(tokens)
    }
    return {words: task.sentence_cost(words) for words in sentences}


def labels_of(task, frames):
    return [task.tokens.index(frame) + 1 for frame in frames]
