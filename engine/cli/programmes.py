"""sojourn programmes"""

from argparse import Namespace

from ..base.errors import InputError
from ..base.words import figure
from ..policy.programmes import Programme, Yield, run_programmes
from .disease import disease, life_table
from .output import show, table


def run(arguments: Namespace) -> None:
    if arguments.seed < 0:
        raise InputError("The seed cannot be negative.")
    programmes = [
        Programme.model_validate(dict(zip(Programme.model_fields, words, strict=True))) for words in arguments.programme
    ]
    source, content, doubt = disease(arguments)
    yields = run_programmes(source, life_table(arguments), programmes, arguments.seed)
    found = [{name: float(values[0]) for name, values in one._asdict().items()} for one in yields]
    show(
        arguments,
        content
        | {"programmes": [programme.model_dump() | one for programme, one in zip(programmes, found, strict=True)]},
        doubt,
        "\n".join(f"{i}. {programme.describe()}" for i, programme in enumerate(programmes, 1)),
        table(
            ["Per 1,000 people", *map(str, range(1, len(found) + 1))],
            [[name, *(figure(one[name]) for one in found)] for name in Yield._fields],
        ),
        "Finding a cancer earlier is not the same as saving a life.",
    )
