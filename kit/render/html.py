"""The one environment for every HTML template. It escapes each value, so text stays text."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from ..base.errors import counted
from ..base.languages import is_right_to_left, language_name

if TYPE_CHECKING:
    from ..task import Track


def render(template: str, **values: Any) -> str:
    """A template is named by its package, as `report/export/site`, or alone if it lies here."""
    return _environment.get_template(f"{template}.jinja").render(values)


@cache
def macros(template: str) -> Any:
    """The template's macros, as attributes."""
    return _environment.get_template(f"{template}.jinja").module


def source(name: str) -> str:
    folder, _, file = name.rpartition("/")
    return files(f"mtkit.{folder.replace('/', '.') or 'render'}").joinpath(file).read_text("utf-8")


def track_title(track: "Track") -> str:
    return f"{language_name(track.source_language)} → {language_name(track.target_language)}"


def _markdown(text: str) -> Markup:
    """Without raw HTML, and without images, which would tell another site who is reading."""
    from markdown_it import MarkdownIt

    return Markup(MarkdownIt("js-default").disable("image").render(text))


_environment = Environment(
    loader=FunctionLoader(source),
    autoescape=True,
    optimized=False,  # Folding constants costs a command more than it saves.
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_environment.filters |= {
    "counted": counted,
    "direction": lambda code: ("rtl" if is_right_to_left(code) else "ltr") if code else "auto",
    "markdown": _markdown,
    "source": lambda name: Markup(source(name)),
    "track_title": track_title,
}
