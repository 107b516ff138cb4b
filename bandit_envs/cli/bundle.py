"""``bandit-envs bundle``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bandit_agents.saving import check_writable, writing
from bandit_envs.cli import output
from bandit_envs.cli.grade import files_of


def bundle(
    assignment_file: Annotated[Path, Argument(metavar="ASSIGNMENT", help="A TOML file.")],
    out: Annotated[Path, Option(help="The folder for the two zips.")] = Path(),
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace zips that are already in `--out`.")
    ] = False,
    timeout: Annotated[
        float,
        Option(min=0.5, help="Gradescope's timeout in minutes. The autograder ends before it."),
    ] = 10,
) -> None:
    """Write the autograder that Gradescope takes, and the students' kit."""
    paths = out / "autograder.zip", out / "student-kit.zip"
    for path in paths:
        if path.exists() and not overwrite:
            raise ValueError(f"{path} exists. Name another folder with --out, or add --overwrite.")

    from bandit_envs.grading import bundles, read_assignment
    from bandit_envs.grading.grader import judge_of

    assignment = read_assignment(assignment_file)
    folder = assignment.path.parent
    for_the_kit = [path for pattern in assignment.written.kit for path in folder.glob(pattern)]
    output.check_nothing_is_replaced(paths, [*files_of(assignment), *for_the_kit])
    for task in assignment.tasks:  # a faulty reference should fail here, and not on Gradescope
        judge_of(task, assignment.seed)
        if task.rules.kind == "regret" and not task.rules.hidden:  # nor with a student
            judge_of(task, bundles.kit_seed(assignment))
    kit, notes = bundles.kit(assignment)
    contents = bundles.autograder(assignment, timeout), kit
    out.mkdir(parents=True, exist_ok=True)
    for path in paths:  # both or neither, since the two zips belong together
        check_writable(path)
    for path, content in zip(paths, contents, strict=True):
        with writing(path) as file:
            file.write(content)
    for note in notes:
        output.note(note)
    output.note(f"Wrote {paths[0]}: upload it to Gradescope, and keep it from students.")
    output.note(
        f"It ends within {timeout:g} minutes. If Gradescope's timeout is another, pass --timeout."
    )
    output.note(f"Wrote {paths[1]}: give it to students.")
