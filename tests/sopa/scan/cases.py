"""Random scan inputs, and a brute-force oracle that enumerates the automaton's paths."""

import math

import torch
from hypothesis import strategies as st

from sopa.scan import Transitions


def make_case(states, lengths, seed, ties=False, alphabet=3, dtype=torch.float64):
    """Build random scan inputs. With `ties`, weights are small integers, so many paths tie."""
    generator = torch.Generator().manual_seed(seed)
    row_count = max(states) - 1

    def sample_weights(*shape):
        values = torch.randn(*shape, generator=generator, dtype=dtype)
        return values.round() if ties else values

    main, loop = (sample_weights(alphabet, row_count, len(states)) for _ in range(2))
    loop[:, -1, ::2] = -math.inf
    used = torch.arange(row_count)[:, None] > row_count - torch.tensor(states)
    symbols = torch.randint(alphabet, (len(lengths), max(1, *lengths)), generator=generator)
    return (
        Transitions(main, loop, sample_weights(row_count, len(states)), used),
        symbols,
        torch.tensor(lengths),
    )


def generate_cases(max_length=7):
    return st.builds(
        make_case,
        states=st.lists(st.integers(2, 6), min_size=1, max_size=5),
        lengths=st.lists(st.integers(0, max_length), min_size=1, max_size=3),
        seed=st.integers(0, 2**31),
        ties=st.booleans(),
    )


def get_pattern_weights(transitions, pattern):
    """Return one pattern's weights as lists, indexed by a step's target state minus one."""
    row_mask = transitions.used[:, pattern]
    main, loop = (
        table[:, row_mask, pattern].tolist() for table in (transitions.main, transitions.loop)
    )
    return main, loop, transitions.epsilon[row_mask, pattern].tolist()


def enumerate_best_scores(weights, word):
    """Return the best score of a match ending at each position, over all starts and paths."""
    main, loop, epsilon = weights
    end_state, best = len(epsilon), [-math.inf] * len(word)

    def extend_path(position, state, score, allow_epsilon):
        if position == len(word):
            return
        if allow_epsilon and state < end_state:
            extend_path(position, state + 1, score + epsilon[state], False)
        symbol = word[position]
        successors = [(state + 1, main[symbol][state])] if state < end_state else []
        successors += [(state, loop[symbol][state - 1])] if state > 0 else []
        for target, weight in successors:
            if target == end_state:
                best[position] = max(best[position], score + weight)
            extend_path(position + 1, target, score + weight, True)

    for start in range(len(word)):
        extend_path(start, 0, 0.0, True)
    return best


def rescore_path(weights, word, start, moves):
    """Return the score and end position of the path `moves`."""
    main, loop, epsilon = weights
    state, score, position = 0, 0.0, start
    assert "EE" not in moves and not moves.endswith("E")
    for move in moves:
        if move == "E":
            score += epsilon[state]
        else:
            assert move == "M" or state > 0
            score += main[word[position]][state] if move == "M" else loop[word[position]][state - 1]
            position += 1
        state += move != "L"
    assert state == len(epsilon)
    return score, position
