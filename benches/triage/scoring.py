"""Scores a list of clusters against the truth."""

from collections import Counter
from dataclasses import dataclass

Failure = tuple[str, str]
"""A case and a version."""

Truth = dict[Failure, list[str]]
"""The faults that each cause a failure on their own."""


@dataclass
class Score:
    entries: int
    precision: float
    recall: float
    wasted: int


def score(listed: list[list[Failure]], truth: Truth) -> Score:
    """B-cubed precision and recall, and how many of the first N entries show no new bug, for N true bugs.

    A failure that is not listed is a cluster of its own. One with several faults counts as the commonest in its cluster.
    """
    clusters = [own for cluster in listed if (own := [failure for failure in cluster if failure in truth])]
    entries = len(clusters)
    placed = {failure for cluster in clusters for failure in cluster}
    clusters += [[failure] for failure in truth if failure not in placed]
    labels = []
    for cluster in clusters:
        votes = Counter(fault for failure in cluster for fault in truth[failure])
        labels.append(Counter(max(truth[failure], key=votes.__getitem__) for failure in cluster))
    sizes = sum(labels, Counter[str]())
    precision = sum(count**2 / cluster.total() for cluster in labels for count in cluster.values()) / len(truth)
    recall = sum(count**2 / sizes[fault] for cluster in labels for fault, count in cluster.items()) / len(truth)
    bugs = len({fault for faults in truth.values() for fault in faults})
    covered = {cluster.most_common(1)[0][0] for cluster in labels[: min(entries, bugs)]}
    return Score(entries, precision, recall, bugs - len(covered))


def group_by(keys: dict[Failure, str]) -> list[list[Failure]]:
    """Largest first."""
    groups: dict[str, list[Failure]] = {}
    for failure, key in keys.items():
        groups.setdefault(key, []).append(failure)
    return sorted(groups.values(), key=len, reverse=True)
