"""The observation manager, which can also show the entries before noise and history."""

from isaaclab.managers import ObservationManager
from torch import Tensor


class EntryObservationManager(ObservationManager):
    def entries(self) -> dict[str, Tensor]:
        """Each entry's present value, by name. This draws no noise and advances no history."""
        return {
            name: term.func(self._env, **term.params)  # pyright: ignore[reportReturnType]
            for group, terms in self._group_obs_term_cfgs.items()
            for name, term in zip(self._group_obs_term_names[group], terms, strict=True)
        }
