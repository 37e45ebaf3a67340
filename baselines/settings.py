"""Typed settings, and how a preset and the user's overrides choose them."""

from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from mtkit.base.errors import InputError, unknown


class Settings(BaseModel):
    """The base of every model's settings. Keys are flat, and each default is written once."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


AnySettings = TypeVar("AnySettings", bound=Settings)


def setting_key(spelling: str) -> str:
    return spelling.strip().lower().replace("-", "_")


def from_preset(
    presets: Mapping[str, type[AnySettings]], preset: str, overrides: Mapping[str, object]
) -> AnySettings:
    if preset not in presets:
        raise unknown("preset", preset, presets)
    return apply_overrides(presets[preset](), overrides)


def apply_overrides(settings: AnySettings, overrides: Mapping[str, object]) -> AnySettings:
    """A validated copy with the given values. `none` clears a setting that is optional."""
    kind = type(settings)
    values = settings.model_dump(exclude_unset=True)
    for spelling, value in overrides.items():
        key = setting_key(spelling)
        if key not in kind.model_fields:
            raise unknown("setting", spelling, kind.model_fields)
        optional = type(None) in getattr(kind.model_fields[key].annotation, "__args__", ())
        values[key] = None if optional and str(value).lower() == "none" else value
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        place = f"Setting {fault['loc'][0]}={fault['input']}" if fault["loc"] else "Settings"
        reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(f"{place}: {reason[0].lower()}{reason[1:]}.") from None
