"""Finds and counts what made rows invalid."""

import logging
from collections import Counter

from torch import Tensor

from rltask.outcome.result import ConditionResult, finite_rows

logger = logging.getLogger(__name__)


class FaultLog:
    """``counts`` holds the invalid row-steps by their source. Each source is named in the log once."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def note(
        self, physics: dict[str, Tensor], conditions: dict[str, ConditionResult], terms: dict[str, Tensor]
    ) -> None:
        """Blame each row on its first fault, since later ones usually follow from it.

        ``physics`` holds the masks of the rows in which each quantity is within its bounds.
        """
        healthy = {f"physics of '{name}'": mask for name, mask in physics.items()}
        healthy |= {
            f"condition '{name}'": result.valid for name, result in conditions.items() if name[:8] != "signals."
        }
        healthy |= {name: finite_rows(values) for name, values in terms.items()}
        unexplained = None
        for source, mask in healthy.items():
            blamed = ~mask if unexplained is None else unexplained & ~mask
            unexplained = mask if unexplained is None else unexplained & mask
            if count := int(blamed.sum()):
                if source not in self.counts:
                    logger.warning(
                        "The %s is invalid or not finite in %d row(s). Such rows count as invalid.", source, count
                    )
                self.counts[source] += count
