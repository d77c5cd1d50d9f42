"""Finds and counts what made environments invalid."""

import logging
from collections import Counter

from torch import Tensor

from rltask.mdp.result import ConditionResult, is_finite

logger = logging.getLogger(__name__)


class FaultLog:
    """``counts`` holds the invalid environment-steps by their source. Each source is named in the log once."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def note(
        self, physics: dict[str, Tensor], conditions: dict[str, ConditionResult], terms: dict[str, Tensor]
    ) -> None:
        """Blame each environment on its first fault, since later ones usually follow from it.

        ``physics`` holds the masks of the environments in which each quantity is within its bounds.
        """
        healthy = {f"physics of '{name}'": mask for name, mask in physics.items()}
        healthy |= {
            f"condition '{name}'": result.valid for name, result in conditions.items() if name[:8] != "signals."
        }
        healthy |= {name: is_finite(values) for name, values in terms.items()}
        unexplained = None
        for source, mask in healthy.items():
            blamed = ~mask if unexplained is None else unexplained & ~mask
            unexplained = mask if unexplained is None else unexplained & mask
            if count := int(blamed.sum()):
                if source not in self.counts:
                    logger.warning(
                        "The %s is invalid or not finite in %d environment(s). Such environments count as invalid.",
                        source,
                        count,
                    )
                self.counts[source] += count
