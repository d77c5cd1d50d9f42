"""The agent file: rsl_rl's runner settings, under Isaac Lab's names."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from rltask.declaration.components import COMPONENT_KEYS
from rltask.declaration.deployment import Deployment
from rltask.declaration.documents import Table, locate
from rltask.declaration.fields import (
    Count,
    Device,
    Flag,
    Fraction,
    Identifier,
    Index,
    Model,
    NonNegative,
    Positive,
    PositiveRange,
    check_identifier,
)
from rltask.declaration.loader import validate
from rltask.declaration.overrides import apply_overrides
from rltask.errors import DeclarationError, suggest

AGENT_PREFIX = "agent."
FOREIGN_KEYS = ("trainer", "policy")
MAX_UNTIL = 0.999
EXAMPLE = """\
    deployment: ../env.yaml
    num_steps_per_env: 24
    clip_actions: 1.0
    actor: {hidden_dims: [128, 128], obs_normalization: true}
    algorithm: {gamma: 0.97, entropy_coef: 0.002}"""

Width = Annotated[Count, Field(le=16_384)]


def _declared_group(name: str, info: ValidationInfo) -> str:
    if info.context is not None and name not in info.context:
        raise ValueError(f"the task has no group '{name}'. {suggest(name, info.context)}")
    return name


Groups = Annotated[list[Annotated[str, AfterValidator(_declared_group)]], Field(min_length=1)]


class Distribution(Model):
    class_name: Literal["GaussianDistribution", "HeteroscedasticGaussianDistribution"] = "GaussianDistribution"
    init_std: Positive = 0.6
    std_type: Literal["scalar", "log"] = "scalar"
    std_range: PositiveRange = [1e-6, 1e6]


class Cnn(Model):
    """One entry of each list for each layer."""

    output_channels: Annotated[list[Width], Field(min_length=1, max_length=32)] = [16, 32, 32]
    kernel_size: list[Count] = [4, 3, 3]
    stride: list[Count] = [2, 2, 2]
    activation: Literal["elu", "relu", "lrelu", "gelu"] = "relu"

    @model_validator(mode="after")
    def _check_layers(self) -> Self:
        if not len(self.output_channels) == len(self.kernel_size) == len(self.stride):
            raise ValueError("output_channels, kernel_size and stride need one value each for every layer.")
        return self


class Network(Model):
    class_name: Literal["MLPModel", "RNNModel", "CNNModel"] = "MLPModel"
    hidden_dims: Annotated[list[Width], Field(min_length=1, max_length=32)] = [128, 128]
    activation: Literal["elu", "selu", "relu", "lrelu", "tanh", "sigmoid", "softplus", "gelu", "swish", "mish"] = "elu"
    obs_normalization: Flag = True
    rnn_type: Literal["lstm", "gru"] | None = None
    rnn_hidden_dim: Width | None = None
    rnn_num_layers: Annotated[Count, Field(le=32)] | None = None
    cnn_cfg: Cnn | None = None

    @model_validator(mode="after")
    def _check_recurrent(self) -> Self:
        given = [value is not None for value in (self.rnn_type, self.rnn_hidden_dim, self.rnn_num_layers)]
        if given != [self.class_name == "RNNModel"] * 3:
            raise ValueError("`class_name: RNNModel`, rnn_type, rnn_hidden_dim and rnn_num_layers go together.")
        if self.cnn_cfg and self.class_name != "CNNModel":
            raise ValueError("`cnn_cfg` is for `class_name: CNNModel`.")
        return self


class Actor(Network):
    distribution_cfg: Distribution = Field(default_factory=Distribution)


class Algorithm(Model):
    class_name: Literal["PPO"] = "PPO"
    num_learning_epochs: Count = 5
    num_mini_batches: Count = 4
    learning_rate: Positive = 1e-3
    schedule: Literal["adaptive", "fixed"] = "adaptive"
    desired_kl: Positive = 0.016
    gamma: Fraction = 0.97
    lam: Fraction = 0.95
    entropy_coef: NonNegative = 0.002
    max_grad_norm: Positive = 1.0
    optimizer: Literal["adam", "adamw", "sgd", "rmsprop"] = "adam"
    value_loss_coef: NonNegative = 1.0
    use_clipped_value_loss: Flag = True
    clip_param: Positive = 0.2
    normalize_advantage_per_mini_batch: Flag = False
    use_mixed_precision: Flag = False


class GammaChange(Model):
    """``rltask train`` uses this discount from an update on. rsl_rl has no such setting."""

    from_iteration: Count
    gamma: Fraction


class Cloning(Model):
    """The first ``updates`` of ``rltask train`` copy a demonstration or recorded episodes. rsl_rl has no such phase."""

    updates: Index = 16
    gradient_steps: Count = 150
    batch_size: Count = 512
    learning_rate: Positive = 2e-3


CLONING_DEFAULTS = {
    "num_steps_per_env": 32,
    "max_iterations": 48,
    "actor": {"distribution_cfg": {"init_std": 0.25}},
    "algorithm": {"learning_rate": 2e-4, "schedule": "fixed", "gamma": 0.98, "entropy_coef": 0.0},
    "cloning": {},
}
"""In place of the usual defaults where PPO refines a copy, which large steps or much noise would undo."""
EXACTING_DEFAULTS = {
    "max_iterations": 80,
    "actor": {"distribution_cfg": {"init_std": 0.12}},
    "algorithm": {"learning_rate": 2e-5},
    "cloning": {"updates": 64, "gradient_steps": 300},
}
"""On top of those, for a demonstration that leaves little room for error: a longer copying, and gentler steps."""
DISTILLING_DEFAULTS = {
    "max_iterations": 24,
    "actor": {"distribution_cfg": {"init_std": 0.2}},
    "algorithm": {"learning_rate": 2e-5},
    "cloning": {"updates": 24, "gradient_steps": 200, "batch_size": 128},
}
"""On top of those, for a policy that sees images."""
Copying = Literal["none", "usual", "exacting", "distilling"]
PROFILES = {"exacting": EXACTING_DEFAULTS, "distilling": DISTILLING_DEFAULTS}


class Agent(Model):
    """``deployment`` is a path relative to the agent file, or a task id."""

    deployment: str | None = None
    class_name: Literal["OnPolicyRunner"] = "OnPolicyRunner"
    seed: Index | None = None
    device: Device = "auto"
    num_steps_per_env: Annotated[Count, Field(le=10_000)] = 24
    max_iterations: Count = 240
    init_at_random_ep_len: Flag = True
    clip_actions: Positive | None = 1.0
    check_for_nan: Flag = True
    obs_groups: dict[Literal["actor", "critic"], Groups] | None = None
    save_interval: Count = 50
    experiment_name: Identifier | None = None
    run_name: Annotated[str, AfterValidator(lambda name: name and check_identifier(name))] = ""
    logger: Literal["tensorboard", "wandb"] = "tensorboard"
    wandb_project: str = "rltask"
    actor: Actor = Field(default_factory=Actor)
    critic: Network = Field(default_factory=Network)
    algorithm: Algorithm = Field(default_factory=Algorithm)
    later_gamma: GammaChange | None = None
    cloning: Cloning | None = None
    until: Annotated[Positive, Field(le=MAX_UNTIL)] | None = None
    """The success rate at which ``rltask train`` stops early."""

    def for_cloning(self, copying: Copying = "usual") -> "Agent":
        """With the defaults for cloning, wherever nothing was written."""
        defaults = _merged(CLONING_DEFAULTS, PROFILES.get(copying, {}))
        return Agent.model_validate(_merged(defaults, self.model_dump(exclude_unset=True)))

    def for_images(self, groups: Any) -> "Agent":
        """The actor sees them all, and so does the critic unless it has the state."""
        seeing, network = [group for group in groups if group != "critic"], {"class_name": "CNNModel"}
        defaults: dict[str, Any] = {"actor": network, "obs_groups": {"actor": seeing, "critic": ["critic"]}}
        if "critic" not in groups:
            defaults |= {"critic": network, "obs_groups": {"actor": seeing, "critic": seeing}}
        return Agent.model_validate(_merged(defaults, self.model_dump(exclude_unset=True)))


def _merged(below: Any, above: Any) -> Any:
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    return below | {key: _merged(below.get(key), value) for key, value in above.items()}


def is_agent_document(root: Table) -> bool:
    """Whether more of its keys are an agent's than a task file's, so that one stray key misleads nothing."""
    of_agent, of_deployment = {*Agent.model_fields, *FOREIGN_KEYS}, {*Deployment.model_fields, *COMPONENT_KEYS}
    return len(root.keys() & of_agent) > len(root.keys() & of_deployment)


def refuse_foreign_agent(root: Table) -> None:
    if foreign := next((key for key in FOREIGN_KEYS if key in root), None):
        message = (
            f"this is an EmbodiChain agent file, which is for another trainer. Write rsl_rl's settings:\n{EXAMPLE}"
        )
        raise DeclarationError([locate(root, [foreign], message)])


def load_agent(
    root: Table, overrides: Sequence[str] = (), groups: list[str] | None = None, copying: Copying = "none"
) -> Agent:
    """``overrides`` are ``key=value`` arguments with their ``agent.`` prefix. ``groups`` are the task's, if known."""
    refuse_foreign_agent(root)
    agent = validate(Agent, root, apply_overrides(root, overrides, AGENT_PREFIX), groups)
    agent = agent.for_images(groups) if set(groups or ()) - {"policy", "critic"} else agent
    is_plain = copying == "none" or (copying == "distilling" and agent.cloning and not agent.cloning.updates)
    return agent if is_plain else agent.for_cloning(copying)
