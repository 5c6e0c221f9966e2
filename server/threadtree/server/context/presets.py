"""The named policies. They are data: no code anywhere asks which preset is in force."""

from threadtree.protocol.policy import Policy, PolicyChoice
from threadtree.server.errors import invalid

PRESETS = {
    "none": Policy(),
    "pi": Policy(
        auto_compact=True,
        reserve_tokens=16_384,
        keep_recent_tokens=20_000,
        summary_max_tokens=13_107,
        list_files=True,
    ),
}

_CAPS = {
    "reserve_tokens": "reserve_max_share",
    "keep_recent_tokens": "keep_recent_max_share",
    "summary_max_tokens": "summary_max_share",
}
_LIFTED_CAP = 0.9


def preset(name: str) -> Policy:
    if name not in PRESETS:
        raise invalid(f"unknown policy preset {name[:100]!r}; the presets are {', '.join(PRESETS)}")
    return PRESETS[name].model_copy(update={"preset": name})


def resolve(choice: PolicyChoice, current: Policy) -> Policy:
    """A choice that names no preset changes the current policy."""
    if isinstance(choice, str):
        return preset(choice)
    overrides = {name: getattr(choice, name) for name in choice.model_fields_set}
    # The caps scale a preset's figures down to a small window. A figure that the user chose is meant as it is.
    lifted = {cap: _LIFTED_CAP for figure, cap in _CAPS.items() if figure in overrides}
    return (preset(choice.preset) if choice.preset else current).model_copy(update=lifted | overrides)
