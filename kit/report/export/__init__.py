"""The three exports, and what their user should be told."""

from pathlib import Path

from ...base.errors import InputError, one_of
from ...task import Task

_OPTIONS = {"site": (), "codabench": ("track", "phase", "docker_image"), "wmt": ("track",)}
_HOLDS_REFERENCES = "This export holds the references: it is for the organizers."


def export(
    task: Task | Path | str,
    to: str,
    output: Path | str,
    *,
    track: str | None = None,
    phase: str | None = None,
    docker_image: str | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Export to `site`, `codabench` or `wmt`. Return remarks on what the export holds."""
    task, target = Task.open(task), one_of("export", to, _OPTIONS)
    for option, value in {"track": track, "phase": phase, "docker_image": docker_image}.items():
        if value is not None and option not in _OPTIONS[target]:
            raise InputError(f"`to={target}` takes no `{option}=`. Leave it out.")

    if target == "wmt":
        from .wmt import export_wmt

        return [_HOLDS_REFERENCES, *export_wmt(task, output, track=track, overwrite=overwrite)]
    if target == "codabench":
        from .codabench import export_codabench

        remarks = export_codabench(
            task, output, track=track, phase=phase or "test", docker_image=docker_image
        )
        return [_HOLDS_REFERENCES, *remarks]

    from .site import export_site

    return [export_site(task, output, overwrite=overwrite)]
