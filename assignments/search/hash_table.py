from collections.abc import Callable, Iterable, Iterator
from typing import Any

import hashes
import numpy as np
from scipy import integrate

from assignments.search.judges import Chains
from grader import Cases, Provided, case, problem
from grader.judges import Items, Value
from solutions import hashing

HashFunction = Callable[[int, int], int]
KeyValuePairs = list[tuple[int, int]]
HashTableResult = tuple[Any, list[int], list[list[int]]]

hash_table_problem = problem(
    "hash_table",
    hashing.hash_table,
    points=9,
    hint=[
        "Inserting and looking up walk the same slots. Write that walk once.",
        "A walk ends at the key, at an empty slot, or after `size` steps: a full table has no empty slot.",
        "A hit repeats the walk that inserted its key. That walk was a miss, in a table with a lower load.",
    ],
    judge=Items({"table": Value(), "values": Value(), "traces": Value()}),
    weights={"linear probing": 3, "repeated keys and full tables": 2, "chaining": 3},
)
chained_table_target = hash_table_problem.also(hashing.chained_table)
expected_probes_target = hash_table_problem.also(hashing.expected_probes)


def generate_workloads(
    rng: np.random.Generator, configurations: list[tuple[int, str, int, int]]
) -> Iterator[tuple[int, Provided, KeyValuePairs, list[int]]]:
    """Yield the arguments for each configuration: (size, hash name, key count, reinserted key count)."""
    for size, hash_name, key_count, repeat_count in configurations:
        keys = [0, *(1 + rng.choice(90, key_count + 3, replace=False)).tolist()]
        inserted_keys = rng.permutation(keys[:key_count]).tolist()
        inserted_keys += inserted_keys[:repeat_count]
        items = list(zip(inserted_keys, rng.permutation(len(inserted_keys)).tolist(), strict=True))
        yield size, Provided(f"hashes.{hash_name}"), items, rng.permutation(keys).tolist()


DISTINCT_KEY_CONFIGURATIONS = [
    (4, "modulo", 2, 0),
    (7, "last_slot", 4, 0),
    (11, "modulo", 8, 0),
    (25, "scrambled", 20, 0),
]
REPEATED_KEY_CONFIGURATIONS = [
    (9, "last_slot", 5, 3),
    (5, "modulo", 5, 2),
    (6, "scrambled", 9, 4),
    (1, "modulo", 2, 1),
]


@hash_table_problem.cases
def _(rng: np.random.Generator) -> Cases:
    yield from (
        case("linear probing", *workload)
        for workload in generate_workloads(rng, [*DISTINCT_KEY_CONFIGURATIONS, (3, "modulo", 0, 0)])
    )
    yield from (
        case("repeated keys and full tables", *workload)
        for workload in generate_workloads(rng, REPEATED_KEY_CONFIGURATIONS)
    )


def make_probe_sequence(home_slot: int, size: int) -> list[int]:
    return [*range(home_slot, size), *range(home_slot)]


def run_linear_probing(
    size: int,
    hash_function: HashFunction,
    items: KeyValuePairs,
    queries: list[int],
    get_probe_sequence: Callable[[int, int], Iterable[int]] = make_probe_sequence,
    update_existing: bool = True,
) -> HashTableResult:
    """Run the statement's hash table. Each optional parameter injects an error into one step."""
    slots: list[tuple[int, int] | None] = [None] * size
    for key, value in items:
        for slot in get_probe_sequence(hash_function(key, size), size):
            if (entry := slots[slot]) is None or (update_existing and entry[0] == key):
                slots[slot] = key, value
                break
    values, traces = [-1] * len(queries), [list[int]() for _ in queries]
    for query_index, key in enumerate(queries):
        for slot in get_probe_sequence(hash_function(key, size), size):
            traces[query_index].append(slot)
            if (entry := slots[slot]) is None or entry[0] == key:
                values[query_index] = entry[1] if entry else -1
                break
    return [entry[0] if entry else -1 for entry in slots], values, traces


def keep_last_item_per_slot(size: int, hash_function: HashFunction, items: KeyValuePairs) -> KeyValuePairs:
    return list({hash_function(key, size): (key, value) for key, value in items}.values())


@hash_table_problem.mistake("Your walk ends at the last slot. It should go on from slot 0.")
def stop_at_last_slot(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    return run_linear_probing(size, hash_of, items, queries, range)


@hash_table_problem.mistake("Your walk runs off the end of the table. Take the slot modulo `size`.")
def probe_out_of_bounds(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    return run_linear_probing(
        size, hash_of, items, queries, lambda home_slot, size: range(home_slot, home_slot + size)
    )


@hash_table_problem.mistake(
    "A new key overwrites the one in its slot. On a collision, move on to the next slot."
)
def overwrite_on_collision(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    return run_linear_probing(size, hash_of, keep_last_item_per_slot(size, hash_of, items), queries)


@hash_table_problem.mistake("A key that is inserted again takes a second slot. Replace its value instead.")
def store_duplicate_keys(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    return run_linear_probing(size, hash_of, items, queries, update_existing=False)


@hash_table_problem.mistake("In a full table you examine the first slot twice. Stop after `size` slots.")
def probe_home_slot_twice(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    return run_linear_probing(
        size,
        hash_of,
        items,
        queries,
        lambda home_slot, size: [*make_probe_sequence(home_slot, size), home_slot],
    )


@hash_table_problem.mistake(
    "The trace of a miss lacks the empty slot that ends it. That slot was examined too."
)
def omit_empty_slot_from_trace(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    table, values, traces = run_linear_probing(size, hash_of, items, queries)
    return table, values, [[slot for slot in trace if table[slot] >= 0] for trace in traces]


@hash_table_problem.alternative
def solve_with_pair_slots(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    return run_linear_probing(size, hash_of, items, queries)


@hash_table_problem.alternative
def solve_with_arrays(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> tuple[Any, ...]:
    table = np.full((2, size), -1.0)

    def probe_slots(key: int) -> np.ndarray:
        probe_sequence = np.roll(np.arange(size), -hash_of(key, size))
        stop_indices = np.flatnonzero((table[0, probe_sequence] == key) | (table[0, probe_sequence] < 0))
        return probe_sequence[: stop_indices[0] + 1] if len(stop_indices) else probe_sequence

    for key, value in items:
        if table[0, slot := probe_slots(key)[-1]] in (-1, key):
            table[:, slot] = key, value
    values = [table[1, probe_slots(key)[-1]] if key in table[0] else -1 for key in queries]
    return table[0], values, list(map(probe_slots, queries))


@chained_table_target.cases
def _(rng: np.random.Generator) -> Cases:
    for size, provided_hash, items, queries in generate_workloads(
        rng, DISTINCT_KEY_CONFIGURATIONS + REPEATED_KEY_CONFIGURATIONS
    ):
        hash_function = getattr(hashes, provided_hash.name.removeprefix("hashes."))
        yield case(
            "chaining",
            size,
            provided_hash,
            items,
            queries,
            judge=Chains([hash_function(q, size) for q in queries]),
        )


def run_chaining(
    size: int, hash_function: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    """Append every item to its chain, even if the chain already contains its key."""
    chains = [[item for item in items if hash_function(item[0], size) == slot] for slot in range(size)]
    values, traces = [-1] * len(queries), [list[int]() for _ in queries]
    for query_index, query in enumerate(queries):
        for key, value in chains[hash_function(query, size)]:
            traces[query_index].append(key)
            if key == query:
                values[query_index] = value
                break
    return [[key for key, _ in chain] for chain in chains], values, traces


@chained_table_target.mistake(
    "A key that is inserted again is in its chain twice. Replace its value instead."
)
def append_duplicate_keys(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    return run_chaining(size, hash_of, items, queries)


@chained_table_target.mistake("A new key replaces the chain in its slot. Add it to the chain.")
def replace_chain(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    return run_chaining(size, hash_of, keep_last_item_per_slot(size, hash_of, items), queries)


@chained_table_target.mistake("Your look-up walks the whole chain. It should stop at the key.")
def scan_whole_chain(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    table, values, _ = hashing.chained_table(size, hash_of, items, queries)
    return table, values, [table[hash_of(key, size)] for key in queries]


@chained_table_target.mistake(
    "All your slots share one list, as `[[]] * size` makes them. Give each its own."
)
def alias_all_chains(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    table, values, traces = hashing.chained_table(1, hashes.modulo, items, queries)
    return table * size, values, traces


@chained_table_target.alternative
def prepend_to_chains(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    return run_chaining(size, hash_of, list(dict(items).items())[::-1], queries)


@chained_table_target.alternative
def sort_chains_by_key(
    size: int, hash_of: HashFunction, items: KeyValuePairs, queries: list[int]
) -> HashTableResult:
    return run_chaining(size, hash_of, sorted(dict(items).items()), queries)


@expected_probes_target.cases
def _(rng: np.random.Generator) -> Cases:
    for load in (*rng.uniform([0.05, 0.4, 0.9], [0.4, 0.9, 0.99]).round(3), 0.8):
        yield case("expected probes", load)


@expected_probes_target.mistake("You return (miss, hit). The hit comes first.")
def swap_hit_and_miss(load: float) -> tuple[float, float]:
    return hashing.expected_probes(load)[::-1]


@expected_probes_target.mistake(
    "Your hit is the integral over the loads. Divide it by the load, to get their mean."
)
def omit_division_by_load(load: float) -> tuple[float, float]:
    hit_probes, miss_probes = hashing.expected_probes(load)
    return hit_probes * load, miss_probes


@expected_probes_target.alternative
def compute_with_quadrature(load: float) -> tuple[float, float]:
    def compute_miss_probes(x: float) -> float:
        return 0.5 + 0.5 * (1 - x) ** -2

    return integrate.quad(compute_miss_probes, 0, load)[0] / load, compute_miss_probes(load)


@expected_probes_target.alternative
def compute_with_common_denominator(load: float) -> list[float]:
    free_fraction = 1 - load
    return [
        (2 - load) / (2 * free_fraction),
        (free_fraction * free_fraction + 1) / (2 * free_fraction * free_fraction),
    ]
