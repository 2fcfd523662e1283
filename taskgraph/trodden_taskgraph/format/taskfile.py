"""A task as one JSON file."""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Any, Final, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.base import Frozen, Name, Template
from trodden_taskgraph.format.version import Version

FORMAT: Final = 2
WORKFLOW = "workflow."
TASK_NAME = r"^\w[\w.-]{0,79}$"


class TaskFile(Frozen):
    format: Literal[1, 2]  # 2 added contracts
    name: Annotated[str, Field(pattern=TASK_NAME)]
    values: dict[Name, Template] = Field(default={})  # only in test files; upload paths are relative to the file
    version: Version

    @field_validator("values", mode="before")
    @classmethod
    def _are_texts(cls, values: object) -> object:
        """Refuses JSON numbers, since 1.50 or 007 would not be typed as written."""
        for name, value in values.items() if isinstance(values, dict) else ():
            if not isinstance(value, str):
                raise ValueError(f"write the value of '{name}' in quotes, as it is to be typed")
        return values

    @model_validator(mode="after")
    def _values_fit(self) -> Self:
        secrets = {one.name for one in self.version.secrets}
        if written := self.values.keys() & secrets:
            raise ValueError(f"'values' has a secret. Take it out, and set TRODDEN_SECRET_{min(written).upper()}")
        known = [one.name for one in self.version.parameters if one.name not in secrets]
        if spare := self.values.keys() - set(known):
            raise ValueError(
                f"'values' has '{min(spare)}', which is no parameter. It takes: {', '.join(known) or 'none'}"
            )
        return self


def short_name(name: str) -> str:
    """A pulled task's name without its owner."""
    return name.rpartition("/")[2]


def is_workflow(name: str) -> bool:
    """Only its name marks a task as a workflow, so that it is stored, published and pulled like any other."""
    return short_name(name).startswith(WORKFLOW)


def check_name(name: str, shared: bool = False) -> str:
    """Returns the name if it is valid. With `shared`, the form OWNER/NAME of a pulled task is allowed too."""
    if not re.fullmatch(TASK_NAME, short_name(name) if shared else name):
        raise BadInput(
            f"'{name}' cannot name a task. Use up to 80 letters, digits, '-', '_' and '.', such as 'pay-invoice'."
        )
    return name


def dump(name: str, version: Version) -> str:
    return json.dumps(TaskFile(format=FORMAT, name=name, version=version).data(), indent=2, ensure_ascii=False) + "\n"


def is_task_file(document: object) -> bool:
    return isinstance(document, dict) and ("format" in document or "version" in document) and "steps" not in document


def parse(document: Any) -> TaskFile:
    number = document.get("format") if isinstance(document, dict) else None
    if isinstance(number, int) and number > FORMAT:
        raise BadInput(
            f"This task is in format {number}, and this Trodden reads formats up to {FORMAT}. Upgrade Trodden."
        )
    try:
        return TaskFile.model_validate_json(json.dumps(document), strict=True)
    except ValidationError as error:
        raise BadInput(f"This is not a valid task:\n{explain(error)}\nMend it, or export it again.") from None


def explain(error: ValidationError) -> str:
    return explain_problems(error.errors(include_input=False))


def explain_problems(found: Sequence[Any]) -> str:
    problems = [
        f"  {'.'.join(map(str, problem['loc']))[:300] or 'task'}: {problem['msg'].removeprefix('Value error, ')[:300]}"
        for problem in found
    ]
    return "\n".join(problems[:8] + [f"  and {len(problems) - 8} more"] * (len(problems) > 8))


def schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **TaskFile.model_json_schema()}
